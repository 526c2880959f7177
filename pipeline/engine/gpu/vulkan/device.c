#include "pipeline/engine/gpu/vulkan/device.h"

#include <libavutil/common.h>

enum { MAX_FAMILIES = 16 };

/* The first family that can do `wanted` and nothing but `allowed`, and has a clock; or -1. */
static int find_family(const VkQueueFamilyProperties *families, uint32_t count, VkQueueFlags wanted,
                       VkQueueFlags allowed)
{
    for (uint32_t i = 0; i < count; i++)
        if (families[i].queueFlags & wanted && !(families[i].queueFlags & ~allowed) &&
            families[i].timestampValidBits)
            return (int)i;
    return -1;
}

static int create(GpuDevice *device, FlnError *error)
{
    const Vulkan *vulkan = &device->vulkan;
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vulkan->vkGetPhysicalDeviceQueueFamilyProperties(device->adapter.handle, &count, families);
    /* A queue that cannot draw does not hold the desktop up. */
    int computing = find_family(families, count, VK_QUEUE_COMPUTE_BIT, ~0U ^ VK_QUEUE_GRAPHICS_BIT);
    if (computing < 0 && (computing = find_family(families, count, VK_QUEUE_COMPUTE_BIT, ~0U)) < 0)
        return fail(error, AVERROR(ENODEV), "this Vulkan device has no queue that computes.");
    /* One that can only copy is a copy engine, which works beside the kernels. */
    const int copying = find_family(families, count, VK_QUEUE_TRANSFER_BIT,
                                    VK_QUEUE_TRANSFER_BIT | VK_QUEUE_SPARSE_BINDING_BIT);
    const uint32_t copiers = copying < 0 ? 0 : FFMIN(families[copying].queueCount, 2);

    static const float priorities[2] = {0.5F, 0.5F};
    const VkDeviceQueueCreateInfo queues[] = {
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, (uint32_t)computing, 1, priorities},
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, (uint32_t)copying, copiers,
         priorities}};
    Features features;
    features_request(&features);
    VkDevice handle;
    TRY(vulkan_check(vulkan->vkCreateDevice(device->adapter.handle,
                                            INFO(DeviceCreateInfo, DEVICE_CREATE_INFO,
                                                 &features.v10, 0, copiers ? 2 : 1, queues),
                                            NULL, &handle),
                     "vkCreateDevice", error));
    device->handle = handle;
    for (StreamKind kind = 0; kind < STREAM_KINDS; kind++) {
        const bool copies = copiers && kind != STREAM_COMPUTE;
        Queue *queue = &device->queues[kind];
        queue->family = (uint32_t)(copies ? copying : computing);
        queue->clock_bits = families[queue->family].timestampValidBits;
        VULKAN_DO(device, vkGetDeviceQueue, queue->family,
                  copies && kind == STREAM_DOWNLOAD ? copiers - 1 : 0, &queue->handle);
    }
    return 0;
}

int device_open(GpuDevice *device, int index, FlnError *error)
{
    *device = (GpuDevice){.queue_lock = PTHREAD_MUTEX_INITIALIZER,
                          .memory_lock = PTHREAD_MUTEX_INITIALIZER,
                          .kernel_lock = PTHREAD_MUTEX_INITIALIZER,
                          .stream_lock = PTHREAD_MUTEX_INITIALIZER};
    Adapter adapters[MAX_GPUS];
    TRY(vulkan_open(&device->vulkan, error));
    const int count = adapters_find(&device->vulkan, adapters, error);
    TRY(count);
    if (index >= count)
        return fail_no_such_gpu(error, index, count);
    device->adapter = adapters[index];
    return create(device, error);
}

void device_close(GpuDevice *device)
{
    if (device->handle)
        VULKAN_DO(device, vkDestroyDevice, NULL);
    vulkan_close(&device->vulkan);
}
