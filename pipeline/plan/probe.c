#include "pipeline/plan/probe.h"

#include <math.h>

#include "base/json.h"
#include "pipeline/foreign.h"
#include "pipeline/gpu/gpu.h"
#include "pipeline/placement.h"
#include "pipeline/trial.h"

int probe_open(Probe *probe, Prober *prober, const char *chain, ProbeSize size, bool deep,
               FlnError *error)
{
    static const int sides[PROBE_SIZES][2] = {{64, 32}, {352, 288}, {1920, 1080}, {1920, 128}};
    *probe = (Probe){prober, size, deep};
    Footage *footage = &prober->footage[size][deep];
    const VideoFormat format = footage_format(
        sides[size][0], sides[size][1], deep ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P, false);
    if (!footage->frames)
        TRY(footage_generate(footage, &format, size == PROBE_BAND ? 1 : FOOTAGE_FRAMES, error));
    ChainSpec spec;
    int status = spec_parse(&spec, chain, error);
    if (status >= 0)
        status =
            route_open(&probe->route,
                       &(RouteRequest){&spec, .in = format, .isa = prober->settings.isa}, error);
    spec_free(&spec);
    return status;
}

void probe_close(Probe *probe)
{
    route_close(&probe->route);
}

void prober_close(Prober *prober)
{
    for (int i = 0; i < 2 * PROBE_SIZES; i++) {
        footage_free(&prober->footage[i / 2][i % 2]);
        footage_free(&prober->pinned[i / 2][i % 2]);
    }
}

static int footage_for(const Probe *probe, Device device, const Footage **footage, FlnError *error)
{
    Prober *prober = probe->prober;
    Footage *pageable = &prober->footage[probe->size][probe->deep],
            *pinned = &prober->pinned[probe->size][probe->deep];
    *footage = device == DEVICE_GPU ? pinned : pageable;
    return (*footage)->frames
               ? 0
               : footage_copy(pinned, pageable, 2, gpu_pinned_allocator(prober->gpu), error);
}

int probe_engine(const Probe *probe, Device device, int threads, double *elapsed, double *busy,
                 FlnError *error)
{
    Trial trial = {probe->route, .settings = probe->prober->settings, .gpu = probe->prober->gpu};
    trial.settings.threads = threads;
    placement_fill(probe->route, &trial.placement, device);
    TRY(footage_for(probe, device, &trial.footage, error));
    double fps;
    const int status = trial_run(&trial, probe->prober->seconds, &fps, error);
    if (status >= 0) {
        *elapsed = 1 / fps;
        *busy = json_number_at(json_object_get(trial.split, "split"),
                               activity_keys[ACTIVITY_CPU_STAGES]);
    }
    trial_close(&trial);
    return status;
}

static int put_copy(Segment *segment, const Footage *footage, int64_t number, FlnError *error)
{
    AVFrame *frame = av_frame_clone(footage->frames[number % footage->count]);
    if (!frame)
        return fail_memory(error);
    frame->pts = number;
    return segment->put(segment, frame, error);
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

static int time_batches(Segment *group, const Footage *footage, int size, Timings *timings,
                        double *seconds, FlnError *error)
{
    enum { BATCHES = 3 };
    *seconds = INFINITY;
    for (int sent = 0; sent < BATCHES * size;) {
        timings_reset(timings);
        for (int i = 0; i < size; i++)
            TRY(put_copy(group, footage, sent++, error));
        TRY(discard_output(group, INT_MAX, error));
        if (sent > size)
            *seconds = fmin(*seconds, timings_seconds(timings, ACTIVITY_KERNELS) / size);
    }
    return 0;
}

int probe_kernels(const Probe *probe, bool in_batches, double *seconds, FlnError *error)
{
    const Footage *footage;
    TRY(footage_for(probe, DEVICE_GPU, &footage, error));
    Timings timings = {.time_every_batch = true};
    Context context = {probe->prober->settings, NULL, &timings, probe->prober->gpu};
    context.settings.without = in_batches ? 0 : OPT_OVERLAP;
    const Stretch stretch = {probe->route, 0, probe->route->count};
    Segment *group = NULL;
    int status = gpu_group_open(&group, &context, stretch, false, true, error);
    if (status >= 0)
        status = time_batches(group, footage, gpu_batch_size(&context.settings, stretch), &timings,
                              seconds, error);
    if (group)
        group->close(group);
    return status;
}

static int time_foreign(Segment *filter, const Footage *footage, double *elapsed, double *processor,
                        FlnError *error)
{
    enum { MOST_FRAMES = 24, MOST_OUTPUTS = 16, BUDGET_NS = 60000000 };
    int64_t start = now_ns(), processor_start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    int timed = 0;
    for (int sent = 0;
         sent < MOST_FRAMES && filter->has_room(filter) && (!timed || now_ns() - start < BUDGET_NS);
         sent++) {
        TRY(put_copy(filter, footage, sent, error));
        TRY(discard_output(filter, MOST_OUTPUTS, error));
        timed++;
        /* The first frame warms it up, unless it is too slow to spare one. */
        if (!sent && now_ns() - start < BUDGET_NS) {
            timed = 0;
            start = now_ns();
            processor_start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        }
    }
    *elapsed = seconds_since(start) / FFMAX(timed, 1);
    *processor = seconds_of(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - processor_start) / FFMAX(timed, 1);
    return 0;
}

int probe_foreign(const Step *step, const Settings *settings, double *elapsed, double *processor,
                  FlnError *error)
{
    Route *route = av_mallocz(sizeof *route);
    if (!route)
        return fail_memory(error);
    route->steps[route->count++] = *step;
    route->steps[0].in.time_base =
        av_inv_q(step->in.frame_rate.num ? step->in.frame_rate : (AVRational){25, 1});
    Timings timings = {0};
    Footage footage;
    Segment *filter = NULL;
    int status = footage_generate(&footage, &step->in, 3, error);
    if (status >= 0)
        status = foreign_open(&filter, &(Context){*settings, NULL, &timings},
                              (Stretch){route, 0, 1}, error);
    if (status >= 0)
        status = time_foreign(filter, &footage, elapsed, processor, error);
    if (filter)
        filter->close(filter);
    footage_free(&footage);
    av_free(route);
    return status;
}
