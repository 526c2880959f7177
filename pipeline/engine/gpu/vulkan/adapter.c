#include "pipeline/engine/gpu/vulkan/adapter.h"

#include <libavutil/adler32.h>
#include <libavutil/avstring.h>
#include <libavutil/common.h>

#include "pipeline/engine/gpu/vulkan/shaders.h"

/* clang-format off */
#define EACH_FEATURE(X) \
    X(v10.features, shaderInt16) X(v10.features, shaderInt64) X(v11, storageBuffer16BitAccess) \
    X(v12, storageBuffer8BitAccess) X(v12, shaderInt8) X(v12, shaderBufferInt64Atomics) \
    X(v12, bufferDeviceAddress) X(v12, uniformBufferStandardLayout) X(v12, timelineSemaphore) \
    X(v12, hostQueryReset) X(v13, subgroupSizeControl) X(v13, computeFullSubgroups) \
    X(v13, shaderIntegerDotProduct) X(v13, maintenance4)
/* clang-format on */

static void link_features(Features *features)
{
    *features = (Features){{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features->v11},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &features->v12},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features->v13},
                           {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES}};
}

void features_request(Features *features)
{
    link_features(features);
#define REQUEST(set, name) features->set.name = VK_TRUE;
    EACH_FEATURE(REQUEST)
}

/* Returns what the device lacks, or NULL. */
static const char *examine(const Vulkan *vulkan, VkPhysicalDevice handle, Adapter *adapter)
{
    *adapter =
        (Adapter){handle,
                  .properties11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                   &adapter->properties12},
                  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, &adapter->properties13},
                  {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES}};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    vulkan->vkGetPhysicalDeviceProperties2(handle, &all);
    adapter->properties = all.properties;
    if (all.properties.apiVersion < VK_API_VERSION_1_3)
        return "Vulkan 1.3";
    all.pNext = &adapter->properties11;
    vulkan->vkGetPhysicalDeviceProperties2(handle, &all);
    vulkan->vkGetPhysicalDeviceMemoryProperties(handle, &adapter->memory);

    Features features;
    link_features(&features);
    vulkan->vkGetPhysicalDeviceFeatures2(handle, &features.v10);
    const struct {
        bool is_there;
        const char *name;
    } needs[] = {
        {adapter->properties12.shaderRoundingModeRTEFloat32, "shaderRoundingModeRTEFloat32"},
        {adapter->properties11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT,
         "sub-group shuffles"},
#define NEED(set, name) {features.set.name, #name},
        EACH_FEATURE(NEED)};
    for (int i = 0; i < COUNT_OF(needs); i++)
        if (!needs[i].is_there)
            return needs[i].name;
    return NULL;
}

static int rank(const Adapter *adapter)
{
    const VkPhysicalDeviceType type = adapter->properties.deviceType;
    return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 0
           : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? 2
                                                        : 1;
}

int adapters_find(const Vulkan *vulkan, Adapter adapters[MAX_GPUS], FlnError *error)
{
    VkPhysicalDevice handles[MAX_GPUS];
    uint32_t found = MAX_GPUS;
    const VkResult result = vulkan->vkEnumeratePhysicalDevices(vulkan->instance, &found, handles);
    /* The loader says this when it has drivers, but none for this machine's hardware. */
    if (result == VK_ERROR_INITIALIZATION_FAILED)
        found = 0;
    else
        TRY(vulkan_check(result, "vkEnumeratePhysicalDevices", error));
    error_set(error, "Vulkan found no GPU.");
    int count = 0;
    for (uint32_t i = 0; i < found; i++) {
        const char *lack = examine(vulkan, handles[i], &adapters[count]);
        if (lack) {
            error_set(error, "the Vulkan driver of %s lacks %s.",
                      adapters[count].properties.deviceName, lack);
            continue;
        }
        for (int at = count++; at && rank(&adapters[at]) < rank(&adapters[at - 1]); at--)
            FFSWAP(Adapter, adapters[at], adapters[at - 1]);
    }
    return count ? count : AVERROR(ENODEV);
}

/* Of all that decides what the kernels compute. */
static uint32_t identify(const Adapter *adapter)
{
    const VkPhysicalDeviceProperties *properties = &adapter->properties;
    const uint32_t numbers[] = {properties->vendorID, properties->deviceID,
                                properties->driverVersion, adapter->properties11.subgroupSize};
    uint32_t sum = av_adler32_update(1, (const uint8_t *)numbers, sizeof numbers);
    sum = av_adler32_update(sum, properties->pipelineCacheUUID, VK_UUID_SIZE);
    for (const Shader *const *table = shader_tables; *table; table++)
        for (const Shader *shader = *table; shader->name; shader++)
            sum = av_adler32_update(sum, (const uint8_t *)shader->code, shader->size);
    return sum;
}

void adapter_describe(const Adapter *adapter, int index, GpuInfo *info)
{
    const VkPhysicalDeviceProperties *properties = &adapter->properties;
    const bool is_software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    *info = (GpuInfo){
        GPU_API_VULKAN,
        index,
        .major = (int)VK_API_VERSION_MAJOR(properties->apiVersion),
        .minor = (int)VK_API_VERSION_MINOR(properties->apiVersion),
        .is_software = is_software,
        .shares_memory =
            is_software || properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        .identity = identify(adapter),
    };
    av_strlcpy(info->name, properties->deviceName, sizeof info->name);
    av_strlcatf(info->driver, sizeof info->driver, "%s %s", adapter->properties12.driverName,
                adapter->properties12.driverInfo);
    for (uint32_t i = 0; i < adapter->memory.memoryHeapCount; i++)
        if (adapter->memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            info->memory = FFMAX(info->memory, (int64_t)adapter->memory.memoryHeaps[i].size);
}
