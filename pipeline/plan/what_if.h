/* plan --set: asks what a machine would do if one of its figures were another. */
#pragma once

#include "pipeline/plan/profile.h"

/* `setting` is such as "link=4GB/s". */
int what_if_apply(const char *setting, Profile *profile, FlnError *error);
