/* Stages that only the study uses. `stencil` and `reduce` each do a product stage's work in several
 * textbook ways, at 8 bits. `search` is the product's motion search by itself. */
#pragma once

#include "filters/stage.h"

/* For RouteRequest.extra_classes; ends with NULL. */
extern const StageClass *const study_stage_classes[];
