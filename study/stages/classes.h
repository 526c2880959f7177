/* What the study's stages share among themselves. */
#pragma once

#include "filters/stage.h"

extern const StageClass stencil_stage, reduce_stage, search_stage;

/* Refuses deep pictures, and a number of threads a block that is not a power of two. */
int check_depth_and_block(const Stage *stage, int block, FlnError *error);
