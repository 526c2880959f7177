#include "pipeline/plan/calibrate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/plan/probe.h"

/* What the timed loops may take in all; their set-up and CUDA's start come on top. */
static const double BUDGET = 0.8, LONGEST_PROBE = 0.025;
/* A large frame that would take longer than this is priced from a band of it. */
static const double SLOW_FRAME = 0.012;

/* Bound by arithmetic, and by memory. */
#define COMPUTING "cas"
#define STREAMING "eq=contrast=1.1:saturation=1.1"

static int time_chain(Prober *prober, const char *chain, ProbeSize size, Device device, int threads,
                      double *elapsed, double *busy, FlnError *error)
{
    Probe probe;
    double unwanted;
    int status = probe_open(&probe, prober, chain, size, false, error);
    if (status >= 0)
        status = probe_engine(&probe, device, threads, elapsed, busy ? busy : &unwanted, error);
    probe_close(&probe);
    return status;
}

static int measure_scaling(Profile *profile, Prober *prober, FlnError *error)
{
    const int most = (int)profile->cpu.threads;
    double computing_alone = 0, streaming_alone = 0;
    for (int threads = 1, before = 0; before < most;
         before = threads, threads = FFMIN(threads * (most > 32 ? 4 : 2), most)) {
        double computing, streaming;
        TRY(time_chain(prober, COMPUTING, prober->settings.isa ? PROBE_LARGE : PROBE_SMALL,
                       DEVICE_CPU, threads, &computing, NULL, error));
        TRY(time_chain(prober, STREAMING, PROBE_LARGE, DEVICE_CPU, threads, &streaming, NULL,
                       error));
        if (threads == 1) {
            computing_alone = computing;
            streaming_alone = streaming;
        }
        profile->scaling[profile->scaling_count++] =
            (Scaling){threads, fmin(computing_alone / computing, threads),
                      fmin(streaming_alone / streaming, threads)};
    }
    return 0;
}

static int measure_cpu(Profile *profile, Prober *prober, FlnError *error)
{
    CpuProfile *cpu = &profile->cpu;
    host_name(cpu->name, sizeof cpu->name);
    av_strlcpy(profile->name, cpu->name, sizeof profile->name);
    av_strlcpy(cpu->isa, isa_names[prober->settings.isa], sizeof cpu->isa);
    cpu->threads = FFMIN(host_threads(), MAX_THREADS);
    double elapsed, busy, large;
    TRY(time_chain(prober, STREAMING, PROBE_TINY, DEVICE_CPU, 1, &elapsed, &busy, error));
    cpu->frame_overhead = fmax(elapsed - busy, elapsed / 10);

    TRY(time_chain(prober, STREAMING, PROBE_LARGE, DEVICE_CPU, 1, &elapsed, &large, error));
    const double bytes = 2 * 1.5; /* a pixel, read and written */
    cpu->stream_rate = bytes * LARGE_PIXELS / large;

    TRY(time_chain(prober, COMPUTING, PROBE_SMALL, DEVICE_CPU, (int)cpu->threads, &elapsed, &busy,
                   error));
    cpu->handover = fmax(elapsed - busy / cpu->threads, cpu->frame_overhead);
    return measure_scaling(profile, prober, error);
}

static int measure_gpu(GpuProfile *gpu, Prober *prober, double startup, FlnError *error)
{
    double one, five;
    TRY(gpu_measure_ceilings(prober->gpu, &gpu->ceilings, error));
    TRY(time_chain(prober, "cas", PROBE_TINY, DEVICE_GPU, 1, &one, NULL, error));
    TRY(time_chain(prober, "cas,cas,cas,cas,cas", PROBE_TINY, DEVICE_GPU, 1, &five, NULL, error));
    /* Loading kernels, pinning memory and shutting down add about half again. */
    gpu->startup = 1.5 * startup;
    gpu->stage_overhead = fmax(0, five - one) / 4;
    gpu->group_overhead = fmax(one - gpu->stage_overhead, one / 2);
    av_strlcpy(gpu->name, gpu_info(prober->gpu)->name, sizeof gpu->name);
    return 0;
}

static int measure_at(Prober *prober, const char *chain, ProbeSize size, StageCost *cost,
                      FlnError *error)
{
    Probe probe;
    TRY(probe_open(&probe, prober, chain, size, cost->depth > 8, error));
    const Step *step = &probe.route->steps[0];
    const double operations = fmax(stage_operations(step->stage), 1);
    const bool is_large = size == PROBE_LARGE;
    double elapsed, cpu = cost->cpu_cached * operations, gpu = 0, alone = 0;
    int status = is_large && cpu > SLOW_FRAME
                     ? 0
                     : probe_engine(&probe, DEVICE_CPU, 1, &elapsed, &cpu, error);
    if (status >= 0 && prober->gpu)
        status = probe_kernels(&probe, true, &gpu, error);
    if (status >= 0 && prober->gpu && is_large)
        status = probe_kernels(&probe, false, &alone, error);
    cost->intensity = operations / format_pixels(&step->out);
    *(is_large ? &cost->cpu_large : &cost->cpu_small) = cpu / operations;
    *(is_large ? &cost->gpu_large : &cost->gpu_small) = gpu / operations;
    cost->gpu_alone = alone / operations;
    probe_close(&probe);
    return status;
}

static int measure_cached(Prober *prober, const char *chain, StageCost *cost, FlnError *error)
{
    Probe probe;
    double elapsed, busy = 0;
    TRY(probe_open(&probe, prober, chain, PROBE_BAND, cost->depth > 8, error));
    const int status = probe_engine(&probe, DEVICE_CPU, 1, &elapsed, &busy, error);
    cost->cpu_cached =
        fmin(busy / fmax(stage_operations(probe.route->steps[0].stage), 1), cost->cpu_small);
    probe_close(&probe);
    return status;
}

static bool is_wanted(const Profile *profile, const Route *route, const StageClass *class,
                      bool deep)
{
    for (int i = 0; i < profile->stage_count; i++)
        if (!strcmp(profile->stages[i].name, class->name) && (profile->stages[i].depth > 8) == deep)
            return false;
    for (int i = 0; route && i < route->count; i++)
        if (route->steps[i].stage && route->steps[i].stage->class == class &&
            (route->steps[i].in.depth > 8) == deep)
            return true;
    return !route;
}

/* Without a prober it only counts. Returns how many entries the profile lacked. */
static int measure_stages(Profile *profile, const Route *route, Prober *prober, FlnError *error)
{
    static const char *const defaults[] = {"", NULL};
    int count = 0;
    for (int i = 0; stage_classes[i / 2]; i++) {
        const StageClass *class = stage_classes[i / 2];
        if (!is_wanted(profile, route, class, i % 2))
            continue;
        for (const char *const *arguments = class->typical ? class->typical : defaults; *arguments;
             arguments++, count++) {
            if (!prober || profile->stage_count == MAX_STAGE_COSTS)
                continue;
            char chain[256];
            (void)snprintf(chain, sizeof chain, "%s=%s", class->name, *arguments);
            StageCost cost = {.depth = i % 2 ? 10 : 8};
            av_strlcpy(cost.name, class->name, sizeof cost.name);
            TRY(measure_at(prober, chain, PROBE_SMALL, &cost, error));
            TRY(measure_cached(prober, chain, &cost, error));
            TRY(measure_at(prober, chain, PROBE_LARGE, &cost, error));
            profile->stages[profile->stage_count++] = cost;
        }
    }
    return count;
}

int calibrate_foreign(Profile *profile, const Route *route, const Settings *settings,
                      FlnError *error)
{
    int added = 0;
    for (const Step *step = route->steps; step < route->steps + route->count; step++) {
        if ((step->kind != STEP_FOREIGN && step->kind != STEP_CONVERT) ||
            profile_foreign(profile, step, settings->threads))
            continue;
        ForeignCost cost;
        foreign_cost_key(step, settings->threads, cost.key);
        TRY(probe_foreign(step, settings, &cost.elapsed, &cost.processor, error));
        cost.elapsed /= format_pixels(&step->in);
        cost.processor /= format_pixels(&step->in);
        if (profile->foreign_count == MAX_FOREIGN_COSTS)
            memmove(profile->foreign, profile->foreign + 1,
                    (size_t)--profile->foreign_count * sizeof cost);
        profile->foreign[profile->foreign_count++] = cost;
        added = 1;
    }
    return added;
}

static int measure(Profile *profile, const Route *route, Prober *prober, GpuStarter *starter,
                   FlnError *error)
{
    /* CUDA first: its start would disturb whatever was timed beside it. */
    if (starter)
        TRY(starter_get(starter, &prober->gpu, error));
    if (!profile->scaling_count)
        TRY(measure_cpu(profile, prober, error));
    if (starter && !profile->gpu.name[0])
        TRY(measure_gpu(&profile->gpu, prober, starter->seconds, error));
    return measure_stages(profile, route, prober, error);
}

bool calibration_is_needed(Profile *profile, const Route *route)
{
    return !profile->scaling_count || measure_stages(profile, route, NULL, NULL);
}

int calibrate(Profile *profile, const Route *route, const Settings *settings, GpuStarter *starter,
              FlnError *error)
{
    const bool is_needed = calibration_is_needed(profile, route);
    if (is_needed) {
        const int lacking = measure_stages(profile, route, NULL, error);
        const int machine_probes = profile->scaling_count ? 0 : 16;
        Prober prober = {*settings,
                         .seconds = fmin(LONGEST_PROBE, BUDGET / (3 * lacking + machine_probes))};
        prober.settings.without = 0;
        const int status = measure(profile, route, &prober, starter, error);
        prober_close(&prober);
        TRY(status);
    }
    const int added = route ? calibrate_foreign(profile, route, settings, error) : 0;
    return added ? added : is_needed;
}
