/* Stages that only the study uses: `stencil` and `reduce`. Each does a product stage's work in
 * several textbook ways, so that the ways can be timed against each other. 8-bit only. */
#pragma once

#include "filters/stage.h"

/* For RouteRequest.extra_classes; ends with NULL. */
extern const StageClass *const study_stage_classes[];
