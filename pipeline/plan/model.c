#include "pipeline/plan/model.h"

#include <math.h>

#include "pipeline/cpu/group.h"
#include "pipeline/engine.h"

static const double STRIP_ROWS = 64, USUAL_BATCH = 6;
/* Frames in flight beyond about this many bytes have left every cache before they are reused. */
static const double CACHED_BYTES = 200e6;

/* From 0 for a small frame to 1 for a large one. */
static double largeness(double pixels)
{
    return av_clipd(log(pixels / SMALL_PIXELS) / log((double)LARGE_PIXELS / SMALL_PIXELS), 0, 1);
}

/* A fixed part and one that grows with the work, through the two measured sizes. A smaller frame
 * than either shortens the fixed part too, which is mostly a recursion along its side. */
static double kernel_time(double small, double large, double operations, double pixels)
{
    const double at_small = small * operations / pixels * SMALL_PIXELS,
                 at_large = large * operations / pixels * LARGE_PIXELS;
    if (pixels < SMALL_PIXELS)
        return at_small * pow(pixels / SMALL_PIXELS, at_large > 10 * at_small ? 0.9 : 0.5);
    if (pixels > LARGE_PIXELS)
        return large * operations;
    return at_small +
           (at_large - at_small) * (pixels - SMALL_PIXELS) / (LARGE_PIXELS - SMALL_PIXELS);
}

static int price_stage(const Model *model, const Step *step, StepCost *cost, FlnError *error)
{
    const StageCost *known = profile_stage(model->profile, step);
    if (!known)
        return fail(
            error, AVERROR_INVALIDDATA,
            "the profile has no figures for %s. Save it again with \"framelane devices --save\".",
            step->name);
    const Stage *stage = step->stage;
    const double frames = cost->rate * (stage->doubles_rate ? 2 : 1),
                 pixels = format_pixels(&step->in) * model->scale;
    const double operations = stage_operations(stage) * model->scale;
    const double large = largeness(pixels);
    cost->cpu = frames * operations *
                (known->cpu_small + (known->cpu_cached - known->cpu_small) * sqrt(large));
    cost->cpu_memory = frames * operations * fmax(known->cpu_large - known->cpu_cached, 0) * large;
    cost->gpu = frames * kernel_time(known->gpu_small, known->gpu_large, operations, pixels);
    /* What batches would have hidden: mostly latency, which grows with the picture's side. */
    const double exposed =
        fmax(0, known->gpu_alone - known->gpu_large) * operations / pixels * LARGE_PIXELS;
    cost->gpu_alone = cost->gpu + frames * exposed * sqrt(pixels / LARGE_PIXELS);
    for (int plane = 0; plane < stage->out.planes; plane++)
        cost->written += stage_writes(stage, plane)
                             ? frames * model->scale * (double)plane_bytes(&stage->out, plane)
                             : 0;
    LaunchList *list = av_mallocz(sizeof *list);
    if (!list)
        return fail_memory(error);
    stage->class->describe_launches(stage, list);
    cost->launches = list->count;
    av_free(list);
    return 0;
}

int model_open(Model *model, const Profile *profile, const Route *route, const Settings *settings,
               const Workload *workload, double scale, FlnError *error)
{
    *model = (Model){profile, route, *settings, *workload, scale};
    for (int i = 0; i < route->count; i++) {
        const Step *step = &route->steps[i];
        StepCost *cost = &model->steps[i];
        const bool has_rates = step->in.frame_rate.num && route->in.frame_rate.num;
        cost->rate = has_rates ? av_q2d(step->in.frame_rate) / av_q2d(route->in.frame_rate) : 1;
        const ForeignCost *foreign =
            step->stage ? NULL : profile_foreign(profile, step, settings->threads);
        if (step->stage)
            TRY(price_stage(model, step, cost, error));
        if (foreign) {
            cost->serial = foreign->elapsed * format_pixels(&step->in) * scale * cost->rate;
            cost->cpu = foreign->processor * format_pixels(&step->in) * scale * cost->rate;
        }
    }
    return 0;
}

static Scaling scaling_at(const Profile *profile, double threads)
{
    const Scaling *above = profile->scaling, *last = above + profile->scaling_count - 1;
    while (above < last && above->threads < threads)
        above++;
    if (above == profile->scaling || above->threads <= threads)
        return *above;
    const Scaling *below = above - 1;
    const double share = (threads - below->threads) / (above->threads - below->threads);
    return (Scaling){threads, below->computing + share * (above->computing - below->computing),
                     below->streaming + share * (above->streaming - below->streaming)};
}

/* One placement's sums, before they are turned into times. */
typedef struct Tally {
    const Model *model;
    Prediction *prediction;
    double work, serial_work; /* seconds of one core: on the workers, and off them */
    double traffic;           /* bytes to and from memory */
    double in_flight;         /* bytes that CPU groups have written and not yet reused */
    double handovers;         /* what waking the workers adds to a frame */
    double following;         /* the least time between frames of a stage with state */
    bool is_pinned;           /* the frames at this point of the chain */
} Tally;

/* The share of a stage's memory traffic that its neighbours in a group do not keep in the cache. A
 * write costs about twice a read, since the line is fetched first. */
static double exposure(Stretch stretch, int index)
{
    const Stage *stage = stretch_step(stretch, index)->stage;
    double all = (double)stage->state_size / 2, exposed = all;
    for (int plane = 0; plane < stage->in.planes; plane++) {
        bool is_first = true, is_last = true;
        for (int i = 0; i < stretch.count; i++)
            if (i != index && stage_writes(stretch_step(stretch, i)->stage, plane))
                *(i < index ? &is_first : &is_last) = false;
        const double read = stage->rows[plane] ? (double)plane_bytes(&stage->in, plane) *
                                                     (1 + stage->reads_neighbours)
                                               : 0;
        const double written =
            stage_writes(stage, plane) ? 2 * (double)plane_bytes(&stage->out, plane) : 0;
        all += read + written;
        exposed += is_first * read + is_last * written;
    }
    return all > 0 ? exposed / all : 0;
}

static void add_cpu_group(Tally *tally, Stretch stretch)
{
    const Model *model = tally->model;
    const CpuProfile *cpu = &model->profile->cpu;
    const StepCost *costs = &model->steps[stretch.first];
    const double large = largeness(format_pixels(stretch_in(stretch)) * model->scale);
    double work = 0, written = 0;
    for (int i = 0; i < stretch.count; i++) {
        work += tally->prediction->step_seconds[stretch.first + i] =
            costs[i].cpu + costs[i].cpu_memory * exposure(stretch, i);
        const Stage *stage = stretch_step(stretch, i)->stage;
        tally->traffic +=
            large *
            (stage->state_size ? 2 * model->scale * (double)stage->state_size * costs[i].rate : 0);
        written = fmax(written, costs[i].written);
        /* A frame can follow the one before it no closer than a strip, however many threads there
         * are. */
        if (stage->state_size)
            tally->following =
                fmax(tally->following,
                     costs[i].cpu * fmin(1, STRIP_ROWS / (stage->in.height * sqrt(model->scale))));
    }
    tally->traffic += large * (written + costs[stretch.count - 1].written);
    const bool is_inline = work < costs->rate * CPU_HANDOVER_NS / 1e9;
    tally->prediction->load[RESOURCE_ENGINE] +=
        costs->rate * (is_inline ? cpu->frame_overhead : cpu->handover) + (is_inline ? work : 0);
    *(is_inline ? &tally->serial_work : &tally->work) += work;
    tally->handovers += is_inline ? 0 : costs->rate * cpu->handover;
    tally->in_flight += written / costs->rate * cpu_group_depth(model->settings.threads);
    tally->serial_work += costs->rate * (is_inline ? cpu->frame_overhead : cpu->handover);
    tally->is_pinned |= written > 0;
}

static void add_transit(Tally *tally, Stretch stretch, bool is_upload, double frames)
{
    const Model *model = tally->model;
    const Ceilings *ceilings = &model->profile->gpu.ceilings;
    const VideoFormat *format = is_upload ? stretch_in(stretch) : stretch_out(stretch);
    const bool pinned = settings_use(&model->settings, OPT_PINNED);
    const LinkCost link = (is_upload ? ceilings->up : ceilings->down)[pinned];
    Prediction *prediction = tally->prediction;
    Transit *transit = &prediction->transits[prediction->transit_count++];
    *transit = (Transit){stretch.first + (is_upload ? 0 : stretch.count), is_upload};
    for (int plane = 0; plane < format->planes; plane++) {
        if (settings_use(&model->settings, OPT_RESIDENT) && !gpu_plane_crosses(stretch, plane))
            continue;
        const double bytes = model->scale * (double)plane_bytes(format, plane);
        transit->bytes += frames * bytes;
        transit->seconds += frames * (link.latency + bytes / link.rate);
    }
    prediction->load[is_upload ? RESOURCE_UPLOAD : RESOURCE_DOWNLOAD] += transit->seconds;
    /* The host does a pageable copy itself, and must first move a stray frame into pinned memory.
     */
    const double on_host = !pinned ? transit->seconds
                           : is_upload && !tally->is_pinned
                               ? 2 * transit->bytes / model->profile->cpu.stream_rate
                               : 0;
    prediction->load[RESOURCE_ENGINE] += on_host;
    tally->serial_work += on_host;
}

static void add_gpu_group(Tally *tally, Stretch stretch)
{
    const Model *model = tally->model;
    const GpuProfile *gpu = &model->profile->gpu;
    const StepCost *costs = &model->steps[stretch.first];
    Prediction *prediction = tally->prediction;
    const bool overlaps = settings_use(&model->settings, OPT_OVERLAP),
               pinned = settings_use(&model->settings, OPT_PINNED);
    const double batch = gpu_batch_size(&model->settings, stretch);
    const int transits = prediction->transit_count;
    double kernels = 0, host = costs->rate * gpu->group_overhead, frames = costs->rate;
    if (!model->route->from_card ||
        stretch.first > (model->route->steps[0].kind == STEP_FIELD_ORDER))
        add_transit(tally, stretch, true, frames);
    for (int i = 0; i < stretch.count; i++) {
        frames *= stretch_step(stretch, i)->stage->doubles_rate ? 2 : 1;
        kernels += prediction->step_seconds[stretch.first + i] =
            costs[i].gpu + (costs[i].gpu_alone - costs[i].gpu) *
                               fmax(0, 1 / batch - 1 / USUAL_BATCH) / (1 - 1 / USUAL_BATCH);
        host += frames * gpu->stage_overhead;
        if (!settings_use(&model->settings, OPT_GRAPH))
            host += costs->rate * costs[i].launches * gpu->ceilings.launch_queued / batch;
    }
    if (stretch.first + stretch.count < model->route->count || !model->route->to_card)
        add_transit(tally, stretch, false, frames);
    tally->is_pinned = true;
    tally->serial_work += host;
    prediction->load[RESOURCE_KERNELS] += kernels;
    prediction->load[RESOURCE_ENGINE] += host;
    if (overlaps)
        return;
    prediction->load[RESOURCE_ENGINE] += kernels + costs->rate * gpu->ceilings.launch_waited;
    for (int i = transits; pinned && i < prediction->transit_count; i++)
        prediction->load[RESOURCE_ENGINE] += prediction->transits[i].seconds;
}

/* Nearly the larger; two things that are about as busy as each other get in each other's way. */
static double together(double a, double b)
{
    return pow(pow(a, 6) + pow(b, 6), 1.0 / 6);
}

static void conclude(const Tally *tally, bool uses_gpu)
{
    const Model *model = tally->model;
    const Profile *profile = model->profile;
    const Route *route = model->route;
    Prediction *prediction = tally->prediction;
    double *load = prediction->load;
    const Scaling workers = scaling_at(profile, model->settings.threads),
                  all = scaling_at(profile, profile->cpu.threads);
    load[RESOURCE_WORKERS] =
        fmax(tally->work / workers.computing, (tally->work + tally->serial_work) / all.computing);
    load[RESOURCE_WORKERS] = fmax(load[RESOURCE_WORKERS], tally->following);
    load[RESOURCE_WORKERS] = hypot(load[RESOURCE_WORKERS], 2 * tally->handovers);
    /* The card's batches keep the host's frames out of use for about as long again. */
    const double coldness = uses_gpu ? av_clipd(2 * tally->in_flight / CACHED_BYTES, 1, 2.5) : 1;
    load[RESOURCE_MEMORY] =
        fmin(tally->traffic / profile->cpu.stream_rate, tally->work) * coldness / workers.streaming;
    double link = fmax(load[RESOURCE_UPLOAD], load[RESOURCE_DOWNLOAD]);
    if (uses_gpu && settings_use(&model->settings, OPT_PINNED)) {
        /* While both directions are busy, they share what the link can do both ways at once. */
        const Ceilings *ceilings = &profile->gpu.ceilings;
        const double slowing =
            (ceilings->up[1].rate + ceilings->down[1].rate) / ceilings->both_ways_rate;
        link += fmin(load[RESOURCE_UPLOAD], load[RESOURCE_DOWNLOAD]) * av_clipd(slowing - 1, 0, 1);
    }
    const double host = fmax(load[RESOURCE_WORKERS], load[RESOURCE_MEMORY]),
                 card = together(link, load[RESOURCE_KERNELS]);
    const bool card_is_apart =
        settings_use(&model->settings, OPT_OVERLAP) && settings_use(&model->settings, OPT_PINNED);
    prediction->chain_period = together(host, card_is_apart ? together(card, load[RESOURCE_ENGINE])
                                                            : fmax(card, load[RESOURCE_ENGINE]));
    prediction->chain_period = fmax(prediction->chain_period, profile->cpu.frame_overhead);

    const double outputs = route->in.frame_rate.num && route->out.frame_rate.num
                               ? av_q2d(route->out.frame_rate) / av_q2d(route->in.frame_rate)
                               : 1;
    const double codecs =
        model->scale * (model->workload.decode_cost * format_pixels(&route->in) +
                        model->workload.encode_cost * format_pixels(&route->out) * outputs);
    load[RESOURCE_CORES] =
        codecs > 0 ? (tally->work + tally->serial_work + codecs) / all.computing : 0;
    prediction->period = fmax(prediction->chain_period, load[RESOURCE_CORES]);
    for (int i = 0; i < RESOURCE_COUNT; i++)
        if (load[i] > load[prediction->bottleneck])
            prediction->bottleneck = (Resource)i;
    const bool starts_anyway = route->from_card || route->to_card;
    prediction->startup = uses_gpu && !starts_anyway ? profile->gpu.startup : 0;
    const double frames = model->workload.frames;
    prediction->seconds =
        frames > 0 ? prediction->startup + frames * prediction->period : prediction->period;
}

void model_predict(const Model *model, const Placement *placement, Prediction *prediction)
{
    const Route *route = model->route;
    *prediction = (Prediction){0};
    Tally tally = {model, prediction, .is_pinned = !model->workload.input_is_pageable};
    if (route->from_card &&
        (!route->count ||
         placement->devices[route->steps[0].kind == STEP_FIELD_ORDER] != DEVICE_GPU))
        add_transit(&tally, (Stretch){route, 0, 0}, false, 1);
    for (Stretch stretch = {route}; stretch.first < route->count; stretch.first += stretch.count) {
        stretch.count = engine_stretch_length(route, placement, &model->settings, stretch.first);
        const Step *step = stretch_step(stretch, 0);
        const StepCost *cost = &model->steps[stretch.first];
        if (placement->devices[stretch.first] == DEVICE_GPU) {
            add_gpu_group(&tally, stretch);
        } else if (step->stage) {
            add_cpu_group(&tally, stretch);
        } else {
            prediction->load[RESOURCE_ENGINE] += prediction->step_seconds[stretch.first] =
                cost->serial;
            tally.serial_work += cost->cpu;
            tally.is_pinned &= step->kind == STEP_FIELD_ORDER;
        }
    }
    if (route->to_card && (!route->count || placement->devices[route->count - 1] != DEVICE_GPU))
        add_transit(&tally, (Stretch){route, route->count, 0}, true, 1);
    conclude(&tally, placement_uses_gpu(route, placement));
}
