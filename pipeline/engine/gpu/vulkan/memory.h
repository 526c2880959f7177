/* Buffers, and the pointers by which the engine knows them.
 *
 * A GPU's addresses are not the process's, and one number may be valid in both. So memory that the
 * host cannot reach is known by a range of the process's addresses that is reserved for it, and
 * every pointer is translated on its way to a kernel. */
#pragma once

#include "pipeline/engine/gpu/vulkan/device.h"

typedef struct Allocation {
    uint8_t *data;
    size_t size;
    Memory kind;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceAddress address;
} Allocation;

/* For the back end's own use. The host writes it and kernels read it often, if `is_uniform`. Close
 * it even after a failure. */
int allocation_open(GpuDevice *device, Allocation *allocation, Memory kind, size_t size,
                    bool is_uniform, FlnError *error);
void allocation_close(GpuDevice *device, Allocation *allocation);

/* The one of the engine's that holds `data`. For any other pointer, its kind is MEMORY_PAGEABLE. */
Allocation memory_find(GpuDevice *device, const void *data);

/* As in GpuBackend. */
int memory_allocate(GpuDevice *device, Memory kind, size_t size, uint8_t **data, FlnError *error);
void memory_release(GpuDevice *device, Memory kind, uint8_t *data);
int memory_locate(GpuDevice *device, const void *data, FlnError *error);
void *memory_address(GpuDevice *device, const void *data);
