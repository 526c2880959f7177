/* Pipelines: a shader, fitted to a block's shape and to the device's sub-groups. */
#pragma once

#include "pipeline/engine/gpu/vulkan/device.h"
#include "pipeline/engine/gpu/vulkan/shaders.h"

struct GpuKernel {
    const Shader *shader;
    ShaderShape shape;
    VkPipeline pipeline;
    GpuKernel *next;
};

/* Close them even after a failure. */
int kernels_open(GpuDevice *device, FlnError *error);
void kernels_close(GpuDevice *device);
/* As GpuBackend's find_kernel(). */
int kernel_find(GpuDevice *device, const Launch *launch, GpuKernel **kernel, FlnError *error);

/* How many workgroups a launch has along one axis. */
static inline uint32_t workgroup_count(const ShaderShape *shape, const Launch *launch, int axis)
{
    return (uint32_t)fln_max(launch->grid[axis], 1) * (shape->block[axis] / shape->workgroup[axis]);
}
