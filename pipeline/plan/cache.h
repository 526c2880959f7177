#pragma once

#include "pipeline/plan/calibrate.h"
#include "pipeline/plan/survey.h"

/* From the user's cache folder, or measured and then stored there. A cache that is damaged or
 * cannot be written costs only time, and a card that cannot be used is left out. */
int profile_of_this_machine(Profile *profile, const Survey *survey, FlnError *error);
/* The same without measuring. Fails if the cache lacks one of the route's stages. */
int profile_from_cache(Profile *profile, const Route *route, const Settings *settings);
