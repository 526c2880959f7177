#include "pipeline/engine/gpu/meter.h"

enum { FIRST_SAMPLES = 3, SAMPLE_PERIOD = 16 };

void meter_find_accounts(Meter *meter, const Streams *streams)
{
    for (int i = 0; i < streams->range.count; i++)
        meter->accounts[i] =
            range_account(streams->range, i, streams->context->timings, DEVICE_GPU);
}

int meter_open(Meter *meter, const Streams *streams, FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    if (!streams->context->timings->trace)
        return 0;
    TRY(GPU_CALL(gpu, open_event, EVENT_TIMING, &meter->origin, error));
    TRY(GPU_CALL(gpu, record, streams->compute, meter->origin, error));
    TRY(GPU_CALL(gpu, poll, meter->origin, true, error));
    meter->origin_ns = now_ns();
    return 0;
}

void meter_close(Meter *meter, const Streams *streams)
{
    GPU_CALL(streams->context->gpu, close_event, meter->origin);
}

bool meter_samples(const Streams *streams, int64_t number)
{
    /* Until its window has filled, a stage gives no frames to time. */
    const int first = FIRST_SAMPLES + streams->program.delay / streams->program.batch_size;
    return streams->context->timings->time_every_batch || number < first ||
           number % SAMPLE_PERIOD == 0;
}

/* One part of a batch: the time from marks[mark] to the mark after it. */
typedef struct Phase {
    int mark, frames;
    TraceRow track;
    const char *name;
    double *frame_ns;
    Account *account;
} Phase;

/* The driver's times are coarse far from the origin. Work in one stream never overlaps, so a span
 * that seems to begin before the last one has ended begins when it has. */
static int trace_phase(Meter *meter, const Streams *streams, const FrameBatch *batch, Phase phase,
                       int64_t length, FlnError *error)
{
    int64_t offset, *last_end = &meter->last_end_ns[phase.track - TRACK_UPLOAD];
    TRY(GPU_CALL(streams->program.gpu, elapsed, meter->origin, batch->marks[phase.mark], &offset,
                 error));
    const int64_t start = meter->origin_ns + offset, begin = FFMAX(start, *last_end);
    *last_end = FFMAX(start + length, begin);
    trace_span(streams->context->timings->trace, trace_gpu_row(phase.track, streams->ordinal),
               phase.name, begin, *last_end);
    return 0;
}

static int charge_phase(Meter *meter, const Streams *streams, const FrameBatch *batch, Phase phase,
                        FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    if (batch->is_timed && phase.frames) {
        int64_t length;
        TRY(GPU_CALL(gpu, elapsed, batch->marks[phase.mark], batch->marks[phase.mark + 1], &length,
                     error));
        *phase.frame_ns = (double)length / phase.frames;
        if (meter->origin)
            TRY(trace_phase(meter, streams, batch, phase, length, error));
    }
    account_charge(phase.account, (int64_t)(*phase.frame_ns * phase.frames), phase.frames);
    return 0;
}

static int crossings(const Transfer *transfers, int count)
{
    return count && transfers[0].host ? count : 0;
}

int meter_charge(Meter *meter, const Streams *streams, const FrameBatch *batch, FlnError *error)
{
    Account *activities = streams->context->timings->activities;
    TRY(charge_phase(meter, streams, batch,
                     (Phase){MARK_UPLOAD, crossings(batch->inputs, batch->input_count),
                             TRACK_UPLOAD, "upload", &meter->upload_ns,
                             &activities[ACTIVITY_UPLOAD]},
                     error));
    for (int i = 0; i < streams->range.count; i++)
        TRY(charge_phase(meter, streams, batch,
                         (Phase){MARK_COMPUTE + i, batch->counts[i], TRACK_COMPUTE,
                                 range_step(streams->range, i)->name, &meter->stage_ns[i],
                                 meter->accounts[i]},
                         error));
    return charge_phase(meter, streams, batch,
                        (Phase){MARK_DOWNLOAD, crossings(batch->outputs, batch->output_count),
                                TRACK_DOWNLOAD, "download", &meter->download_ns,
                                &activities[ACTIVITY_DOWNLOAD]},
                        error);
}
