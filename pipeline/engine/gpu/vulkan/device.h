/* An open device, which all the parts of the back end share. */
#pragma once

#include <pthread.h>

#include "pipeline/engine/gpu/vulkan/adapter.h"

typedef struct Queue {
    VkQueue handle;
    uint32_t family;
    uint32_t clock_bits; /* of its timestamps */
} Queue;

struct GpuDevice {
    Vulkan vulkan;
    Adapter adapter;
    VkDevice handle;
    Queue queues[STREAM_KINDS]; /* all the same, where no other engine copies */
    pthread_mutex_t queue_lock;

    pthread_mutex_t memory_lock;
    struct Allocation *allocations; /* in the order of their pointers */
    int allocation_count;

    pthread_mutex_t kernel_lock;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout pipeline_layout;
    VkPipelineCache pipeline_cache;
    size_t cached_bytes; /* that it began with */
    GpuKernel *kernels;

    pthread_mutex_t stream_lock;
    GpuStream *streams; /* open or not: an event may outlive its stream's use */
};

/* Calls Vulkan on the device, and gives 0 or an AVERROR with a message in `error`, a variable in
 * scope. VULKAN_DO() is for a call that cannot fail. */
#define VULKAN_DO(device, name, ...) ((device)->vulkan.name((device)->handle, __VA_ARGS__))
#define VULKAN(device, name, ...)    vulkan_check(VULKAN_DO(device, name, __VA_ARGS__), #name, error)

/* Opens the loader and the device, with its queues. Close it even after a failure. */
int device_open(GpuDevice *device, int index, FlnError *error);
void device_close(GpuDevice *device);
