/* devices --check: every stage on one GPU, against the CPU. */
#pragma once

#include "pipeline/engine/gpu/gpu.h"

/* Gives an array with a row for each stage and depth, which the caller releases even after a
 * failure. */
int device_check(Gpu *gpu, const Settings *settings, json_t **rows, FlnError *error);
