#include "pipeline/plan/probe.h"

#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>
#include <libavutil/time.h>

#include "base/json.h"
#include "base/median.h"
#include "pipeline/bench/timed_run.h"
#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/gpu/group.h"
#include "pipeline/engine/lavfi_step.h"
#include "pipeline/route/placement.h"

static const double LAVFI_SECONDS = 0.06;
/* The GPU's times hardly vary, and each of its batches waits for the link. */
enum { MOST_BATCHES = 64, STEADY_BATCHES = 3 };
enum { LAVFI_BYTES = 40 << 20 };
enum { MOST_OUTPUTS = 16 }; /* of one of libavfilter's filters, for a frame */

static int probe_open(Probe *probe, Prober *prober, const char *chain, ProbeSize size, bool deep,
                      FlnError *error)
{
    static const struct {
        int width, height, frames;
    } shapes[PROBE_SIZES] = {{64, 32, 1},
                             {SMALL_WIDTH, SMALL_HEIGHT, 3},
                             {LARGE_WIDTH, 128, 1},
                             {LARGE_WIDTH, LARGE_HEIGHT, FRAME_LOOP_FRAMES},
                             {SMALL_WIDTH, SMALL_HEIGHT, FRAME_LOOP_FRAMES}};
    *probe = (Probe){prober, size, deep};
    FrameLoop *frame_loop = &prober->frame_loop[size][deep];
    const VideoFormat format =
        frame_loop_format(shapes[size].width, shapes[size].height,
                          deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P, false);
    /* Deep frames only time a stage's arithmetic, for which one will do. */
    if (!frame_loop->frames)
        TRY(frame_loop_generate(frame_loop, &format, deep ? 1 : shapes[size].frames, error));
    ChainSpec spec;
    int status = spec_parse(&spec, chain, error);
    if (status >= 0)
        status =
            route_open(&probe->route,
                       &(RouteRequest){&spec, .in = format, .isa = prober->settings.isa}, error);
    spec_free(&spec);
    return status;
}

int probe_open_stage(Probe *probe, Prober *prober, const char *name, const char *arguments,
                     ProbeSize size, bool deep, FlnError *error)
{
    char chain[256];
    (void)snprintf(chain, sizeof chain, "%s=%s", name, arguments);
    return probe_open(probe, prober, chain, size, deep, error);
}

void probe_close(Probe *probe)
{
    route_close(&probe->route);
}

void prober_close(Prober *prober)
{
    for (int i = 0; i < 2 * PROBE_SIZES; i++) {
        frame_loop_free(&prober->frame_loop[i / 2][i % 2]);
        frame_loop_free(&prober->pinned[i / 2][i % 2]);
    }
}

static int frame_loop_for(const Probe *probe, Device device, const FrameLoop **frame_loop,
                          FlnError *error)
{
    Prober *prober = probe->prober;
    FrameLoop *pageable = &prober->frame_loop[probe->size][probe->deep],
              *pinned = &prober->pinned[probe->size][probe->deep];
    *frame_loop = device == DEVICE_GPU ? pinned : pageable;
    return (*frame_loop)->frames
               ? 0
               : frame_loop_copy(pinned, pageable, 2, gpu_pinned_allocator(prober->gpu), error);
}

static int run_exercise(const Probe *probe, Exercise exercise, Pace *pace, FlnError *error)
{
    TimedRun timed_run = {probe->route, .settings = probe->prober->settings,
                          .gpu = probe->prober->gpu};
    timed_run.settings.threads = exercise.threads;
    av_strlcpy(timed_run.settings.place, exercise.place, sizeof timed_run.settings.place);
    TRY(placement_given(probe->route, &timed_run.settings, &timed_run.placement, error));
    TRY(frame_loop_for(probe, timed_run.placement.devices[0], &timed_run.frame_loop, error));
    double fps;
    const int status = timed_run_run(&timed_run, exercise.seconds, &fps, error);
    if (status >= 0) {
        pace->elapsed = 1 / fps;
        pace->busy = json_number_at(json_object_get(timed_run.split, "split"),
                                    activity_keys[ACTIVITY_CPU_STAGES]);
    }
    timed_run_close(&timed_run);
    return status;
}

int probe_engine(Prober *prober, Exercise exercise, Pace *pace, FlnError *error)
{
    Probe probe;
    TRY(probe_open(&probe, prober, exercise.chain, exercise.size, false, error));
    const int status = run_exercise(&probe, exercise, pace, error);
    probe_close(&probe);
    return status;
}

typedef struct EmptyTask {
    Task task;
    sem_t done;
} EmptyTask;

static void run_empty_task(Task *task, int worker)
{
    (void)worker;
    sem_post(&((EmptyTask *)task)->done);
}

int probe_handover(double *seconds, FlnError *error)
{
    enum { WAKINGS = 25, FALLING_ASLEEP_US = 20 };
    double times[WAKINGS];
    EmptyTask empty = {{run_empty_task}};
    sem_init(&empty.done, 0, 0);
    Workers *workers;
    const int status = workers_open(&workers, 1, 1, error);
    for (int i = 0; status >= 0 && i < WAKINGS; i++) {
        av_usleep(FALLING_ASLEEP_US);
        const int64_t start = now_ns();
        workers_submit(workers, &empty.task);
        times[i] = seconds_since(start);
        semaphore_wait(&empty.done);
    }
    workers_close(&workers);
    sem_destroy(&empty.done);
    if (status >= 0)
        *seconds = median_sorting(times, WAKINGS);
    return status;
}

static int put_copy(Segment *segment, const FrameLoop *frame_loop, int64_t number, FlnError *error)
{
    AVFrame *frame = frame_loop_frame(frame_loop, number);
    return frame ? segment->put(segment, frame, error) : fail_memory(error);
}

/* Stops at `most`, since a filter may never run dry. */
static int discard_output(Segment *segment, int most, FlnError *error)
{
    int status = 0;
    for (int i = 0; i < most && status >= 0; i++) {
        AVFrame *frame = NULL;
        status = segment->take(segment, &frame, true, error);
        av_frame_free(&frame);
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

/* The first `warm_ups` batches are not counted, unless the stage is too slow for more. */
static int time_batches(Segment *group, const FrameLoop *frame_loop, int size, int warm_ups,
                        int most, Timings *timings, double *seconds, FlnError *error)
{
    static const double ENOUGH = 0.002, TOO_SLOW = 0.02;
    double times[MOST_BATCHES] = {0}, total = 0;
    int count = 0, sent = 0;
    do {
        timings_reset(timings);
        const Account *account = &timings->stages[0].account;
        /* A stage that reads later frames holds the first ones back. */
        while (!account->count) {
            for (int i = 0; i < size; i++)
                TRY(put_copy(group, frame_loop, sent++, error));
            TRY(discard_output(group, INT_MAX, error));
        }
        total += seconds_of(account->ns);
        times[count++] = seconds_of(account->ns) / (double)account->count;
    } while (count < most && total < (count > warm_ups ? ENOUGH : warm_ups * TOO_SLOW));
    *seconds =
        count > warm_ups ? median_sorting(times + warm_ups, count - warm_ups) : times[count - 1];
    return 0;
}

int probe_operation(const Probe *probe, Device device, int batch, double *seconds, FlnError *error)
{
    const FrameLoop *frame_loop;
    TRY(frame_loop_for(probe, device, &frame_loop, error));
    Timings timings = {.time_every_batch = true};
    Context context = {probe->prober->settings, NULL, &timings, probe->prober->gpu};
    context.settings.threads = 1;
    context.settings.without = batch > 1 ? 0 : OPT_OVERLAP;
    const StepRange range = {probe->route, probe->route->count - 1, 1};
    if (device == DEVICE_GPU)
        batch = gpu_batch_size(&context.settings, range);
    /* Until it has all the earlier frames that it reads, a stage may do less than usual. */
    const int warm_ups = FFMAX(ceil_div(range_step(range, 0)->stage->reach.before, batch), 1);
    Segment *group = NULL;
    int status = device == DEVICE_GPU
                     ? gpu_group_open(&group, &context,
                                      &(SegmentPlan){SEGMENT_GPU, range, .to_gpu = true}, error)
                     : cpu_group_open(&group, &context, NULL, range, (Allocator){0}, error);
    Carryover carryovers[MAX_STEPS] = {0}, *carryover = &carryovers[range.first];
    carryover->window.stage = range_step(range, 0)->stage;
    if (status >= 0)
        status = group->resume(group, carryovers, error);
    if (status >= 0)
        status = time_batches(group, frame_loop, batch, warm_ups,
                              device == DEVICE_GPU ? warm_ups + STEADY_BATCHES : MOST_BATCHES,
                              &timings, seconds, error);
    if (group)
        group->close(group);
    carryover_close(carryover);
    *seconds /= fmax(stage_operations(range_step(range, 0)->stage), 1);
    return status;
}

/* Returns how many frames it sent. */
static int time_lavfi(Segment *filter, const FrameLoop *frame_loop, LavfiCost *cost,
                      FlnError *error)
{
    enum { MOST_FRAMES = 1024 };

    const int64_t start = now_ns(), processor_start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    double times[MOST_FRAMES];
    int count = 0;
    do {
        const int64_t frame_start = now_ns();
        TRY(put_copy(filter, frame_loop, count, error));
        TRY(discard_output(filter, MOST_OUTPUTS, error));
        times[count++] = seconds_since(frame_start);
    } while (count < MOST_FRAMES && filter->has_room(filter) &&
             seconds_since(start) < LAVFI_SECONDS);
    const double cores =
        seconds_of(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - processor_start) / seconds_since(start);
    /* Neighbours are averaged first, since a filter may work on every other frame. */
    for (int i = 0; i + 1 < count; i++)
        times[i] = (times[i] + times[i + 1]) / 2;
    cost->elapsed = median_sorting(times, count) / format_pixels(&frame_loop->format);
    cost->processor = cost->elapsed * cores;
    return count;
}

/* What is known of the next picture out of a filter. */
typedef struct Reply {
    bool has_come;
    bool keeps_memory; /* it lies in memory that went in */
    bool is_padded;
} Reply;

/* Sends a frame, which with `is_its_own` has no other reference, and looks at what comes out. */
static int ask_filter(Segment *filter, const Step *step, const FrameLoop *frame_loop,
                      int64_t number, bool is_its_own, Reply *reply, FlnError *error)
{
    *reply = (Reply){0};
    if (!filter->has_room(filter))
        return 0;
    AVFrame *frame = frame_loop_frame(frame_loop, number);
    if (!frame || (is_its_own && av_frame_make_writable(frame) < 0)) {
        av_frame_free(&frame);
        return fail_memory(error);
    }
    const uintptr_t given = (uintptr_t)frame->data[0];
    TRY(filter->put(filter, frame, error));
    frame = NULL;
    const int status = filter->take(filter, &frame, true, error);
    if (frame)
        *reply =
            (Reply){true, (uintptr_t)frame->data[0] == given, frame_is_padded(frame, &step->out)};
    for (int i = 0; frame && i < frame_loop->count; i++)
        reply->keeps_memory |= frame->data[0] == frame_loop->frames[i]->data[0];
    av_frame_free(&frame);
    TRY(status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status);
    return discard_output(filter, MOST_OUTPUTS, error);
}

/* A filter may drop most frames. */
static int await_reply(Segment *filter, const Step *step, const FrameLoop *frame_loop, int *sent,
                       bool is_its_own, Reply *reply, FlnError *error)
{
    enum { MOST_TRIES = 64 };
    const int64_t start = now_ns();
    const int last = *sent + MOST_TRIES;
    do
        TRY(ask_filter(filter, step, frame_loop, (*sent)++, is_its_own, reply, error));
    while (!reply->has_come && *sent < last && seconds_since(start) < LAVFI_SECONDS);
    return 0;
}

static int measure_lavfi(Segment *filter, const Step *step, const FrameLoop *frame_loop,
                         LavfiCost *cost, FlnError *error)
{
    int sent = time_lavfi(filter, frame_loop, cost, error);
    /* A copy costs nothing beside so slow a filter, so its memory need not be probed. */
    if (sent < 0 || cost->elapsed * format_pixels(&frame_loop->format) > 4 * LAVFI_SECONDS)
        return sent;
    Reply to_shared, to_own;
    TRY(await_reply(filter, step, frame_loop, &sent, false, &to_shared, error));
    TRY(await_reply(filter, step, frame_loop, &sent, true, &to_own, error));
    cost->passes_on = to_shared.keeps_memory;
    cost->in_place = to_own.keeps_memory;
    cost->pads = to_shared.is_padded;
    return 0;
}

int probe_lavfi(const Step *step, const Settings *settings, LavfiCost *cost, FlnError *error)
{
    Route *route = av_mallocz(sizeof *route);
    if (!route)
        return fail_memory(error);
    route->steps[route->count++] = *step;
    route->steps[0].in.time_base =
        av_inv_q(step->in.frame_rate.num ? step->in.frame_rate : (AVRational){25, 1});
    Timings timings = {0};
    FrameLoop frame_loop;
    Segment *filter = NULL;
    int status = frame_loop_generate(&frame_loop, &route->steps[0].in,
                                     frame_loop_frames_within(&step->in, LAVFI_BYTES), error);
    if (status >= 0)
        status = lavfi_step_open(&filter,
                                 &(Context){*settings, NULL, &timings, .dry_run = DRY_RUN_SILENT},
                                 (StepRange){route, 0, 1}, error);
    if (status >= 0)
        status = measure_lavfi(filter, step, &frame_loop, cost, error);
    if (filter)
        filter->close(filter);
    frame_loop_free(&frame_loop);
    av_free(route);
    return status;
}
