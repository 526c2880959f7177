#include "pipeline/plan/what_if.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"

typedef struct Unit {
    const char *name;
    double size;
} Unit;

static const Unit rates[] = {{"GB/s", 1e9},     {"MB/s", 1e6},     {"TB/s", 1e12},
                             {"Gb/s", 1e9 / 8}, {"Mb/s", 1e6 / 8}, {0}},
                  times[] = {{"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}, {"ms", 1e-3}, {"s", 1}, {0}},
                  factors[] = {{"x", 1}, {0}}, counts[] = {{"", 1}, {0}};

static void set_link(Profile *profile, double rate)
{
    Ceilings *link = &profile->gpu.ceilings;
    link->both_ways_rate *= 2 * rate / (link->up[1].rate + link->down[1].rate);
    link->up[1].rate = link->down[1].rate = rate;
    link->up[0].rate = fmin(link->up[0].rate, rate);
    link->down[0].rate = fmin(link->down[0].rate, rate);
    profile->gpu.link_contention = 0;
}

static void set_latency(Profile *profile, double seconds)
{
    Ceilings *link = &profile->gpu.ceilings;
    link->up[0].latency = link->up[1].latency = seconds;
    link->down[0].latency = link->down[1].latency = seconds;
}

static void set_launch(Profile *profile, double seconds)
{
    Ceilings *ceilings = &profile->gpu.ceilings;
    ceilings->launch_waited = seconds + fmax(ceilings->launch_waited - ceilings->launch_queued, 0);
    ceilings->launch_queued = seconds;
}

static void set_copy(Profile *profile, double seconds)
{
    profile->gpu.copy_overhead = seconds;
}

static void set_startup(Profile *profile, double seconds)
{
    profile->gpu.startup = seconds;
}

static void speed_gpu_up(Profile *profile, double factor)
{
    profile->gpu.ceilings.memory_rate *= factor;
    profile->gpu.ceilings.operation_rate *= factor;
    for (StageCost *cost = profile->stages; cost < profile->stages + profile->stage_count; cost++) {
        cost->gpu_small /= factor;
        cost->gpu_large /= factor;
        cost->gpu_alone /= factor;
    }
}

static void speed_cpu_up(Profile *profile, double factor)
{
    profile->codec_speedup = factor - 1;
    for (StageCost *cost = profile->stages; cost < profile->stages + profile->stage_count; cost++) {
        cost->cpu_small /= factor;
        cost->cpu_cached /= factor;
    }
    for (LavfiCost *cost = profile->lavfi; cost < profile->lavfi + profile->lavfi_count; cost++) {
        cost->elapsed /= factor;
        cost->processor /= factor;
    }
}

static void set_cores(Profile *profile, double cores)
{
    profile_set_threads(profile, (int)av_clipd(cores, 1, MAX_THREADS));
}

static const struct Figure {
    const char *name, *example;
    const Unit *units;
    void (*set)(Profile *profile, double value);
    bool needs_gpu;
} figures[] = {
    {"link", "4GB/s", rates, set_link, true},    {"latency", "10us", times, set_latency, true},
    {"launch", "50us", times, set_launch, true}, {"copy", "20us", times, set_copy, true},
    {"startup", "2s", times, set_startup, true}, {"gpu", "0.25x", factors, speed_gpu_up, true},
    {"cpu", "2x", factors, speed_cpu_up},        {"cores", "8", counts, set_cores},
};

/* 0 if it is not a positive number with one of the units. */
static double parse_quantity(const char *text, const Unit *unit)
{
    char *end;
    const NumericLocale locale = numeric_locale_enter();
    const double number = strtod(text, &end);
    numeric_locale_leave(locale);
    while (unit->name && strcmp(end, unit->name) != 0)
        unit++;
    return number > 1e-9 && number < 1e9 ? number * unit->size : 0;
}

int what_if_apply(const char *setting, Profile *profile, FlnError *error)
{
    char name[32];
    const char *names[COUNT_OF(figures) + 1] = {0}, *equals = strchr(setting, '=');
    av_strlcpy(name, setting, FFMIN(sizeof name, strcspn(setting, "=") + 1));
    for (int i = 0; i < COUNT_OF(figures); i++)
        names[i] = figures[i].name;
    const int index = parse_choice("--set", name, names, error);
    TRY(index);
    const struct Figure *figure = &figures[index];
    const double value = equals ? parse_quantity(equals + 1, figure->units) : 0;
    if (value <= 0 || (figure->units == counts && value != floor(value)))
        return fail_usage(error, "--set takes a positive value such as %s=%s, not \"%s\".", name,
                          figure->example, setting);
    if (figure->needs_gpu && !profile->gpu.name[0])
        return fail_usage(error,
                          "--set %s changes nothing on a machine without a GPU. Give one that has "
                          "a GPU with --machine.",
                          name);
    figure->set(profile, value);
    return 0;
}
