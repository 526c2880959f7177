#include "pipeline/plan/model.h"

#include <math.h>

#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/partition.h"
#include "pipeline/route/placement.h"

int model_open(Model *model, const Profile *profile, const Route *route, const Settings *settings,
               const Workload *workload, double scale, FlnError *error)
{
    *model = (Model){profile, route, *settings, *workload, scale};
    for (int i = 0; i < route->count; i++)
        TRY(price_step(&model->steps[i], profile, route, i, settings->threads, scale, error));
    return 0;
}

/* Through the segments that the engine would open, adding up what a frame asks of the machine. */
typedef struct Walk {
    const Model *model;
    Prediction *prediction;
    double on_workers; /* the time that they take together */
    double round_trip; /* the longest through a group on the GPU */
    /* The planes at this point that are not pinned, that the decoder still holds, that the GPU
     * wrote, and that lack the padding which our stages read. */
    unsigned pageable, borrowed, from_gpu, unpadded;
} Walk;

static void renew_planes(Walk *walk, unsigned planes, Memory memory)
{
    walk->pageable = (walk->pageable & ~planes) | (memory == MEMORY_PAGEABLE ? planes : 0);
    walk->from_gpu = (walk->from_gpu & ~planes) | (memory == MEMORY_DEVICE ? planes : 0);
    walk->borrowed &= ~planes;
    walk->unpadded &= ~planes;
}

/* For each of the chain's input frames. */
static double bytes_of(const Walk *walk, const VideoFormat *format, unsigned planes)
{
    size_t bytes = 0;
    for (int plane = 0; plane < format->planes; plane++)
        bytes += planes >> plane & 1 ? plane_bytes(format, plane) : 0;
    return walk->model->scale * frames_for_each_input(walk->model->route, format) * (double)bytes;
}

static void add_to_engine(Walk *walk, double seconds)
{
    walk->prediction->load[RESOURCE_ENGINE] += seconds;
    walk->prediction->chain_work += seconds;
}

/* The engine's thread reads and writes the whole frame. */
static void add_copy(Walk *walk, const VideoFormat *format, Memory into)
{
    add_to_engine(walk, 2 * bytes_of(walk, format, ~0U) / walk->model->profile->cpu.stream_rate);
    renew_planes(walk, ~0U, into);
}

/* One core's time to read a group's input and write its output. The rows between stay in its
 * cache. */
static double time_in_memory(const Walk *walk, StepRange range, unsigned read, unsigned written)
{
    const Model *model = walk->model;
    const CpuProfile *cpu = &model->profile->cpu;
    const VideoFormat *in = range_in(range);
    /* Of a crop's input, only the window is read. */
    if (range_step(range, 0)->stage->is_window)
        in = &range_step(range, 0)->out;
    const double cold = bytes_of(walk, in, read & walk->from_gpu),
                 bytes = bytes_of(walk, in, read) + bytes_of(walk, range_out(range), written),
                 in_use = bytes * cpu_group_depth(model->settings.threads, range, model->scale),
                 rate = in_use < cpu->cache_bytes && cpu->cached_rate > 0 ? cpu->cached_rate
                                                                          : cpu->stream_rate;
    return (bytes - cold) / rate + cold / (cpu->cold_rate > 0 ? cpu->cold_rate : cpu->stream_rate);
}

static void add_cpu_group(Walk *walk, const SegmentPlan *plan)
{
    const StepRange range = plan->range;
    const Model *model = walk->model;
    Prediction *prediction = walk->prediction;
    unsigned read = 0, written = 0;
    double computing = 0;
    for (int i = 0; i < range.count; i++) {
        computing += model->steps[range.first + i].cpu;
        for (int plane = 0; plane < MAX_PLANES; plane++) {
            read |= (unsigned)!!range_step(range, i)->stage->rows[plane] << plane;
            written |= (unsigned)stage_writes(range_step(range, i)->stage, plane) << plane;
        }
    }
    if (read && bytes_of(walk, range_in(range), walk->unpadded) > 0)
        add_copy(walk, range_in(range), MEMORY_PAGEABLE);
    /* Arithmetic hides only a part of the wait for memory. */
    const double memory = time_in_memory(walk, range, read, written),
                 work = hypot(computing, memory),
                 frames = frames_for_each_input(model->route, range_out(range));
    for (int i = range.first; computing > 0 && i < range.first + range.count; i++)
        prediction->step_seconds[i] = work * model->steps[i].cpu / computing;
    renew_planes(walk, written, plan->feeds_gpu ? MEMORY_PINNED : MEMORY_PAGEABLE);

    const bool is_brief = work < frames * seconds_of(CPU_HANDOVER_NS);
    const CpuProfile *cpu = &model->profile->cpu;
    add_to_engine(walk, frames * cpu->frame_overhead + (is_brief ? work : frames * cpu->handover));
    if (is_brief)
        return;
    const Scaling workers = profile_scaling(model->profile, model->settings.threads);
    prediction->chain_work += work;
    prediction->load[RESOURCE_WORKERS] += computing / workers.computing;
    prediction->load[RESOURCE_MEMORY] += memory / workers.streaming;
    walk->on_workers += hypot(computing / workers.computing, memory / workers.streaming);
}

/* Returns its time on the link. */
static double add_transit(Walk *walk, StepRange range, bool is_upload)
{
    const Model *model = walk->model;
    const GpuProfile *gpu = &model->profile->gpu;
    const VideoFormat *format = is_upload ? range_in(range) : range_out(range);
    const double frames = frames_for_each_input(model->route, format);
    const bool pinned = settings_use(&model->settings, OPT_PINNED);
    LinkCost link = (is_upload ? gpu->ceilings.up : gpu->ceilings.down)[pinned];
    if (pinned)
        link.rate /= 1 + gpu->link_contention;
    const bool is_in_place = gpu->shares_memory > 0 && settings_share_memory(&model->settings);
    Prediction *prediction = walk->prediction;
    Transit *transit = &prediction->transits[prediction->transit_count++];
    *transit = (Transit){range.first + (is_upload ? 0 : range.count), is_upload};
    unsigned crossing = 0;
    for (int plane = 0; plane < format->planes; plane++) {
        if (settings_use(&model->settings, OPT_RESIDENT) && !gpu_plane_crosses(range, plane))
            continue;
        /* The rows' padding travels with them. */
        const double padded =
            model->scale * (double)plane_pitch(format, plane) * plane_height(format, plane);
        crossing |= 1U << plane;
        if (is_in_place)
            continue;
        transit->seconds += frames * (link.latency + padded / link.rate);
        add_to_engine(walk, frames * gpu->copy_overhead);
    }
    transit->bytes = is_in_place ? 0 : bytes_of(walk, format, crossing);
    prediction->load[is_upload ? RESOURCE_UPLOAD : RESOURCE_DOWNLOAD] += transit->seconds;
    /* The host does a pageable copy itself, and first moves a stray frame into pinned memory. */
    if (!pinned)
        add_to_engine(walk, transit->seconds);
    else if (is_upload && walk->pageable & crossing)
        add_copy(walk, format, MEMORY_PINNED);
    renew_planes(walk, crossing, MEMORY_DEVICE);
    return transit->seconds;
}

static void add_gpu_group(Walk *walk, const SegmentPlan *plan)
{
    const StepRange range = plan->range;
    const Model *model = walk->model;
    const Settings *settings = &model->settings;
    const GpuProfile *gpu = &model->profile->gpu;
    const double inputs = model->steps[range.first].rate,
                 batches = inputs / gpu_batch_size(settings, range);
    double *load = walk->prediction->load;
    const double engine_before = load[RESOURCE_ENGINE];
    double link = plan->from_gpu ? 0 : add_transit(walk, range, true), kernels = 0, launches = 0;
    for (int i = range.first; i < range.first + range.count; i++) {
        const StepCost *cost = &model->steps[i];
        kernels += walk->prediction->step_seconds[i] = cost->gpu + batches * cost->gpu_latency;
        launches += cost->launches;
        add_to_engine(walk, frames_for_each_input(model->route, &model->route->steps[i].out) *
                                gpu->stage_overhead);
    }
    link += plan->to_gpu ? 0 : add_transit(walk, range, false);
    load[RESOURCE_KERNELS] += kernels;
    add_to_engine(walk, inputs * gpu->group_overhead +
                            batches * (settings_use(settings, OPT_GRAPH) ? 1 : launches) *
                                gpu->ceilings.launch_queued);

    const double waiting = kernels + batches * gpu->ceilings.launch_waited +
                           (settings_use(settings, OPT_PINNED) ? link : 0);
    if (settings_use(settings, OPT_STREAMS))
        walk->round_trip = fmax(walk->round_trip, waiting + load[RESOURCE_ENGINE] - engine_before);
    else
        load[RESOURCE_ENGINE] += waiting;
}

static void add_lavfi(Walk *walk, int index)
{
    const StepCost *cost = &walk->model->steps[index];
    const unsigned planes = (1U << walk->model->route->steps[index].in.planes) - 1;
    walk->prediction->load[RESOURCE_ENGINE] += walk->prediction->step_seconds[index] = cost->serial;
    walk->prediction->chain_work += cost->cpu;
    if (cost->passes_on)
        return;
    walk->from_gpu = 0;
    if (cost->in_place && !(walk->borrowed & planes))
        return;
    renew_planes(walk, ~0U, MEMORY_PAGEABLE);
    walk->unpadded = cost->pads ? 0 : ~0U;
}

static double time_in_chain(const Model *model, const Placement *placement, Prediction *prediction)
{
    Partition partition;
    partition_route(&partition, model->route, placement, &model->settings);
    Walk walk = {model, prediction, .pageable = model->workload.input_is_pageable ? ~0U : 0,
                 .borrowed = ~0U};
    for (const SegmentPlan *plan = partition.segments; plan < partition.segments + partition.count;
         plan++) {
        if (plan->kind == SEGMENT_CPU)
            add_cpu_group(&walk, plan);
        else if (plan->kind == SEGMENT_GPU && plan->range.count)
            add_gpu_group(&walk, plan);
        else if (plan->kind == SEGMENT_GPU)
            add_transit(&walk, plan->range, plan->to_gpu);
        else if (plan->range.count)
            add_lavfi(&walk, plan->range.first);
    }
    const double *load = prediction->load, up = load[RESOURCE_UPLOAD],
                 down = load[RESOURCE_DOWNLOAD];
    const double link =
        up + down > 0 ? price_both_ways(&model->profile->gpu.ceilings, up, down) : 0;
    /* At most GPU_BATCHES are in flight, so the time of a round trip limits the rate too. */
    const double gpu = fmax(fmax(link, load[RESOURCE_KERNELS]), walk.round_trip / GPU_BATCHES);
    return fmax(fmax(walk.on_workers, gpu),
                fmax(load[RESOURCE_ENGINE], model->profile->cpu.frame_overhead));
}

void model_predict(const Model *model, const Placement *placement, Prediction *prediction)
{
    const Route *route = model->route;
    const Profile *profile = model->profile;
    *prediction = (Prediction){0};
    double *load = prediction->load;
    prediction->chain_period = time_in_chain(model, placement, prediction);
    prediction->codec_work =
        model->scale * codec_seconds(&model->workload, route) / (1 + profile->codec_speedup);
    if (prediction->codec_work > 0)
        load[RESOURCE_CORES] = (prediction->chain_work + prediction->codec_work) /
                               profile_scaling(profile, profile->cpu.threads).computing;
    prediction->period = fmax(prediction->chain_period, load[RESOURCE_CORES]);
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (load[i] > load[prediction->bottleneck])
            prediction->bottleneck = (Resource)i;
    prediction->startup = placement_uses_gpu(route, placement) ? profile->gpu.startup : 0;
    const double frames = model->workload.frames;
    prediction->seconds =
        frames > 0 ? prediction->startup + frames * prediction->period : prediction->period;
}
