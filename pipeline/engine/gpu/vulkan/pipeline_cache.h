/* The driver's compiled kernels, kept in the user's cache folder between runs. */
#pragma once

#include "pipeline/engine/gpu/vulkan/device.h"

/* A file that is missing, damaged or cannot be written costs only time. */
int pipeline_cache_open(GpuDevice *device, FlnError *error);
void pipeline_cache_close(GpuDevice *device);
