/* A command buffer, with the arguments of its launches. They need a uniform buffer, since a device
 * may take only 128 bytes of push constants. */
#pragma once

#include "pipeline/engine/gpu/vulkan/kernels.h"
#include "pipeline/engine/gpu/vulkan/memory.h"

enum { RECORDING_LAUNCHES = 128 };

typedef struct Recording {
    VkCommandPool pool;
    VkCommandBuffer commands;
    int launches;
    Allocation arguments; /* these three come with the first launch */
    VkDescriptorPool set_pool;
    VkDescriptorSet set;

    uint64_t done_at; /* on its stream's timeline */
    struct Recording *next;
} Recording;

int recording_open(GpuDevice *device, const Queue *queue, Recording **recording, FlnError *error);
/* And all that follow it. */
void recordings_close(GpuDevice *device, Recording *first);

/* Forgets its commands. With `is_replayed`, it may be queued any number of times, even at once. */
int recording_begin(GpuDevice *device, Recording *recording, bool is_replayed, FlnError *error);
/* Holds later commands back until all the queue's earlier ones are done. */
void recording_barrier(GpuDevice *device, const Recording *recording);
/* Only while it has fewer than RECORDING_LAUNCHES. */
int recording_launch(GpuDevice *device, Recording *recording, const GpuKernel *kernel,
                     const Launch *launch, int layers, const GpuBatch *batch, FlnError *error);
/* Its writes will be visible to the host. */
int recording_end(GpuDevice *device, Recording *recording, FlnError *error);
