#include "pipeline/engine/gpu/vulkan/memory.h"

#include <string.h>
#include <sys/mman.h>

#include <libavutil/common.h>
#include <libavutil/mem.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

/* Takes the first type that has these properties and room. Vulkan lists the plainest first. */
static VkResult take_memory(GpuDevice *device, Allocation *allocation,
                            const VkMemoryRequirements *needs, VkMemoryPropertyFlags properties)
{
    const VkPhysicalDeviceMemoryProperties *kinds = &device->adapter.memory;
    const VkMemoryAllocateFlagsInfo *flags =
        INFO(MemoryAllocateFlagsInfo, MEMORY_ALLOCATE_FLAGS_INFO,
             .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT);
    for (uint32_t i = 0; i < kinds->memoryTypeCount; i++) {
        const VkMemoryType type = kinds->memoryTypes[i];
        if (!(needs->memoryTypeBits >> i & 1) || (type.propertyFlags & properties) != properties ||
            needs->size > kinds->memoryHeaps[type.heapIndex].size)
            continue;
        VkDeviceMemory memory;
        const VkResult result = VULKAN_DO(
            device, vkAllocateMemory,
            INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, flags, needs->size, i), NULL, &memory);
        allocation->memory = result < 0 ? VK_NULL_HANDLE : memory;
        return result;
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static int create_buffer(GpuDevice *device, Allocation *allocation, FlnError *error)
{
    const uint32_t families[] = {device->queues[STREAM_COMPUTE].family,
                                 device->queues[STREAM_UPLOAD].family};
    const bool is_shared = families[0] != families[1];
    if (allocation->size > FFMIN(device->adapter.properties11.maxMemoryAllocationSize,
                                 device->adapter.properties13.maxBufferSize))
        return vulkan_check(VK_ERROR_OUT_OF_DEVICE_MEMORY, "", error);
    VkBuffer buffer;
    TRY(VULKAN(device, vkCreateBuffer,
               INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = allocation->size,
                    VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
                    is_shared ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
                    is_shared ? 2 : 0, families),
               NULL, &buffer));
    allocation->buffer = buffer;
    return 0;
}

static int give_pointer(GpuDevice *device, Allocation *allocation, FlnError *error)
{
    void *data;
    if (allocation->kind == MEMORY_PINNED)
        TRY(VULKAN(device, vkMapMemory, allocation->memory, 0, VK_WHOLE_SIZE, 0, &data));
    else if ((data = mmap(NULL, allocation->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) ==
             MAP_FAILED)
        return fail_memory(error);
    allocation->data = data;
    return 0;
}

int allocation_open(GpuDevice *device, Allocation *allocation, Memory kind, size_t size,
                    bool is_uniform, FlnError *error)
{
    *allocation = (Allocation){NULL, FFALIGN(size, (size_t)256), kind};
    TRY(create_buffer(device, allocation, error));
    VkMemoryRequirements needs;
    VULKAN_DO(device, vkGetBufferMemoryRequirements, allocation->buffer, &needs);
    /* The host reads memory that it does not cache a hundred times as slowly. */
    VkResult result = take_memory(device, allocation, &needs,
                                  kind == MEMORY_DEVICE ? LOCAL
                                  : is_uniform          ? MAPPED | LOCAL
                                                        : MAPPED | CACHED);
    /* An integrated GPU's own memory may be a small part of what it can use. */
    const bool may_use_hosts = kind == MEMORY_PINNED || device->adapter.properties.deviceType ==
                                                            VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    if (result < 0 && may_use_hosts)
        result = take_memory(device, allocation, &needs, MAPPED);
    const int status = vulkan_check(result, "vkAllocateMemory", error);
    TRY(status == AVERROR(ENOMEM) && kind == MEMORY_PINNED ? fail_pinned_memory(error) : status);
    TRY(VULKAN(device, vkBindBufferMemory, allocation->buffer, allocation->memory, 0));
    allocation->address = VULKAN_DO(
        device, vkGetBufferDeviceAddress,
        INFO(BufferDeviceAddressInfo, BUFFER_DEVICE_ADDRESS_INFO, .buffer = allocation->buffer));
    return give_pointer(device, allocation, error);
}

void allocation_close(GpuDevice *device, Allocation *allocation)
{
    if (allocation->data && allocation->kind == MEMORY_DEVICE)
        munmap(allocation->data, allocation->size);
    VULKAN_DO(device, vkDestroyBuffer, allocation->buffer, NULL);
    VULKAN_DO(device, vkFreeMemory, allocation->memory, NULL);
    *allocation = (Allocation){0};
}

/* How many allocations begin at `data` or before. Under the lock. */
static int count_up_to(const GpuDevice *device, const void *data)
{
    int low = 0, high = device->allocation_count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if ((uintptr_t)device->allocations[middle].data <= (uintptr_t)data)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool enter(GpuDevice *device, const Allocation *allocation)
{
    pthread_mutex_lock(&device->memory_lock);
    const int at = count_up_to(device, allocation->data), count = device->allocation_count;
    Allocation *all = av_realloc_array(device->allocations, (size_t)count + 1, sizeof *all);
    if (all) {
        memmove(all + at + 1, all + at, (size_t)(count - at) * sizeof *all);
        all[at] = *allocation;
        device->allocations = all;
        device->allocation_count++;
    }
    pthread_mutex_unlock(&device->memory_lock);
    return all;
}

int memory_allocate(GpuDevice *device, Memory kind, size_t size, uint8_t **data, FlnError *error)
{
    Allocation allocation;
    int status = allocation_open(device, &allocation, kind, size, false, error);
    if (status >= 0 && !enter(device, &allocation))
        status = fail_memory(error);
    if (status < 0)
        allocation_close(device, &allocation);
    *data = allocation.data;
    return status;
}

void memory_release(GpuDevice *device, Memory kind, uint8_t *data)
{
    (void)kind;
    pthread_mutex_lock(&device->memory_lock);
    const int after = count_up_to(device, data);
    Allocation *all = device->allocations, allocation = all[after - 1];
    memmove(all + after - 1, all + after,
            (size_t)(device->allocation_count-- - after) * sizeof *all);
    if (!device->allocation_count)
        av_freep(&device->allocations);
    pthread_mutex_unlock(&device->memory_lock);
    allocation_close(device, &allocation);
}

Allocation memory_find(GpuDevice *device, const void *data)
{
    Allocation found = {0};
    pthread_mutex_lock(&device->memory_lock);
    const int count = count_up_to(device, data);
    if (count)
        found = device->allocations[count - 1];
    pthread_mutex_unlock(&device->memory_lock);
    return (uintptr_t)data - (uintptr_t)found.data < found.size
               ? found
               : (Allocation){.kind = MEMORY_PAGEABLE};
}

int memory_locate(GpuDevice *device, const void *data, FlnError *error)
{
    (void)error;
    return (int)memory_find(device, data).kind;
}

void *memory_address(GpuDevice *device, const void *data)
{
    const Allocation allocation = memory_find(device, data);
    return allocation.data ? (void *)(uintptr_t)(allocation.address +
                                                 ((uintptr_t)data - (uintptr_t)allocation.data))
                           : NULL;
}
