#include "pipeline/bench/timed_run.h"

#include <string.h>

#include <libavutil/imgutils.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/murmur3.h>

#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/engine/gpu/shape.h"
#include "pipeline/engine/partition.h"

static const double SLOW_FRAME = 0.03;
enum { MOST_UNFED = 4096 };

typedef struct Loop {
    TimedRun *timed_run;
    Context context;
    Timings timings;
    Metrics metrics;
    Engine *engine;
    int64_t sent, received;
    int64_t unfed; /* frames received since one was sent */
} Loop;

static int loop_open(Loop *loop, TimedRun *timed_run, json_t *metrics, FlnError *error)
{
    *loop = (Loop){timed_run,
                   {timed_run->settings, NULL, &loop->timings, timed_run->gpu, &loop->metrics,
                    DRY_RUN_SILENT, .input_is_in_range = true}};
    loop->metrics.rows = json_incref(metrics);
    loop->timings.time_every_batch = timed_run->times_every_batch;
    return engine_open(&loop->engine, &loop->context, timed_run->route, &timed_run->placement,
                       error);
}

static void loop_close(Loop *loop)
{
    engine_close(&loop->engine);
    metrics_close(&loop->metrics);
}

/* Sends a frame if there is room, or the end after `limit`, and otherwise takes one. */
static int loop_step(Loop *loop, int64_t limit, AVFrame **frame, FlnError *error)
{
    *frame = NULL;
    const int status =
        engine_has_room(loop->engine) ? AVERROR(EAGAIN) : engine_take(loop->engine, frame, error);
    loop->received += status >= 0;
    loop->unfed = status >= 0 ? loop->unfed + 1 : 0;
    if (status != AVERROR(EAGAIN))
        return status;
    if (loop->sent == limit)
        return engine_put(loop->engine, NULL, error);
    AVFrame *next = frame_loop_frame(loop->timed_run->frame_loop, loop->sent++);
    return next ? engine_put(loop->engine, next, error) : fail_memory(error);
}

/* Frames leave in bursts: a batch from the GPU, or one from each worker. Timing a whole number of
 * bursts keeps that out of the result. Where one GPU segment feeds the next without waiting, their
 * queues fill slowly and then swing, so a short run would do more or less work than it counts. */
typedef struct Rhythm {
    int64_t burst, in_flight, deepest; /* input frames; the last, in any one segment */
    int64_t swing;                     /* input frames in those queues */
    int outputs_per_input;             /* or 0 if that may vary, so that inputs must be counted */
} Rhythm;

static Rhythm rhythm_of(const TimedRun *timed_run)
{
    const Route *route = timed_run->route;
    Rhythm rhythm = {.burst = 1, .outputs_per_input = 1};
    Partition partition;
    partition_route(&partition, route, &timed_run->placement, &timed_run->settings);
    for (int i = 0; i < partition.count; i++) {
        const StepRange range = partition.segments[i].range;
        const bool is_gpu = partition.segments[i].kind == SEGMENT_GPU;
        const int burst = is_gpu ? gpu_batch_size(&timed_run->settings, range)
                          : partition.segments[i].kind == SEGMENT_CPU ? timed_run->settings.threads
                                                                      : 1;
        rhythm.burst = FFMIN(rhythm.burst / av_gcd(rhythm.burst, burst) * burst,
                             4 * FFMAX(burst, timed_run->settings.threads));
        const int depth = is_gpu ? (gpu_batches(&timed_run->settings) + 1) * burst
                                 : cpu_group_depth(burst, range, 1);
        rhythm.in_flight += depth;
        rhythm.deepest = FFMAX(rhythm.deepest, depth);
        if (is_gpu && i && partition.segments[i - 1].kind == SEGMENT_GPU &&
            settings_use(&timed_run->settings, OPT_STREAMS))
            rhythm.swing += depth;
    }
    for (const Step *step = route->steps; step < route->steps + route->count; step++) {
        if (step->kind == STEP_LAVFI ||
            (step->stage && step->stage->reach.outputs > 1 && step->stage->reach.skips_progressive))
            rhythm.outputs_per_input = 0;
        else if (step->stage && rhythm.outputs_per_input < 1024)
            rhythm.outputs_per_input *= step->stage->reach.outputs;
    }
    return rhythm;
}

static int keep_looping(Loop *loop, FlnError *error)
{
    AVFrame *frame;
    const int status = loop_step(loop, -1, &frame, error);
    av_frame_free(&frame);
    if (status == AVERROR_EOF)
        return fail_usage(error,
                          "a filter ends the stream, so this chain cannot be timed on a loop.");
    if (loop->unfed > MOST_UNFED)
        return fail_usage(
            error,
            "a filter makes over %d frames from one, so this chain cannot be timed on a loop.",
            MOST_UNFED);
    return FFMIN(status, 0);
}

/* Runs for at least `least` more input frames and at least `seconds`, and gives the count. */
static int run_bursts(Loop *loop, Rhythm rhythm, int64_t least, double seconds, int64_t *frames,
                      FlnError *error)
{
    const int64_t *counter = rhythm.outputs_per_input ? &loop->received : &loop->sent;
    const int64_t unit = FFMAX(rhythm.outputs_per_input, 1), first = *counter, start = now_ns();
    for (int64_t goal = FFMAX(1, (least + rhythm.burst - 1) / rhythm.burst) * rhythm.burst;;
         goal += rhythm.burst) {
        while (*counter - first < goal * unit)
            TRY(keep_looping(loop, error));
        *frames = goal;
        if (seconds_since(start) >= seconds)
            return 0;
    }
}

/* Speed is counted in input frames, so the queues must be full before timing starts. After a filter
 * that drops frames, that takes many inputs; if it drops them all, the wait is given up. */
static int fill_queues(Loop *loop, Rhythm rhythm, FlnError *error)
{
    static const double PATIENCE = 0.03;
    const int64_t start = now_ns();
    while (loop->received < rhythm.in_flight && seconds_since(start) < PATIENCE)
        TRY(keep_looping(loop, error));
    return 0;
}

/* Pools grow only when the GPU falls behind, which may be after the warm-up. A run in which they
 * grew counts as more warm-up, and is repeated. */
static int run_settled(Loop *loop, Rhythm rhythm, double seconds, int64_t *frames, double *fps,
                       FlnError *error)
{
    enum { TRIES = 3 };
    const Gpu *gpu = loop->timed_run->gpu;
    for (int tries = 0; tries < TRIES; tries++) {
        timings_reset(&loop->timings);
        const int64_t allocations = gpu ? gpu_allocations(gpu) : 0, start = now_ns();
        TRY(run_bursts(loop, rhythm, rhythm.swing, seconds, frames, error));
        *fps = (double)*frames / seconds_since(start);
        if (!gpu || gpu_allocations(gpu) == allocations)
            break;
    }
    return 0;
}

int timed_run_run(TimedRun *timed_run, double seconds, double *fps, FlnError *error)
{
    Loop loop;
    TRY(loop_open(&loop, timed_run, NULL, error));
    const Rhythm rhythm = rhythm_of(timed_run);
    int64_t frames = 0;
    int status = rhythm.outputs_per_input ? 0 : fill_queues(&loop, rhythm, error);
    if (status >= 0)
        status = run_bursts(&loop, rhythm, 1, 0, &frames, error);
    /* Warms up until every buffer has been used once. In a slow chain, a buffer's first use costs
     * too little to matter. */
    if (status >= 0 &&
        timings_seconds(&loop.timings, ACTIVITY_CPU_STAGES) < SLOW_FRAME * (double)loop.sent)
        status = run_bursts(&loop, rhythm, FFMAX(rhythm.deepest, rhythm.swing / 2), seconds / 8,
                            &frames, error);
    if (status >= 0)
        status = run_settled(&loop, rhythm, seconds, &frames, fps, error);
    json_decref(timed_run->split);
    timed_run->split = timings_json(&loop.timings, (double)FFMAX(frames, 1));
    loop_close(&loop);
    return status >= 0 && !timed_run->split ? fail_memory(error) : status;
}

static void hash_frame(struct AVMurMur3 *hash, const AVFrame *frame, const VideoFormat *format)
{
    for (int plane = 0; plane < format->planes; plane++) {
        const int bytes = av_image_get_linesize(format->pix_fmt, format->width, plane);
        for (int y = 0; bytes > 0 && y < plane_height(format, plane); y++)
            av_murmur3_update(hash, frame->data[plane] + (ptrdiff_t)y * frame->linesize[plane],
                              (size_t)bytes);
    }
}

static int hash_pass(TimedRun *timed_run, json_t *metrics, struct AVMurMur3 *hash, FlnError *error)
{
    enum { FRAMES = 4, MOST_OUTPUTS = 64 };
    Loop loop;
    int status = loop_open(&loop, timed_run, metrics, error);
    while (status >= 0 && loop.received < MOST_OUTPUTS) {
        AVFrame *frame;
        status = loop_step(&loop, FRAMES, &frame, error);
        if (frame)
            hash_frame(hash, frame, &timed_run->route->out);
        av_frame_free(&frame);
    }
    loop_close(&loop);
    TRY(status == AVERROR_EOF ? 0 : status);
    char *text = json_dumps(metrics, 0);
    if (!text)
        return fail_memory(error);
    av_murmur3_update(hash, (const uint8_t *)text, strlen(text));
    free(text);
    return 0;
}

int timed_run_checksum(TimedRun *timed_run, uint64_t *checksum, FlnError *error)
{
    struct AVMurMur3 *hash = av_murmur3_alloc();
    json_t *metrics = timed_run->metrics = json_array();
    int status = hash && metrics ? 0 : fail_memory(error);
    if (status >= 0) {
        uint8_t digest[16];
        av_murmur3_init(hash);
        status = hash_pass(timed_run, metrics, hash, error);
        av_murmur3_final(hash, digest);
        *checksum = AV_RL64(digest);
    }
    av_free(hash);
    return status;
}

void timed_run_close(TimedRun *timed_run)
{
    json_decref(timed_run->split);
    json_decref(timed_run->metrics);
}
