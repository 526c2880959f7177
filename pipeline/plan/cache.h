/* This machine's profile, in the user's cache folder. */
#pragma once

#include <limits.h>

#include "pipeline/plan/calibrate.h"

enum { MACHINE_TEXT = 2048 };

/* All that a measurement depends on; without `settings`, one of the codecs. Returns whether there
 * is a GPU's driver. */
bool cache_describe_machine(char text[MACHINE_TEXT], const Settings *settings);

/* This machine's profile, with what `route` needs (every stage, without one): from the user's cache
 * folder, or measured and then stored there. A cache that is damaged or cannot be written costs
 * only time, and a GPU that cannot be used is left out. */
int profile_of_this_machine(Profile *profile, const Route *route, const Settings *settings,
                            GpuStarter *starter, const Log *log, FlnError *error);
/* The same without measuring. Leaves `profile` alone if the cache lacks one of the route's stages.
 */
void profile_take_from_cache(Profile *profile, const Route *route, const Settings *settings);
/* Where this machine's profile is kept. False if there is no such place. */
bool profile_cache_path(char path[PATH_MAX], const Settings *settings);
