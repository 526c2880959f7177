/* What the user has said about where stages run. */
#pragma once

#include "pipeline/route.h"
#include "pipeline/settings.h"

/* Checks --place against the chain, and says whether the GPU was asked for by name. */
int placement_check(const ChainSpec *spec, const Settings *settings, bool *demands_gpu,
                    FlnError *error);
/* Every step that pins, --place or its nature decides. The others are left as DEVICE_ANY. */
int placement_given(const Route *route, const Settings *settings, Placement *placement,
                    FlnError *error);
/* Puts the steps that are still open on one device. */
void placement_fill(const Route *route, Placement *placement, Device device);
/* Turns the reason that there is no card into a message about what asked for one. */
void placement_blame(const ChainSpec *spec, const Settings *settings, FlnError *error);
