#pragma once

#include "pipeline/engine/gpu/backend.h"

extern const GpuBackend vulkan_backend;
