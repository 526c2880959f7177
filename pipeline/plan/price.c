#include "pipeline/plan/price.h"

#include <math.h>

/* Each row has a fixed cost, which weighs more in a narrow picture. */
static double operation_on_cpu(const StageCost *known, double width)
{
    const double narrowness =
        (1 / width - 1.0 / LARGE_WIDTH) / (1.0 / SMALL_WIDTH - 1.0 / LARGE_WIDTH);
    return known->cpu_cached + fmax(known->cpu_small - known->cpu_cached, 0) * fmax(narrowness, 0);
}

/* A batch takes a latency, and a time for each pixel. A large frame alone and in a batch tells the
 * two apart. The latency is mostly a recursion along the picture, so it follows its side. */
static void price_kernels(StepCost *cost, const StageCost *known, double operations, double pixels,
                          double frames)
{
    const double each =
        fmax(0, (LARGE_BATCH * known->gpu_large - known->gpu_alone) / (LARGE_BATCH - 1));
    const double large = LARGE_BATCH * LARGE_PIXELS * fmax(known->gpu_large - each, 0),
                 small = SMALL_BATCH * SMALL_PIXELS * fmax(known->gpu_small - each, 0);
    const double along =
        (sqrt(pixels) - sqrt(SMALL_PIXELS)) / (sqrt(LARGE_PIXELS) - sqrt(SMALL_PIXELS));
    const double latency = along < 0 ? small * pow(pixels / SMALL_PIXELS, 0.25)
                                     : fmax(small + (large - small) * along, fmin(small, large));
    cost->gpu = frames * operations * each;
    cost->gpu_latency = operations / pixels * latency;
}

static int count_launches(const Stage *stage, FlnError *error)
{
    LaunchList *list = av_mallocz(sizeof *list);
    if (!list)
        return fail_memory(error);
    stage->class->describe_launches(stage, list);
    const int count = list->count;
    av_free(list);
    return count;
}

/* At the least: each plane that it works on, read and written once. */
static double bytes_moved(const Stage *stage)
{
    size_t bytes = 0;
    for (int plane = 0; plane < stage->out.planes; plane++)
        bytes +=
            stage->rows[plane] ? plane_bytes(&stage->out, plane) * (2U - stage->only_looks) : 0;
    return (double)bytes;
}

static int price_stage(StepCost *cost, const Profile *profile, const Stage *stage, double frames,
                       double scale, FlnError *error)
{
    StageCost known;
    if (!profile_stage(profile, stage, &known))
        return fail(error, AVERROR_INVALIDDATA,
                    "the profile has no figures for %s. Save it again on its machine, with this "
                    "version's \"framelane devices --save FILE\".",
                    stage->class->name);
    const double operations = stage_operations(stage) * scale;
    cost->cpu = frames * operations * operation_on_cpu(&known, stage->in.width * sqrt(scale));
    price_kernels(cost, &known, operations, format_pixels(&stage->in) * scale, frames);
    /* Whatever was measured, no kernel beats the GPU's own ceilings. */
    const Ceilings *ceilings = &profile->gpu.ceilings;
    if (profile->gpu.name[0])
        cost->gpu =
            fmax(cost->gpu, frames * fmax(operations / ceilings->operation_rate,
                                          scale * bytes_moved(stage) / ceilings->memory_rate));
    return cost->launches = count_launches(stage, error);
}

int price_step(StepCost *cost, const Profile *profile, const Route *route, int index, int threads,
               double scale, FlnError *error)
{
    const Step *step = &route->steps[index];
    *cost = (StepCost){frames_for_each_input(route, &step->in)};
    /* What restore and ivtc give out depends on the footage, as their nominal rate does. */
    if (step->stage)
        return price_stage(cost, profile, step->stage,
                           step->is_helper || step->stage->reach.follows_cadence
                               ? frames_for_each_input(route, &step->out)
                               : cost->rate * step->stage->reach.outputs,
                           scale, error);
    const LavfiCost *lavfi = profile_lavfi(profile, step, threads);
    const double pixels = cost->rate * format_pixels(&step->in) * scale;
    cost->serial = lavfi ? lavfi->elapsed * pixels : 0;
    cost->cpu = lavfi ? lavfi->processor * pixels : 0;
    cost->passes_on =
        step->passes_frames || (lavfi ? lavfi->passes_on > 0 : step->kind == STEP_FIELD_ORDER);
    cost->in_place = lavfi && lavfi->in_place > 0;
    cost->pads = lavfi && lavfi->pads > 0;
    return 0;
}

/* The directions share what the link can do both ways at once. */
double price_both_ways(const Ceilings *ceilings, double up, double down)
{
    const double slowing =
        (ceilings->up[1].rate + ceilings->down[1].rate) / ceilings->both_ways_rate - 1;
    return fmax(up, down) + fmin(up, down) * fmax(slowing, 0);
}
