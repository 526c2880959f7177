/* A plan as a JSON document, with its reasons in sentences. Each returns NULL if out of memory. */
#pragma once

#include "pipeline/plan/model.h"

/* Only what runs where. `reason` is for the whole. */
json_t *explain_placement(const Route *route, const Placement *placement, const char *reason);
/* With predictions. `given` has the steps that the search was free to place as DEVICE_ANY. */
json_t *explain_plan(const Model *model, const Placement *given, const Placement *placement);
/* The frame sizes and the clip length at which the choice between CPU alone and GPU flips. */
json_t *explain_break_even(const Model *model, const Placement *given);
