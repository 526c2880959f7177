#pragma once

#include "base/json.h"
#include "pipeline/engine/gpu/gpu.h"

/* Each returns NULL if out of memory. */
json_t *gpu_describe(const GpuInfo *gpu);
/* The processor, and the GPUs that --gpu can choose from with this API. */
json_t *machine_describe(GpuApi api);
