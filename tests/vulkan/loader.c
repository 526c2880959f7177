/* Poses as libvulkan.so.1, in front of the real loader and lavapipe. It turns the validation layers
 * on, aborts at their first complaint, and makes lavapipe look like hardware.
 *
 *   FLN_VULKAN_DEVICE=card|integrated|software   what it says it is
 *   FLN_VULKAN_SHARED=BYTES                      its limit on shared memory
 *   FLN_VULKAN_FAULT=lost:N                      the device is lost at the Nth submission
 *   FLN_VULKAN_FAULT=full:N                      allocations fail from the Nth on
 *   FLN_VULKAN_FAULT=wrong:N                     launches of over N layers leave the last one out
 */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/engine/gpu/vulkan/driver.h"

static PFN_vkGetInstanceProcAddr real_find;
static struct {
    _Atomic PFN_vkGetPhysicalDeviceProperties2 vkGetPhysicalDeviceProperties2;
    _Atomic PFN_vkQueueSubmit vkQueueSubmit;
    _Atomic PFN_vkAllocateMemory vkAllocateMemory;
    _Atomic PFN_vkCmdDispatch vkCmdDispatch;
    _Atomic PFN_vkDestroyInstance vkDestroyInstance;
} real;

enum { MOST_INSTANCES = 16 };
static struct {
    _Atomic VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
} watched[MOST_INSTANCES];

__attribute__((constructor)) static void open_real_loader(void)
{
    void *library = dlopen(FLN_REAL_LOADER, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        abort();
    *(void **)&real_find = dlsym(library, "vkGetInstanceProcAddr");
}

/* Its number, or 0. */
static long fault(const char *kind)
{
    const char *text = getenv("FLN_VULKAN_FAULT");
    return text && !strncmp(text, kind, strlen(kind)) ? strtol(text + strlen(kind), NULL, 10) : 0;
}

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                         VkDebugUtilsMessageTypeFlagsEXT type,
                         const VkDebugUtilsMessengerCallbackDataEXT *data, void *opaque)
{
    (void)severity, (void)type, (void)opaque;
    (void)fprintf(stderr, "%s\n", data->pMessage);
    abort();
}

static VkResult own_vkCreateInstance(const VkInstanceCreateInfo *wanted,
                                     const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    const VkValidationFeatureEnableEXT hazards =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkInstanceCreateInfo info = *wanted;
    info.pNext = INFO(ValidationFeaturesEXT, VALIDATION_FEATURES_EXT, NULL, 1, &hazards);
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"};
    info.enabledExtensionCount = 2;
    info.ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                                    VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    if (((PFN_vkCreateInstance)real_find(NULL, "vkCreateInstance"))(&info, allocator, instance)) {
        (void)fputs("lavapipe or the validation layers cannot be loaded\n", stderr);
        abort();
    }
    int slot = 0;
    while (!atomic_compare_exchange_strong(&watched[slot].instance, &(VkInstance){NULL}, *instance))
        slot = (slot + 1) % MOST_INSTANCES;
    return (
        (PFN_vkCreateDebugUtilsMessengerEXT)real_find(*instance, "vkCreateDebugUtilsMessengerEXT"))(
        *instance,
        INFO(DebugUtilsMessengerCreateInfoEXT, DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
             .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
             VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, complain),
        NULL, &watched[slot].messenger);
}

static void own_vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks *allocator)
{
    for (int slot = 0; slot < MOST_INSTANCES; slot++) {
        if (watched[slot].instance != instance)
            continue;
        ((PFN_vkDestroyDebugUtilsMessengerEXT)real_find(
            instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, watched[slot].messenger, NULL);
        watched[slot].instance = NULL;
    }
    atomic_load (&real.vkDestroyInstance)(instance, allocator);
}

static void own_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                               VkPhysicalDeviceProperties2 *all)
{
    atomic_load (&real.vkGetPhysicalDeviceProperties2)(device, all);
    const char *kind = getenv("FLN_VULKAN_DEVICE"), *shared = getenv("FLN_VULKAN_SHARED");
    if (kind && !strcmp(kind, "card"))
        all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    if (kind && !strcmp(kind, "integrated"))
        all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    if (shared)
        all->properties.limits.maxComputeSharedMemorySize = (uint32_t)strtol(shared, NULL, 10);
}

static VkResult own_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submissions,
                                  VkFence fence)
{
    static atomic_long calls;
    return fault("lost:") && ++calls >= fault("lost:")
               ? VK_ERROR_DEVICE_LOST
               : atomic_load(&real.vkQueueSubmit)(queue, count, submissions, fence);
}

static VkResult own_vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    static atomic_long calls;
    return fault("full:") && ++calls >= fault("full:")
               ? VK_ERROR_OUT_OF_DEVICE_MEMORY
               : atomic_load(&real.vkAllocateMemory)(device, info, allocator, memory);
}

static void own_vkCmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    atomic_load (&real.vkCmdDispatch)(commands, x, y, z - (fault("wrong:") && z > fault("wrong:")));
}

__attribute__((visibility("default"))) PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                                                const char *name)
{
    const PFN_vkVoidFunction found = real_find(instance, name);
#define REPLACE(call)                                                                              \
    if (!strcmp(name, #call)) {                                                                    \
        real.call = (PFN_##call)found;                                                             \
        return (PFN_vkVoidFunction)own_##call;                                                     \
    }
    REPLACE(vkGetPhysicalDeviceProperties2)
    REPLACE(vkQueueSubmit)
    REPLACE(vkAllocateMemory)
    REPLACE(vkCmdDispatch)
    REPLACE(vkDestroyInstance)
    return strcmp(name, "vkCreateInstance") != 0 ? found : (PFN_vkVoidFunction)own_vkCreateInstance;
}
