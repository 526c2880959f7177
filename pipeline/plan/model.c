#include "pipeline/plan/model.h"

#include <math.h>

#include "pipeline/cpu/group.h"
#include "pipeline/cpu/schedule.h"
#include "pipeline/engine.h"
#include "pipeline/footage.h"
#include "pipeline/placement.h"

/* What calibration cannot time quickly. These were fitted on H100 hosts, and then rounded. */
/* A stage's memory cost counts this much while its frames are in the largest cache, and this much
 * more once they have far outgrown it. Frames well under CORE_CACHED_BYTES have none. */
static const double WARM_MEMORY = 0.4, COLD_MEMORY = 2.2, CORE_CACHED_BYTES = 280e3;
/* A copy into pinned memory, against streaming its bytes once. */
static const double STAGING = 3;
/* With every core taken, a worker that is put aside holds up all the frames that follow its own. */
static const double CONVOY = 0.55;
/* How much of libavfilter's time the workers lose: in any case, and more with every core taken. */
static const double STARVING = 0.1, CROWDED_STARVING = 0.7;
/* A batch is also out of use while the workers fill or empty it. */
static const double FILLING = 0.6;

int model_open(Model *model, const Profile *profile, const Route *route, const Settings *settings,
               const Workload *workload, double scale, FlnError *error)
{
    *model = (Model){profile, route, *settings, *workload, scale};
    for (int i = 0; i < route->count; i++)
        TRY(price_step(&model->steps[i], profile, route, i, settings->threads, scale, error));
    return 0;
}

double model_crowding(const Model *model)
{
    return pow(fmin(model->settings.threads / model->profile->cpu.threads, 1), 2);
}

/* One placement's sums for an input frame, before they are turned into times. */
typedef struct Tally {
    const Model *model;
    Prediction *prediction;
    double work, serial_work; /* seconds of one core: on the workers, and off them */
    double stateful_work;     /* of the first, in groups whose frames follow each other */
    double following;         /* the least time between those frames */
    double foreign;           /* in libavfilter, while the engine feeds nothing else */
    double traffic;           /* bytes that the workers move to and from memory */
    double held;              /* bytes of frames that are in use at any moment */
    double round_trip;        /* the longest through a group on the card */
    double memory;    /* what the workers' stages would add if their frames came from memory */
    double latencies; /* of the copies on the link */
    /* Planes at this point of the chain that are not pinned, and that the decoder still holds. */
    unsigned pageable, borrowed;
} Tally;

static double scaled_bytes(const Tally *tally, size_t bytes)
{
    return tally->model->scale * (double)bytes;
}

static void add_to_engine(Tally *tally, double seconds)
{
    tally->prediction->load[RESOURCE_ENGINE] += seconds;
    tally->serial_work += seconds;
}

/* What the engines write is pinned, if it may go to the card. */
static void renew_planes(Tally *tally, unsigned planes)
{
    tally->pageable &= ~planes;
    tally->borrowed &= ~planes;
}

/* Bytes that a stage moves for an output frame, and those of them that its neighbours in a group do
 * not keep in the cache. A write counts twice, since the line is fetched first. */
typedef struct Traffic {
    double all, exposed;
} Traffic;

static Traffic traffic_of(Stretch stretch, int index)
{
    const Stage *stage = stretch_step(stretch, index)->stage;
    Traffic traffic = {(double)stage->state_size / 2, (double)stage->state_size / 2};
    for (int plane = 0; plane < stage->in.planes; plane++) {
        bool is_first = true, is_last = true;
        for (int i = 0; i < stretch.count; i++)
            if (i != index && stage_writes(stretch_step(stretch, i)->stage, plane))
                *(i < index ? &is_first : &is_last) = false;
        const int reads = stage->rows[plane] ? 1 + stage->reads_neighbours : 0;
        const double read = reads * (double)plane_bytes(&stage->in, plane),
                     written =
                         2 * stage_writes(stage, plane) * (double)plane_bytes(&stage->out, plane);
        traffic.all += read + written;
        traffic.exposed += is_first * read + is_last * written;
    }
    return traffic;
}

/* The share of a frame's work in its longest strip. Narrow chroma rows take more than theirs. */
static double strip_share(const Stage *stage, double scale)
{
    const double rows = schedule_strip_rows(stage, 0) / (stage->out.height * sqrt(scale));
    return fmin(rows, 1) *
           pow((double)plane_bytes(&stage->out, 0) / (double)format_bytes(&stage->out), 2);
}

static void add_cpu_group(Tally *tally, Stretch stretch)
{
    const Model *model = tally->model;
    const CpuProfile *cpu = &model->profile->cpu;
    const double frames = frames_for_each_input(model->route, stretch_out(stretch)),
                 bytes = scaled_bytes(tally, format_bytes(stretch_in(stretch))),
                 warmth = WARM_MEMORY * bytes / (bytes + CORE_CACHED_BYTES);
    double work = 0, memory = 0, traffic = 0, following = 0;
    for (int i = 0; i < stretch.count; i++) {
        const Stage *stage = stretch_step(stretch, i)->stage;
        const StepCost *cost = &model->steps[stretch.first + i];
        const Traffic moved = traffic_of(stretch, i);
        const double exposed = cost->cpu_memory * moved.exposed / fmax(moved.all, 1);
        work += tally->prediction->step_seconds[stretch.first + i] = cost->cpu + warmth * exposed;
        memory += exposed;
        traffic += frames * model->scale * moved.exposed;
        if (stage->state_size)
            following = fmax(following, cost->cpu * strip_share(stage, model->scale));
        for (int plane = 0; plane < stage->out.planes; plane++)
            renew_planes(tally, (unsigned)stage_writes(stage, plane) << plane);
    }
    const bool is_inline = work < frames * seconds_of(CPU_HANDOVER_NS);
    add_to_engine(tally,
                  frames * cpu->frame_overhead + (is_inline ? work : frames * cpu->handover));
    if (is_inline)
        return;
    tally->work += work + frames * cpu->handover;
    tally->stateful_work += following > 0 ? work : 0;
    tally->following = fmax(tally->following, following);
    tally->memory += memory;
    tally->traffic += traffic;
    tally->held += scaled_bytes(tally, format_bytes(stretch_out(stretch))) *
                   cpu_group_depth(model->settings.threads);
}

/* Returns its time on the link. */
static double add_transit(Tally *tally, Stretch stretch, bool is_upload)
{
    const Model *model = tally->model;
    const GpuProfile *gpu = &model->profile->gpu;
    const VideoFormat *format = is_upload ? stretch_in(stretch) : stretch_out(stretch);
    const double frames = frames_for_each_input(model->route, format);
    const bool pinned = settings_use(&model->settings, OPT_PINNED);
    LinkCost link = (is_upload ? gpu->ceilings.up : gpu->ceilings.down)[pinned];
    link.rate /= pinned ? 1 + gpu->link_contention : 1;
    Prediction *prediction = tally->prediction;
    Transit *transit = &prediction->transits[prediction->transit_count++];
    *transit = (Transit){stretch.first + (is_upload ? 0 : stretch.count), is_upload};
    unsigned crossing = 0;
    for (int plane = 0; plane < format->planes; plane++) {
        if (settings_use(&model->settings, OPT_RESIDENT) && !gpu_plane_crosses(stretch, plane))
            continue;
        const double bytes = scaled_bytes(tally, plane_bytes(format, plane));
        crossing |= 1U << plane;
        transit->bytes += frames * bytes;
        transit->seconds += frames * (link.latency + bytes / link.rate);
        tally->latencies += frames * link.latency;
        add_to_engine(tally, frames * gpu->copy_overhead);
    }
    prediction->load[is_upload ? RESOURCE_UPLOAD : RESOURCE_DOWNLOAD] += transit->seconds;
    tally->held +=
        transit->bytes / frames * GPU_BATCHES * gpu_batch_size(&model->settings, stretch);
    /* The host does a pageable copy itself, and must first move a stray frame into pinned memory.
     */
    if (!pinned)
        add_to_engine(tally, transit->seconds);
    else if (is_upload && tally->pageable & crossing)
        add_to_engine(tally, STAGING * frames * scaled_bytes(tally, format_bytes(format)) /
                                 model->profile->cpu.stream_rate);
    renew_planes(tally, crossing);
    return transit->seconds;
}

static void add_gpu_group(Tally *tally, Stretch stretch)
{
    const Model *model = tally->model;
    const Route *route = model->route;
    const GpuProfile *gpu = &model->profile->gpu;
    const double inputs = model->steps[stretch.first].rate,
                 batches = inputs / gpu_batch_size(&model->settings, stretch);
    double *load = tally->prediction->load;
    const double engine_before = load[RESOURCE_ENGINE];
    double link = 0, kernels = 0, host = inputs * gpu->group_overhead;
    if (!route->from_card || stretch.first > route_first_placed(route))
        link += add_transit(tally, stretch, true);
    for (int i = 0; i < stretch.count; i++) {
        const Step *step = stretch_step(stretch, i);
        const StepCost *cost = &model->steps[stretch.first + i];
        kernels += tally->prediction->step_seconds[stretch.first + i] =
            cost->gpu + batches * cost->gpu_latency;
        /* Holding on to its neighbours doubles a frame's bookkeeping. */
        host += frames_for_each_input(route, &step->out) * gpu->stage_overhead *
                (1 + step->stage->reads_neighbours);
        if (!settings_use(&model->settings, OPT_GRAPH))
            host += batches * cost->launches * gpu->ceilings.launch_queued;
    }
    if (stretch.first + stretch.count < route->count || !route->to_card)
        link += add_transit(tally, stretch, false);
    load[RESOURCE_KERNELS] += kernels;
    add_to_engine(tally, host);
    const double waking = batches * gpu->ceilings.launch_waited;
    if (settings_use(&model->settings, OPT_OVERLAP))
        tally->round_trip = fmax(tally->round_trip,
                                 link + kernels + waking + load[RESOURCE_ENGINE] - engine_before);
    else
        load[RESOURCE_ENGINE] +=
            kernels + waking + (settings_use(&model->settings, OPT_PINNED) ? link : 0);
}

static void add_foreign(Tally *tally, int index)
{
    const StepCost *cost = &tally->model->steps[index];
    tally->prediction->load[RESOURCE_ENGINE] += tally->prediction->step_seconds[index] =
        cost->serial;
    tally->foreign += cost->serial;
    tally->serial_work += cost->cpu;
    const Step *step = &tally->model->route->steps[index];
    const bool is_borrowed = tally->borrowed & ((1U << step->in.planes) - 1);
    if (cost->passes_on || (cost->in_place && !is_borrowed))
        return;
    tally->pageable = ~0U;
    tally->borrowed = 0;
}

/* Nearly the larger; two things that are about as busy as each other get in each other's way. */
static double together(double a, double b)
{
    return pow(pow(a, 4.5) + pow(b, 4.5), 1 / 4.5);
}

static double memory_weight(const CpuProfile *cpu, double held)
{
    return WARM_MEMORY + COLD_MEMORY * pow(held / (held + cpu->cache_bytes), 2);
}

/* What the stages' memory costs weigh beyond WARM_MEMORY while this many bytes are in use. Where
 * even calibration's frames outgrew the cache, its figures already hold some of that. */
static double cold_weight(const CpuProfile *cpu, double held)
{
    const double now = memory_weight(cpu, held),
                 then = memory_weight(cpu, FOOTAGE_FRAMES * LARGE_PIXELS * 1.5);
    return fmax(now / fmax(then, 1) - WARM_MEMORY, 0);
}

static double time_on_workers(const Tally *tally)
{
    const Model *model = tally->model;
    const Profile *profile = model->profile;
    const Scaling workers = profile_scaling(profile, model->settings.threads),
                  all = profile_scaling(profile, profile->cpu.threads);
    const double held =
        tally->held + FOOTAGE_FRAMES * scaled_bytes(tally, format_bytes(&model->route->in));
    const double convoy = CONVOY * model_crowding(model),
                 work = tally->work + cold_weight(&profile->cpu, held) * tally->memory +
                        convoy * tally->stateful_work;
    double *load = tally->prediction->load;
    load[RESOURCE_WORKERS] =
        fmax(fmax(work / workers.computing, (work + tally->serial_work) / all.computing),
             tally->following * (1 + convoy));
    /* The rate counts a write once, so its two bytes are three of the tally's. */
    load[RESOURCE_MEMORY] =
        fmin(tally->traffic * 2 / 3 / profile->cpu.stream_rate, work) / workers.streaming;
    return fmax(load[RESOURCE_WORKERS], load[RESOURCE_MEMORY]);
}

static double time_on_card(const Tally *tally, double workers)
{
    const Model *model = tally->model;
    const double *load = tally->prediction->load;
    const double up = load[RESOURCE_UPLOAD], down = load[RESOURCE_DOWNLOAD];
    const double link =
        up + down > 0 && settings_use(&model->settings, OPT_PINNED)
            ? price_both_ways(&model->profile->gpu.ceilings, up, down, tally->latencies)
            : fmax(up, down);
    /* Only so many batches are under way, however idle each part of their trip is. */
    const double circling =
        tally->round_trip > 0 ? (tally->round_trip + FILLING * workers) / GPU_BATCHES : 0;
    return together(fmax(link, load[RESOURCE_KERNELS]), circling);
}

double model_job_seconds(const Model *model, const Prediction *prediction, double chain_period)
{
    const double frames = model->workload.frames,
                 period = fmax(chain_period, prediction->load[RESOURCE_CORES]);
    return frames > 0 ? prediction->startup + frames * period : period;
}

static void conclude(const Tally *tally, bool uses_gpu)
{
    const Model *model = tally->model;
    const Profile *profile = model->profile;
    const Route *route = model->route;
    Prediction *prediction = tally->prediction;
    double *load = prediction->load;
    const double workers = time_on_workers(tally);
    prediction->chain_period =
        together(workers, fmax(time_on_card(tally, workers), load[RESOURCE_ENGINE])) +
        fmin(tally->foreign, workers) * (STARVING + CROWDED_STARVING * model_crowding(model));
    prediction->chain_period = fmax(prediction->chain_period, profile->cpu.frame_overhead);

    const double codecs = model->scale * (model->workload.decode_cost * format_pixels(&route->in) +
                                          model->workload.encode_cost * format_pixels(&route->out) *
                                              frames_for_each_input(route, &route->out));
    load[RESOURCE_CORES] = codecs > 0 ? (tally->work + tally->serial_work + codecs) /
                                            profile_scaling(profile, profile->cpu.threads).computing
                                      : 0;
    prediction->period = fmax(prediction->chain_period, load[RESOURCE_CORES]);
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (load[i] > load[prediction->bottleneck])
            prediction->bottleneck = (Resource)i;
    const bool starts_anyway = route->from_card || route->to_card;
    prediction->startup = uses_gpu && !starts_anyway ? profile->gpu.startup : 0;
    prediction->seconds = model_job_seconds(model, prediction, prediction->chain_period);
}

void model_predict(const Model *model, const Placement *placement, Prediction *prediction)
{
    const Route *route = model->route;
    *prediction = (Prediction){0};
    Tally tally = {model, prediction, .pageable = model->workload.input_is_pageable ? ~0U : 0,
                   .borrowed = ~0U};
    if (route->from_card && !placement_starts_on_gpu(route, placement))
        add_transit(&tally, (Stretch){route, 0, 0}, false);
    for (Stretch stretch = {route}; stretch.first < route->count; stretch.first += stretch.count) {
        stretch.count = engine_stretch_length(route, placement, &model->settings, stretch.first);
        if (placement->devices[stretch.first] == DEVICE_GPU)
            add_gpu_group(&tally, stretch);
        else if (stretch_step(stretch, 0)->stage)
            add_cpu_group(&tally, stretch);
        else
            add_foreign(&tally, stretch.first);
    }
    if (route->to_card && (!route->count || placement->devices[route->count - 1] != DEVICE_GPU))
        add_transit(&tally, (Stretch){route, route->count, 0}, true);
    conclude(&tally, placement_uses_gpu(route, placement));
}
