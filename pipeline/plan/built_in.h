#pragma once

#include "pipeline/plan/profile.h"

/* Stands in for a machine that has not been measured. It is good enough for a shortlist. */
int profile_built_in(Profile *profile, const Settings *settings, FlnError *error);
