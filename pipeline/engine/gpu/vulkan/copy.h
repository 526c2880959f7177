/* As GpuBackend's copy() and zero(). */
#pragma once

#include "pipeline/engine/gpu/backend.h"

int vulkan_copy(GpuDevice *device, GpuStream *stream, const GpuCopy *copy, FlnError *error);
int vulkan_zero(GpuDevice *device, GpuStream *stream, void *data, size_t size, FlnError *error);
