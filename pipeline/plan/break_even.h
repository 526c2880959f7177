/* Where the planner's answer flips between the CPU alone and the GPU. */
#pragma once

#include "pipeline/plan/model.h"

/* By frame size and by the clip's length. NULL if out of memory. */
json_t *break_even_points(const Model *model, const Placement *given);
