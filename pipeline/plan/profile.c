#include "pipeline/plan/profile.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/adler32.h>

void profile_set_threads(Profile *profile, int threads)
{
    profile->cpu.threads = threads;
    const Scaling last = profile->scaling[profile->scaling_count - 1];
    if (threads <= last.threads)
        return;
    profile->scaling_count += profile->scaling_count < MAX_SCALING;
    profile->scaling[profile->scaling_count - 1] =
        (Scaling){threads, last.computing * threads / last.threads, last.streaming};
}

Scaling profile_scaling(const Profile *profile, double threads)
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

double stage_intensity(const Stage *stage)
{
    double samples = 0;
    for (int plane = 0; plane < stage->out.planes; plane++)
        if (stage->rows[plane])
            samples += (double)plane_width(&stage->out, plane) * plane_height(&stage->out, plane);
    return samples > 0 ? stage_operations(stage) / samples : 1;
}

/* A sample's time grows in a straight line with its operations. */
static StageCost cost_between(const StageCost *low, const StageCost *high, double intensity)
{
    const double share = (intensity - low->intensity) / (high->intensity - low->intensity),
                 of_low = (1 - share) * low->intensity / intensity,
                 of_high = share * high->intensity / intensity;
    StageCost cost = *low;
    cost.intensity = intensity;
    cost.cpu_small = of_low * low->cpu_small + of_high * high->cpu_small;
    cost.cpu_cached = of_low * low->cpu_cached + of_high * high->cpu_cached;
    cost.gpu_small = of_low * low->gpu_small + of_high * high->gpu_small;
    cost.gpu_large = of_low * low->gpu_large + of_high * high->gpu_large;
    cost.gpu_alone = of_low * low->gpu_alone + of_high * high->gpu_alone;
    return cost;
}

/* With `any_depth`, entries for the other depth stand in. */
static bool find_cost(const Profile *profile, const Stage *stage, const char *name, bool any_depth,
                      StageCost *found)
{
    const double intensity = stage_intensity(stage);
    const StageCost *low = NULL, *high = NULL;
    for (const StageCost *cost = profile->stages; cost < profile->stages + profile->stage_count;
         cost++) {
        if (strcmp(cost->name, name) != 0 ||
            (!any_depth && (cost->depth > 8) != (stage->in.depth > 8)))
            continue;
        if (cost->intensity <= intensity && (!low || cost->intensity > low->intensity))
            low = cost;
        if (cost->intensity > intensity && (!high || cost->intensity < high->intensity))
            high = cost;
    }
    if (low && high)
        *found = cost_between(low, high, intensity);
    else if (low || high)
        *found = low ? *low : *high;
    return low || high;
}

bool profile_stage(const Profile *profile, const Stage *stage, StageCost *cost)
{
    const char *const names[] = {stage->class->name, stage->class->priced_like, profile->stand_in};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (names[i] && (find_cost(profile, stage, names[i], false, cost) ||
                         find_cost(profile, stage, names[i], true, cost)))
            return true;
    return false;
}

void lavfi_cost_key(const Step *step, int threads, char key[KEY_SIZE])
{
    char facts[128];
    const int length = snprintf(
        facts, sizeof facts, "%s %s %d %d", av_get_pix_fmt_name(step->in.pix_fmt),
        av_get_pix_fmt_name(step->out.pix_fmt), (int)(2 * log2(format_pixels(&step->in))), threads);
    AVAdler sum = av_adler32_update(1, (const uint8_t *)step->arguments, strlen(step->arguments));
    sum = av_adler32_update(sum, (const uint8_t *)facts, (size_t)length);
    (void)snprintf(key, KEY_SIZE, "%.20s %08x", step->name, sum);
}

const LavfiCost *profile_lavfi(const Profile *profile, const Step *step, int threads)
{
    char key[KEY_SIZE];
    lavfi_cost_key(step, threads, key);
    for (int i = 0; i < profile->lavfi_count; i++)
        if (!strcmp(profile->lavfi[i].key, key))
            return &profile->lavfi[i];
    return NULL;
}
