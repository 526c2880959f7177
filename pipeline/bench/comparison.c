#include "pipeline/bench/comparison.h"

#include <assert.h>
#include <math.h>

#include "base/json.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/route/placement.h"

enum { LEAST_ROUNDS = 3 };

/* The latest pinned copy, which the next candidate can usually share. */
typedef struct Pinned {
    const FrameLoop *of;
    const Gpu *gpu;
    FrameLoop copy;
} Pinned;

/* As in a transcode, the input is pinned if any of it may go to the GPU. */
static int lend_frame_loop(Candidate *candidate, Pinned *pinned, FlnError *error)
{
    TimedRun *timed_run = &candidate->timed_run;
    assert(candidate->pageable);
    const FrameLoop *pageable = timed_run->frame_loop = candidate->pageable;
    if (!placement_uses_gpu(timed_run->route, &timed_run->placement) ||
        !settings_use(&timed_run->settings, OPT_PINNED))
        return 0;
    timed_run->frame_loop = &pinned->copy;
    if (pinned->gpu == timed_run->gpu && pinned->of == pageable)
        return 0;
    frame_loop_free(&pinned->copy);
    pinned->of = pageable;
    pinned->gpu = timed_run->gpu;
    return frame_loop_copy(&pinned->copy, pageable, pageable->count,
                           gpu_pinned_allocator(timed_run->gpu), error);
}

static int time_turn(const Comparison *comparison, int index, Pinned *pinned, double seconds,
                     double *fps, FlnError *error)
{
    Candidate *candidate = &comparison->candidates[index];
    TRY(lend_frame_loop(candidate, pinned, error));
    TRY(comparison->begin_turn ? comparison->begin_turn(comparison->opaque, index, error) : 0);
    const int status = timed_run_run(&candidate->timed_run, seconds, fps, error);
    if (comparison->end_turn)
        comparison->end_turn(comparison->opaque, index);
    return status;
}

static int run(const Comparison *comparison, Pinned *pinned, FlnError *error)
{
    const int64_t start = now_ns();
    for (Candidate *candidate = comparison->candidates;
         !comparison->run_whole && candidate < comparison->candidates + comparison->count;
         candidate++) {
        TRY(lend_frame_loop(candidate, pinned, error));
        TRY(timed_run_checksum(&candidate->timed_run, &candidate->checksum, error));
        TRY(comparison->between ? comparison->between(comparison->opaque, 0, error) : 0);
    }
    const int turns = comparison->rounds * comparison->count;
    double overhead = 0; /* of the turns so far, beyond what was asked of them */
    for (int turn = 0; turn < turns; turn++) {
        const int round = turn / comparison->count, index = turn % comparison->count;
        const double left = comparison->seconds - seconds_since(start),
                     usual = turn ? overhead / turn : 0.01;
        if (!index && round >= FFMAX(comparison->least_rounds, LEAST_ROUNDS) &&
            left < usual * comparison->count)
            break;
        /* Back and forth, so that no candidate always runs after the same one. */
        const int chosen = round % 2 ? comparison->count - 1 - index : index;
        Candidate *candidate = &comparison->candidates[chosen];
        const double seconds = fmax(left / (turns - turn) - usual, 0.004);
        const int64_t turn_start = now_ns();
        double *fps = &candidate->fps.values[candidate->fps.count];
        TRY(comparison->run_whole ? comparison->run_whole(comparison->opaque, chosen, fps, error)
                                  : time_turn(comparison, chosen, pinned, seconds, fps, error));
        candidate->kernel_seconds.values[candidate->fps.count++] = json_number_at(
            json_object_get(candidate->timed_run.split, "split"), activity_keys[ACTIVITY_KERNELS]);
        candidate->kernel_seconds.count++;
        overhead += seconds_since(turn_start) - (comparison->run_whole ? 0 : seconds);
        TRY(comparison->between
                ? comparison->between(comparison->opaque, (turn + 1.0) / turns, error)
                : 0);
    }
    return 0;
}

int comparison_run(const Comparison *comparison, FlnError *error)
{
    Pinned pinned = {0};
    const int status = run(comparison, &pinned, error);
    frame_loop_free(&pinned.copy);
    return status;
}

void comparison_free(Comparison *comparison)
{
    for (int i = 0; i < comparison->count; i++)
        timed_run_close(&comparison->candidates[i].timed_run);
    av_freep(&comparison->candidates);
    comparison->count = 0;
}
