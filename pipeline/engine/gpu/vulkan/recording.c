#include "pipeline/engine/gpu/vulkan/recording.h"

#include <string.h>

#include <libavutil/mem.h>

static int create_commands(GpuDevice *device, const Queue *queue, Recording *recording,
                           FlnError *error)
{
    TRY(VULKAN(
        device, vkCreateCommandPool,
        INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue->family),
        NULL, &recording->pool));
    return VULKAN(device, vkAllocateCommandBuffers,
                  INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                       .commandPool = recording->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1),
                  &recording->commands);
}

int recording_open(GpuDevice *device, const Queue *queue, Recording **opened, FlnError *error)
{
    Recording *recording = av_mallocz(sizeof *recording);
    const int status =
        recording ? create_commands(device, queue, recording, error) : fail_memory(error);
    if (status < 0)
        recordings_close(device, recording);
    *opened = status < 0 ? NULL : recording;
    return status;
}

static void drop_arguments(GpuDevice *device, Recording *recording)
{
    VULKAN_DO(device, vkDestroyDescriptorPool, recording->set_pool, NULL);
    recording->set_pool = VK_NULL_HANDLE;
    allocation_close(device, &recording->arguments);
}

void recordings_close(GpuDevice *device, Recording *first)
{
    while (first) {
        Recording *recording = first;
        first = recording->next;
        VULKAN_DO(device, vkDestroyCommandPool, recording->pool, NULL);
        drop_arguments(device, recording);
        av_free(recording);
    }
}

int recording_begin(GpuDevice *device, Recording *recording, bool is_replayed, FlnError *error)
{
    recording->launches = 0;
    TRY(VULKAN(device, vkResetCommandPool, recording->pool, 0));
    const VkCommandBufferBeginInfo *use =
        INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO,
             .flags = is_replayed ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    return vulkan_check(device->vulkan.vkBeginCommandBuffer(recording->commands, use),
                        "vkBeginCommandBuffer", error);
}

static void add_barrier(GpuDevice *device, const Recording *recording, VkPipelineStageFlags before,
                        VkAccessFlags access)
{
    device->vulkan.vkCmdPipelineBarrier(
        recording->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, before, 0, 1,
        INFO(MemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT, access), 0,
        NULL, 0, NULL);
}

void recording_barrier(GpuDevice *device, const Recording *recording)
{
    add_barrier(device, recording, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
}

static int create_arguments(GpuDevice *device, Recording *recording, FlnError *error)
{
    const VkDescriptorPoolSize one = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1};
    TRY(allocation_open(device, &recording->arguments, MEMORY_PINNED,
                        RECORDING_LAUNCHES * sizeof(ShaderArguments), true, error));
    TRY(VULKAN(device, vkCreateDescriptorPool,
               INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, 1, &one),
               NULL, &recording->set_pool));
    TRY(VULKAN(device, vkAllocateDescriptorSets,
               INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                    .descriptorPool = recording->set_pool, 1, &device->set_layout),
               &recording->set));
    const VkDescriptorBufferInfo first = {recording->arguments.buffer, 0, sizeof(ShaderArguments)};
    VULKAN_DO(device, vkUpdateDescriptorSets, 1,
              INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = recording->set,
                   .descriptorCount = 1, one.type, .pBufferInfo = &first),
              0, NULL);
    return 0;
}

int recording_launch(GpuDevice *device, Recording *recording, const GpuKernel *kernel,
                     const Launch *launch, int layers, const GpuBatch *batch, FlnError *error)
{
    const int status = recording->set_pool ? 0 : create_arguments(device, recording, error);
    if (status < 0) {
        drop_arguments(device, recording);
        return status;
    }
    const uint32_t offset = (uint32_t)recording->launches++ * (uint32_t)sizeof(ShaderArguments);
    ShaderArguments *arguments = (ShaderArguments *)(recording->arguments.data + offset);
    arguments->batch = *batch;
    memcpy(arguments->own, launch->arguments, sizeof arguments->own);

    const Vulkan *vulkan = &device->vulkan;
    vulkan->vkCmdBindPipeline(recording->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                              kernel->pipeline);
    vulkan->vkCmdBindDescriptorSets(recording->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                    device->pipeline_layout, 0, 1, &recording->set, 1, &offset);
    vulkan->vkCmdDispatch(recording->commands, workgroup_count(&kernel->shape, launch, 0),
                          workgroup_count(&kernel->shape, launch, 1), (uint32_t)layers);
    return 0;
}

int recording_end(GpuDevice *device, Recording *recording, FlnError *error)
{
    add_barrier(device, recording, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    return vulkan_check(device->vulkan.vkEndCommandBuffer(recording->commands),
                        "vkEndCommandBuffer", error);
}
