/* A plan as a JSON document, with its reasons in sentences. They are NULL if out of memory. */
#pragma once

#include "pipeline/plan/model.h"

/* Only what runs where. `reason` is for the whole. */
json_t *explain_placement(const Route *route, const Placement *placement, const char *reason);
/* With predictions. `given` has the steps that the search was free to place as DEVICE_ANY. */
json_t *explain_plan(const Model *model, const Placement *given, const Placement *placement);

/* Why the planner has nothing to decide, or NULL if it has. */
const char *explain_lack_of_choice(const Route *route, const Placement *given, bool has_gpu);
