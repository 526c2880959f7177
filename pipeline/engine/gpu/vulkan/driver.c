#include "pipeline/engine/gpu/vulkan/driver.h"

#include <dlfcn.h>

static void *open_loader(void)
{
    return dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

bool vulkan_is_there(void)
{
    void *library = open_loader();
    if (library)
        dlclose(library);
    return library;
}

int vulkan_open(Vulkan *vulkan, FlnError *error)
{
    PFN_vkGetInstanceProcAddr find = NULL;
    if ((vulkan->library = open_loader()))
        *(void **)&find = dlsym(vulkan->library, "vkGetInstanceProcAddr");
    const PFN_vkCreateInstance create =
        find ? (PFN_vkCreateInstance)find(NULL, "vkCreateInstance") : NULL;
    if (!create)
        return fail(error, AVERROR(ENODEV), "no Vulkan loader was found (libvulkan.so.1).");

    const VkApplicationInfo *program =
        INFO(ApplicationInfo, APPLICATION_INFO, .pApplicationName = "framelane",
             .apiVersion = VK_API_VERSION_1_3);
    VkInstance instance;
    const VkResult result =
        create(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = program), NULL,
               &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return fail(error, AVERROR(ENODEV), "no Vulkan driver was found.");
    TRY(vulkan_check(result, "vkCreateInstance", error));
    vulkan->instance = instance;

    bool has_all = true;
#define FIND(name) has_all &= !!(vulkan->name = (PFN_##name)find(instance, #name));
    EACH_VULKAN_CALL(FIND)
    return has_all ? 0 : fail(error, AVERROR(ENODEV), "the Vulkan loader is older than 1.3.");
}

void vulkan_close(Vulkan *vulkan)
{
    if (vulkan->vkDestroyInstance)
        vulkan->vkDestroyInstance(vulkan->instance, NULL);
    if (vulkan->library)
        dlclose(vulkan->library);
}

int vulkan_check(VkResult result, const char *call, FlnError *error)
{
    switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return fail_memory(error);
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
        return fail(error, AVERROR(ENOMEM),
                    "the GPU is out of memory. Free some, or use --place cpu.");
    case VK_ERROR_DEVICE_LOST:
        return fail(error, AVERROR_EXTERNAL,
                    "the GPU was lost: it was reset or removed, or its driver failed. --place cpu "
                    "does without it.");
    default:
        return result < 0 ? fail(error, AVERROR_EXTERNAL, "Vulkan failed in %s (%d).", call, result)
                          : 0;
    }
}
