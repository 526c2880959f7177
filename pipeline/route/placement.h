/* What the user has said about where stages run. */
#pragma once

#include <string.h>

#include "pipeline/route/route.h"
#include "pipeline/route/settings.h"

/* Checks --place against the chain, and says whether the GPU was asked for by name. */
int placement_check(const ChainSpec *spec, const Settings *settings, bool *demands_gpu,
                    FlnError *error);
/* Every step that pins, --place or its nature decides. The others are left as DEVICE_ANY.
 * Here and below, steps that only pass frames on follow their neighbours, whatever their letter. */
int placement_given(const Route *route, const Settings *settings, Placement *placement,
                    FlnError *error);
/* Puts the steps that are still open on one device. */
void placement_fill(const Route *route, Placement *placement, Device device);
/* Puts a step on a device, with the others that share its letter. */
void placement_move(const Route *route, Placement *placement, int index, Device device);

bool placement_uses_gpu(const Route *route, const Placement *placement);
/* One c or g for each of the user's stages. */
void placement_letters(const Route *route, const Placement *placement,
                       char letters[MAX_STAGES + 1]);

static inline bool placement_equals(const Placement *a, const Placement *b)
{
    return !memcmp(a, b, sizeof *a);
}

/* The first step that takes its frames from the decoder, wherever they are: a look at the field
 * order does not move them. */
static inline int route_first_placed(const Route *route)
{
    return route->count && !route->from_chain && route->steps[0].kind == STEP_FIELD_ORDER;
}

static inline bool placement_starts_on_gpu(const Route *route, const Placement *placement)
{
    const int first = route_first_placed(route);
    return first < route->count && placement->devices[first] == DEVICE_GPU;
}

/* Whether this step takes its frames on the GPU. The output follows the last step. */
static inline bool placement_is_on_gpu(const Route *route, const Placement *placement, int index)
{
    return index < route->count ? placement->devices[index] == DEVICE_GPU : route->to_gpu;
}

/* Turns the reason that there is no GPU into a message about what asked for one. */
void placement_blame(const ChainSpec *spec, const Settings *settings, FlnError *error);
