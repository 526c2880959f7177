#include "pipeline/gpu/meter.h"

enum { FIRST_SAMPLES = 3, SAMPLE_PERIOD = 16 };

int meter_open(Meter *meter, const Lanes *lanes, FlnError *error)
{
    Gpu *gpu = lanes->program.gpu;
    for (int i = 0; i < lanes->stretch.count; i++)
        meter->accounts[i] =
            stretch_account(lanes->stretch, i, lanes->context->timings, DEVICE_GPU);
    if (!lanes->context->timings->trace)
        return 0;
    TRY(CUDA(gpu, cuEventCreate, &meter->origin, CU_EVENT_DEFAULT));
    TRY(CUDA(gpu, cuEventRecord, meter->origin, lanes->compute));
    TRY(CUDA(gpu, cuEventSynchronize, meter->origin));
    meter->origin_ns = now_ns();
    return 0;
}

void meter_close(Meter *meter, const Lanes *lanes)
{
    gpu_destroy_event(lanes->context->gpu, meter->origin);
}

bool meter_samples(const Lanes *lanes, int64_t number)
{
    return lanes->context->timings->time_every_batch || number < FIRST_SAMPLES ||
           number % SAMPLE_PERIOD == 0;
}

/* One part of a batch: the time from marks[mark] to the mark after it. */
typedef struct Part {
    int mark, frames;
    TraceRow track;
    const char *name;
    double *frame_ns;
    Account *account;
} Part;

static int charge_part(const Meter *meter, const Lanes *lanes, const Batch *batch, Part part,
                       FlnError *error)
{
    Gpu *gpu = lanes->program.gpu;
    if (batch->is_timed && part.frames) {
        float length_ms, start_ms;
        TRY(CUDA(gpu, cuEventElapsedTime, &length_ms, batch->marks[part.mark],
                 batch->marks[part.mark + 1]));
        *part.frame_ns = length_ms * 1e6 / part.frames;
        if (meter->origin) {
            TRY(CUDA(gpu, cuEventElapsedTime, &start_ms, meter->origin, batch->marks[part.mark]));
            const int64_t start = meter->origin_ns + (int64_t)(start_ms * 1e6);
            trace_span(lanes->context->timings->trace, (int)part.track, part.name, start,
                       start + (int64_t)(length_ms * 1e6));
        }
    }
    account_charge(part.account, (int64_t)(*part.frame_ns * part.frames), part.frames);
    return 0;
}

static int crossings(const Transfer *transfers, int count)
{
    return count && transfers[0].host ? count : 0;
}

int meter_charge(Meter *meter, const Lanes *lanes, const Batch *batch, FlnError *error)
{
    Account *activities = lanes->context->timings->activities;
    TRY(charge_part(meter, lanes, batch,
                    (Part){MARK_UPLOAD, crossings(batch->inputs, batch->input_count), TRACK_UPLOAD,
                           "upload", &meter->upload_ns, &activities[ACTIVITY_UPLOAD]},
                    error));
    for (int i = 0; i < lanes->stretch.count; i++)
        TRY(charge_part(meter, lanes, batch,
                        (Part){MARK_COMPUTE + i, batch->counts[i], TRACK_COMPUTE,
                               stretch_step(lanes->stretch, i)->name, &meter->stage_ns[i],
                               meter->accounts[i]},
                        error));
    return charge_part(meter, lanes, batch,
                       (Part){MARK_DOWNLOAD, crossings(batch->outputs, batch->output_count),
                              TRACK_DOWNLOAD, "download", &meter->download_ns,
                              &activities[ACTIVITY_DOWNLOAD]},
                       error);
}
