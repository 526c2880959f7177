#include "pipeline/route/placement.h"

#include <string.h>

#include <libavutil/avstring.h>

static Device place_of(const Settings *settings, int position)
{
    if (settings_place_is_letters(settings))
        return settings->place[position] == 'g' ? DEVICE_GPU : DEVICE_CPU;
    if (!strcmp(settings->place, "auto"))
        return DEVICE_ANY;
    return settings->place[0] == 'g' ? DEVICE_GPU : DEVICE_CPU;
}

static const char *option_name(const Settings *settings)
{
    return settings->place_option ? settings->place_option : "--place";
}

int placement_check(const ChainSpec *spec, const Settings *settings, bool *demands_gpu,
                    FlnError *error)
{
    const size_t letters = strlen(settings->place);
    if (settings_place_is_letters(settings) && letters != (size_t)spec->count)
        return fail_usage(error, "%s %s has %zu letters, but the chain has %d stages.",
                          option_name(settings), settings->place, letters, spec->count);
    *demands_gpu = false;
    for (int i = 0; i < spec->count; i++) {
        const Device pin = spec->filters[i].pin;
        *demands_gpu |= (pin ? pin : place_of(settings, i)) == DEVICE_GPU;
    }
    return 0;
}

static bool drops_frames(const Step *step)
{
    return av_match_name(step->name, "trim,select") ||
           (!strcmp(step->name, "fps") && av_cmp_q(step->out.frame_rate, step->in.frame_rate) < 0);
}

/* A step that only passes frames on never moves them. Those that come before a download run on the
 * host, so that repeated frames cross once, unless they or a later one drop frames. */
static void follow_frames(const Route *route, Placement *placement)
{
    bool on_gpu = route->from_gpu;
    for (int i = route_first_placed(route); i < route->count; i++) {
        int end = i;
        bool drops = false;
        for (; end < route->count && route->steps[end].passes_frames; end++)
            drops |= drops_frames(&route->steps[end]);
        if (end > i)
            placement->devices[i] = on_gpu && (drops || placement_is_on_gpu(route, placement, end))
                                        ? DEVICE_GPU
                                        : DEVICE_CPU;
        on_gpu = placement->devices[i] == DEVICE_GPU;
    }
}

int placement_given(const Route *route, const Settings *settings, Placement *placement,
                    FlnError *error)
{
    const bool is_letters = settings_place_is_letters(settings);
    Device before = route->from_gpu ? DEVICE_GPU : DEVICE_CPU;
    for (int i = 0; i < route->count; i++) {
        const Step *step = &route->steps[i];
        if (step->passes_frames) {
            placement->devices[i] = DEVICE_CPU;
            continue;
        }
        Device device = step->pin;
        /* An implied stage has no letter, and stays where the frames are. */
        if (!device)
            device = is_letters && step->position == IMPLIED ? before
                                                             : place_of(settings, step->position);
        if (step->kind != STEP_STAGE) {
            if (is_letters && step->position != IMPLIED && device == DEVICE_GPU)
                return fail_usage(error,
                                  "%s %s: %s runs through libavfilter, on the CPU. Make its "
                                  "letter c.",
                                  option_name(settings), settings->place, step->name);
            device = DEVICE_CPU;
        }
        before = placement->devices[i] = device;
    }
    follow_frames(route, placement);
    return 0;
}

void placement_fill(const Route *route, Placement *placement, Device device)
{
    for (int i = 0; i < route->count; i++)
        if (!placement->devices[i])
            placement->devices[i] = device;
    follow_frames(route, placement);
}

void placement_move(const Route *route, Placement *placement, int index, Device device)
{
    const int position = route->steps[index].position;
    placement->devices[index] = device;
    for (int way = -1; way <= 1 && position != IMPLIED; way += 2)
        for (int i = index + way;
             i >= 0 && i < route->count && route->steps[i].position == position; i += way)
            placement->devices[i] = device;
    follow_frames(route, placement);
}

void placement_blame(const ChainSpec *spec, const Settings *settings, FlnError *error)
{
    for (int i = 0; i < spec->count; i++) {
        if (spec->filters[i].pin == DEVICE_GPU && filter_is_nvidias(spec->filters[i].name)) {
            error_prefix(error, "%s", spec->filters[i].name);
            error_append(error, "\nWrite %s@cpu to run this stage on the CPU.",
                         spec->filters[i].name);
            return;
        }
        if (spec->filters[i].pin == DEVICE_GPU) {
            error_prefix(error, "%s@gpu", spec->filters[i].name);
            error_append(error, "\nRemove \"@gpu\" to run this stage on the CPU.");
            return;
        }
    }
    error_prefix(error, "%s %s", option_name(settings), settings->place);
    if (!settings->place_option)
        error_append(error, "\nUse --place cpu to run the chain on the CPU.");
}

bool placement_uses_gpu(const Route *route, const Placement *placement)
{
    for (int i = 0; i < route->count; i++)
        if (placement->devices[i] == DEVICE_GPU)
            return true;
    return route->from_gpu || route->to_gpu;
}

void placement_letters(const Route *route, const Placement *placement, char letters[MAX_STAGES + 1])
{
    for (int i = 0; i < route->count; i++)
        if (route->steps[i].position != IMPLIED && !route->steps[i].is_helper)
            *letters++ = device_name(placement->devices[i])[0];
    *letters = 0;
}
