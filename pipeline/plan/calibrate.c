#include "pipeline/plan/calibrate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/plan/price.h"
#include "pipeline/plan/probe.h"
#include "pipeline/plan/vetting.h"

/* Measuring should be over by then, counted from before the GPU's start. */
static const double MEASURING_SECONDS = 2.5;
/* Seconds of a run. Large frames need longer to settle, and a shared link is disturbed in bursts,
 * which a short run would miss. */
static const double BRIEF = 0.01, SETTLED = 0.02, BURSTS = 0.04;
/* A stage that takes this long over a small frame is not timed on the band as well. */
static const double SLOW_FRAME = 0.02;
/* Nor is one timed on large frames on the GPU, if by its small ones each would take this long. */
static const double SLOW_GPU_FRAME = 0.2;
/* What a stage that may not run on the GPU is said to cost there, against the CPU. */
static const double PROHIBITIVE = 1000;
/* Bytes that STREAMING reads and writes for each pixel. */
static const double STREAMED = 2 * 1.5;

/* Bound by arithmetic, and by memory. The first two change every plane; the third only luma. */
#define COMPUTING "cas"
#define STREAMING "eq=contrast=1.1:saturation=1.1"
#define ONE_PLANE "eq=contrast=1.1"

/* Measures each core's busy time for a frame, which shows how much the cores slow each other. In so
 * short a run, the time between frames would mostly measure how soon they woke. */
static int time_cores(Prober *prober, Scaling *each, FlnError *error)
{
    const int threads = (int)each->threads;
    Pace computing, streaming;
    TRY(probe_engine(prober, (Exercise){COMPUTING, "cpu", PROBE_BAND, threads, BRIEF}, &computing,
                     error));
    TRY(probe_engine(prober, (Exercise){STREAMING, "cpu", PROBE_LARGE, threads, SETTLED},
                     &streaming, error));
    each->computing = 1 / computing.busy;
    each->streaming = 1 / streaming.busy;
    return 0;
}

static int measure_scaling(Profile *profile, Prober *prober, FlnError *error)
{
    const int most = (int)profile->cpu.threads;
    Scaling *first = profile->scaling, *last = first;
    for (last->threads = 1; last->threads < most; last++)
        last[1].threads = fmin(last->threads * (most > 32 ? 4 : 2), most);
    profile->scaling_count = (int)(last - first) + 1;
    /* From the most threads down, since a large cache takes many rounds to fill. */
    Scaling best = {0};
    for (int i = profile->scaling_count; i--;) {
        TRY(time_cores(prober, &first[i], error));
        /* Fewer threads never make each of them slower, so that would be a disturbance. */
        best.computing = first[i].computing = fmax(first[i].computing, best.computing);
        best.streaming = first[i].streaming = fmax(first[i].streaming, best.streaming);
    }
    for (Scaling *each = first; each <= last; each++) {
        each->computing *= each->threads / best.computing;
        each->streaming *= each->threads / best.streaming;
    }
    profile->cpu.stream_rate = STREAMED * LARGE_PIXELS * best.streaming;
    return 0;
}

static int measure_cpu(Profile *profile, Prober *prober, FlnError *error)
{
    CpuProfile *cpu = &profile->cpu;
    host_name(cpu->name, sizeof cpu->name);
    av_strlcpy(profile->name, cpu->name, sizeof profile->name);
    av_strlcpy(cpu->isa, isa_names[prober->settings.isa], sizeof cpu->isa);
    cpu->threads = FFMIN(host_threads(), MAX_THREADS);
    cpu->cache_bytes = (double)host_cache_bytes();
    Pace pace;
    TRY(probe_engine(prober, (Exercise){STREAMING, "cpu", PROBE_TINY, 1, BRIEF}, &pace, error));
    cpu->frame_overhead = fmax(pace.elapsed - pace.busy, pace.elapsed / 10);
    TRY(probe_handover(&cpu->handover, error));
    cpu->handover = fmax(cpu->handover, cpu->frame_overhead);
    TRY(probe_engine(
        prober, (Exercise){STREAMING, "cpu", PROBE_SMALL_LOOP, (int)fmin(cpu->threads, 3), BRIEF},
        &pace, error));
    cpu->cached_rate = STREAMED * SMALL_PIXELS / pace.busy;
    return measure_scaling(profile, prober, error);
}

static int measure_contention(GpuProfile *gpu, Prober *prober, FlnError *error)
{
    Pace pace;
    TRY(probe_engine(prober, (Exercise){ONE_PLANE, "gpu", PROBE_LARGE, 1, BURSTS}, &pace, error));
    const LinkCost up = gpu->ceilings.up[1], down = gpu->ceilings.down[1];
    const double at_best = price_both_ways(&gpu->ceilings, up.latency + LARGE_PIXELS / up.rate,
                                           down.latency + LARGE_PIXELS / down.rate);
    gpu->link_contention = av_clipd(pace.elapsed / at_best - 1, 0, 1);
    return 0;
}

static int measure_cold(CpuProfile *cpu, Prober *prober, FlnError *error)
{
    Pace pace;
    TRY(probe_engine(prober, (Exercise){STREAMING "," STREAMING, "gc", PROBE_LARGE, 1, SETTLED},
                     &pace, error));
    cpu->cold_rate = STREAMED * LARGE_PIXELS / pace.busy;
    return 0;
}

/* Frames this tiny cost only the host's time. The results are differences, which one disturbed run
 * would ruin, so the chains take turns and each keeps its best. */
static int measure_calls(GpuProfile *gpu, Prober *prober, FlnError *error)
{
    enum { LUMA, ONE_STAGE, FIVE_STAGES, CHAINS, TURNS = 3 };
    static const char *const chains[CHAINS] = {
        ONE_PLANE, COMPUTING, COMPUTING "," COMPUTING "," COMPUTING "," COMPUTING "," COMPUTING};
    double best[CHAINS] = {INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < TURNS * CHAINS; i++) {
        Pace pace;
        TRY(probe_engine(prober, (Exercise){chains[i % CHAINS], "gpu", PROBE_TINY, 1, BRIEF / 2},
                         &pace, error));
        best[i % CHAINS] = fmin(best[i % CHAINS], pace.elapsed);
    }
    gpu->copy_overhead = fmax(0, best[ONE_STAGE] - best[LUMA]) / 4;
    gpu->stage_overhead = fmax(0, best[FIVE_STAGES] - best[ONE_STAGE]) / 4;
    gpu->group_overhead =
        fmax(best[LUMA] - 2 * gpu->copy_overhead - gpu->stage_overhead, best[LUMA] / 10);
    return 0;
}

static int measure_gpu(GpuProfile *gpu, Prober *prober, double startup, FlnError *error)
{
    TRY(gpu_measure_ceilings(prober->gpu, &gpu->ceilings, error));
    TRY(measure_calls(gpu, prober, error));
    /* Loading kernels, pinning memory and shutting down add about half again. */
    gpu->startup = 1.5 * startup;
    const GpuInfo *info = gpu_info(prober->gpu);
    (void)snprintf(gpu->name, sizeof gpu->name, "%s%s", info->name,
                   info->api == GPU_API_VULKAN ? " on Vulkan" : "");
    gpu->shares_memory = info->shares_memory;
    return info->shares_memory ? 0 : measure_contention(gpu, prober, error);
}

static int measure_at(const Probe *probe, StageCost *cost, FlnError *error)
{
    const Stage *stage = probe->route->steps[probe->route->count - 1].stage;
    const double operations = stage_operations(stage);
    Gpu *gpu = probe->prober->gpu;
    const int has_gpu = gpu && probe->size != PROBE_BAND
                            ? vet_step(gpu, probe->route, probe->route->count - 1, false, error)
                            : 0;
    TRY(has_gpu);
    switch (probe->size) {
    case PROBE_SMALL:
        TRY(probe_operation(probe, DEVICE_CPU, 1, &cost->cpu_small, error));
        cost->gpu_small = gpu ? PROHIBITIVE * cost->cpu_small : 0;
        return has_gpu ? probe_operation(probe, DEVICE_GPU, SMALL_BATCH, &cost->gpu_small, error)
                       : 0;
    case PROBE_BAND:
        cost->cpu_cached = cost->cpu_small;
        if (cost->cpu_small * operations < SLOW_FRAME)
            TRY(probe_operation(probe, DEVICE_CPU, 1, &cost->cpu_cached, error));
        /* Longer rows never cost more a pixel, unless the band fell out of the cache. */
        cost->cpu_cached = fmin(cost->cpu_cached, cost->cpu_small);
        return 0;
    default:
        cost->intensity = stage_intensity(stage);
        cost->gpu_large = cost->gpu_alone = cost->gpu_small;
        if (!has_gpu || cost->gpu_small * operations > SLOW_GPU_FRAME)
            return 0;
        TRY(probe_operation(probe, DEVICE_GPU, LARGE_BATCH, &cost->gpu_large, error));
        return probe_operation(probe, DEVICE_GPU, 1, &cost->gpu_alone, error);
    }
}

static int measure_stage(StageCost *cost, Prober *prober, const char *arguments, FlnError *error)
{
    for (ProbeSize size = PROBE_SMALL; size <= PROBE_LARGE; size++) {
        Probe probe;
        TRY(probe_open_stage(&probe, prober, cost->name, arguments, size, cost->depth > 8, error));
        const int status = measure_at(&probe, cost, error);
        probe_close(&probe);
        TRY(status);
    }
    return 0;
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

static int measure_class(Profile *profile, Prober *prober, const StageClass *class, bool deep,
                         FlnError *error)
{
    for (const char *const *arguments = stage_typical(class);
         *arguments && profile->stage_count < MAX_STAGE_COSTS; arguments++) {
        StageCost cost = {.depth = deep ? 10 : 8};
        av_strlcpy(cost.name, class->name, sizeof cost.name);
        TRY(measure_stage(&cost, prober, *arguments, error));
        profile->stages[profile->stage_count++] = cost;
    }
    return 0;
}

static int measure_once(Profile *profile, const Route *route, Prober *prober, double startup,
                        FlnError *error)
{
    if (!profile->scaling_count)
        TRY(measure_cpu(profile, prober, error));
    if (prober->gpu && !profile->gpu.name[0]) {
        TRY(measure_gpu(&profile->gpu, prober, startup, error));
        TRY(measure_cold(&profile->cpu, prober, error));
    }
    for (int deep = 0; deep < 2; deep++)
        for (const StageClass *const *class = stage_classes; *class; class ++)
            if (is_wanted(profile, route, *class, deep))
                TRY(measure_class(profile, prober, *class, deep, error));
    return 0;
}

/* A machine's speed wavers for longer than one probe lasts, so several short passes over everything
 * say more than one long one. Returns how many there were. */
static int measure_passes(Profile passes[MAX_PASSES], const Profile *known, const Route *route,
                          Prober *prober, GpuStarter *starter, FlnError *error)
{
    const int64_t start = now_ns();
    /* The GPU first: its start would disturb whatever was timed beside it. */
    if (starter)
        TRY(starter_get(starter, &prober->gpu, error));
    int count = 0;
    for (double latest = 0;
         !count || (count < MAX_PASSES && seconds_since(start) + latest < MEASURING_SECONDS);) {
        const int64_t pass_start = now_ns();
        passes[count] = *known;
        TRY(measure_once(&passes[count++], route, prober, starter ? starter->seconds : 0, error));
        latest = seconds_since(pass_start);
    }
    return count;
}

static int measure(Profile *profile, const Route *route, const Settings *settings,
                   GpuStarter *starter, FlnError *error)
{
    Profile *passes = av_malloc_array(MAX_PASSES, sizeof *passes);
    if (!passes)
        return fail_memory(error);
    Prober prober = {*settings};
    prober.settings.without = 0;
    const int count = measure_passes(passes, profile, route, &prober, starter, error);
    if (count > 0)
        profile_combine(profile, passes, count);
    prober_close(&prober);
    av_free(passes);
    return count;
}

static bool lacks_lavfi(const Profile *profile, const Step *step, const Settings *settings)
{
    return (step->kind == STEP_LAVFI || step->kind == STEP_CONVERT) &&
           !profile_lavfi(profile, step, settings->threads);
}

int calibrate_lavfi(Profile *profile, const Route *route, const Settings *settings, FlnError *error)
{
    int added = 0;
    for (const Step *step = route->steps; step < route->steps + route->count; step++) {
        if (!lacks_lavfi(profile, step, settings))
            continue;
        LavfiCost cost = {0};
        lavfi_cost_key(step, settings->threads, cost.key);
        /* A filter may refuse generated frames and take the real ones. It then counts as free. */
        const int status = probe_lavfi(step, settings, &cost, error);
        if (status == AVERROR(ENOMEM))
            return status;
        if (status < 0)
            continue;
        if (profile->lavfi_count == MAX_LAVFI_COSTS)
            memmove(profile->lavfi, profile->lavfi + 1,
                    (size_t)--profile->lavfi_count * sizeof cost);
        profile->lavfi[profile->lavfi_count++] = cost;
        added = 1;
    }
    return added;
}

bool calibration_is_needed(const Profile *profile, const Route *route)
{
    bool is_needed = !profile->scaling_count;
    for (const StageClass *const *class = stage_classes; *class; class ++)
        is_needed |=
            is_wanted(profile, route, *class, false) || is_wanted(profile, route, *class, true);
    return is_needed;
}

bool calibration_is_complete(const Profile *profile, const Route *route, const Settings *settings)
{
    for (int i = 0; route && i < route->count; i++)
        if (lacks_lavfi(profile, &route->steps[i], settings))
            return false;
    return !calibration_is_needed(profile, route);
}

int calibrate(Profile *profile, const Route *route, const Settings *settings, GpuStarter *starter,
              FlnError *error)
{
    const bool is_needed = calibration_is_needed(profile, route);
    if (is_needed)
        TRY(measure(profile, route, settings, starter, error));
    const int added = route ? calibrate_lavfi(profile, route, settings, error) : 0;
    return added ? added : is_needed;
}
