#include "pipeline/engine/gpu/vulkan/kernels.h"

#include <string.h>

#include <libavutil/common.h>
#include <libavutil/mem.h>

#include "pipeline/engine/gpu/vulkan/pipeline_cache.h"

enum { WARP = 32 };

int kernels_open(GpuDevice *device, FlnError *error)
{
    const VkDescriptorSetLayoutBinding arguments = {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
                                                    VK_SHADER_STAGE_COMPUTE_BIT};
    TRY(VULKAN(device, vkCreateDescriptorSetLayout,
               INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                    .bindingCount = 1, &arguments),
               NULL, &device->set_layout));
    TRY(VULKAN(device, vkCreatePipelineLayout,
               INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                    &device->set_layout),
               NULL, &device->pipeline_layout));
    return pipeline_cache_open(device, error);
}

void kernels_close(GpuDevice *device)
{
    while (device->kernels) {
        GpuKernel *kernel = device->kernels;
        device->kernels = kernel->next;
        VULKAN_DO(device, vkDestroyPipeline, kernel->pipeline, NULL);
        av_free(kernel);
    }
    pipeline_cache_close(device);
    VULKAN_DO(device, vkDestroyPipelineLayout, device->pipeline_layout, NULL);
    VULKAN_DO(device, vkDestroyDescriptorSetLayout, device->set_layout, NULL);
}

static const Shader *find_shader(const char *name)
{
    for (const Shader *const *table = shader_tables; *table; table++)
        for (const Shader *shader = *table; shader->name; shader++)
            if (!strcmp(shader->name, name))
                return shader;
    return NULL;
}

/* The width of sub-group, nearest a warp's, that such a block can be made to run at. */
static uint32_t subgroup_width(const Adapter *adapter, uint32_t threads)
{
    const VkPhysicalDeviceVulkan13Properties *sizes = &adapter->properties13;
    const uint32_t width = FFMAX(sizes->minSubgroupSize, FFMIN(WARP, sizes->maxSubgroupSize));
    const bool can_choose = sizes->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT &&
                            threads <= width * sizes->maxComputeWorkgroupSubgroups;
    return can_choose ? width : sizes->minSubgroupSize;
}

static ShaderShape shape_for(const Adapter *adapter, const Shader *shader, const Launch *launch)
{
    const uint32_t width = (uint32_t)launch->block[0],
                   height = (uint32_t)FFMAX(launch->block[1], 1);
    if (shader->span <= subgroup_width(adapter, width * height))
        return (ShaderShape){{width, height}, {width, height}, 1};
    /* The threads that exchange values take the same path, and so may share a barrier. */
    if (shader->is_loose)
        return (ShaderShape){{shader->span, 1}, {width, height}, shader->span};
    return (ShaderShape){{width, height}, {width, height}, width * height};
}

static int check_limits(const Adapter *adapter, const GpuKernel *kernel, const Launch *launch,
                        FlnError *error)
{
    const VkPhysicalDeviceLimits *limits = &adapter->properties.limits;
    const ShaderShape *shape = &kernel->shape;
    if (shape->block[0] % kernel->shader->span)
        return fail(error, AVERROR_BUG, "the blocks of %s are not whole warps.", launch->kernel);
    const struct {
        uint32_t needed, most;
        const char *what;
    } needs[] = {
        {kernel->shader->shared_bytes + 4 * shape->exchange_slots,
         limits->maxComputeSharedMemorySize, "bytes of shared memory"},
        {shape->workgroup[0] * shape->workgroup[1], limits->maxComputeWorkGroupInvocations,
         "threads in a block"},
        {shape->workgroup[0], limits->maxComputeWorkGroupSize[0], "threads across a block"},
        {shape->workgroup[1], limits->maxComputeWorkGroupSize[1], "threads down a block"},
        {workgroup_count(shape, launch, 0), limits->maxComputeWorkGroupCount[0], "blocks across"},
        {workgroup_count(shape, launch, 1), limits->maxComputeWorkGroupCount[1], "blocks down"},
    };
    for (int i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].needed > needs[i].most)
            return fail(error, ERROR_BEYOND_GPU, "it needs %u %s, and this GPU allows %u.",
                        needs[i].needed, needs[i].what, needs[i].most);
    return 0;
}

static int create_pipeline(GpuDevice *device, GpuKernel *kernel, VkShaderModule module,
                           FlnError *error)
{
    const ShaderShape *shape = &kernel->shape;
    VkSpecializationMapEntry constants[sizeof *shape / sizeof(uint32_t)];
    for (uint32_t i = 0; i < COUNT_OF(constants); i++)
        constants[i] = (VkSpecializationMapEntry){i, 4 * i, 4};
    const VkSpecializationInfo values = {COUNT_OF(constants), constants, sizeof *shape, shape};
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT, module, "main",
                                             &values};
    const uint32_t width = subgroup_width(&device->adapter, shape->block[0] * shape->block[1]);
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, NULL, width};
    if (shape->exchange_slots == 1 &&
        kernel->shader->span > device->adapter.properties13.minSubgroupSize)
        stage.pNext = &required;
    return VULKAN(device, vkCreateComputePipelines, device->pipeline_cache, 1,
                  INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = stage,
                       device->pipeline_layout),
                  NULL, &kernel->pipeline);
}

/* Under the lock. */
static int find_or_build(GpuDevice *device, GpuKernel wanted, GpuKernel **found, FlnError *error)
{
    for (*found = device->kernels; *found; *found = (*found)->next)
        if ((*found)->shader == wanted.shader &&
            !memcmp(&(*found)->shape, &wanted.shape, sizeof wanted.shape))
            return 0;
    VkShaderModule module;
    TRY(VULKAN(device, vkCreateShaderModule,
               INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                    .codeSize = wanted.shader->size, wanted.shader->code),
               NULL, &module));
    const int status = create_pipeline(device, &wanted, module, error);
    VULKAN_DO(device, vkDestroyShaderModule, module, NULL);
    TRY(status);
    wanted.next = device->kernels;
    if (!(*found = av_memdup(&wanted, sizeof wanted))) {
        VULKAN_DO(device, vkDestroyPipeline, wanted.pipeline, NULL);
        return fail_memory(error);
    }
    device->kernels = *found;
    return 0;
}

int kernel_find(GpuDevice *device, const Launch *launch, GpuKernel **kernel, FlnError *error)
{
    GpuKernel wanted = {find_shader(launch->kernel)};
    if (!wanted.shader)
        return fail(error, AVERROR_BUG, "there is no kernel %s.", launch->kernel);
    wanted.shape = shape_for(&device->adapter, wanted.shader, launch);
    TRY(check_limits(&device->adapter, &wanted, launch, error));
    pthread_mutex_lock(&device->kernel_lock);
    const int status = find_or_build(device, wanted, kernel, error);
    pthread_mutex_unlock(&device->kernel_lock);
    return status;
}
