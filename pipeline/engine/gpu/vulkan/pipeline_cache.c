#include "pipeline/engine/gpu/vulkan/pipeline_cache.h"

#include <libavutil/adler32.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/mem.h>

#include "base/cache.h"
#include "base/file.h"

/* The driver's data, which has a version of its own, follows our checksum of it: a driver may trust
 * what it is given. */
enum { HEADER = 16, LARGEST = 256 << 20 };

static bool find_file(const GpuDevice *device, char path[PATH_MAX])
{
    char name[64];
    (void)snprintf(
        name, sizeof name, "pipelines1-%08x.bin",
        av_adler32_update(1, device->adapter.properties.pipelineCacheUUID, VK_UUID_SIZE));
    return cache_path(path, name);
}

static uint32_t checksum(const char *file, size_t size)
{
    return av_adler32_update(1, (const uint8_t *)file + HEADER, size - HEADER);
}

int pipeline_cache_open(GpuDevice *device, FlnError *error)
{
    char path[PATH_MAX], *file = NULL;
    size_t size = 0;
    FlnError ignored;
    const bool is_whole = find_file(device, path) &&
                          file_read(path, LARGEST, &file, &size, &ignored) >= 0 && size > HEADER &&
                          AV_RL32(file) == checksum(file, size);
    device->cached_bytes = is_whole ? size - HEADER : 0;
    const int status =
        VULKAN(device, vkCreatePipelineCache,
               INFO(PipelineCacheCreateInfo, PIPELINE_CACHE_CREATE_INFO,
                    .initialDataSize = device->cached_bytes, is_whole ? file + HEADER : NULL),
               NULL, &device->pipeline_cache);
    av_free(file);
    return status;
}

static void save(GpuDevice *device)
{
    char path[PATH_MAX];
    size_t size;
    if (VULKAN_DO(device, vkGetPipelineCacheData, device->pipeline_cache, &size, NULL) ||
        size == device->cached_bytes || !find_file(device, path) || !cache_create())
        return;
    char *file = av_mallocz(HEADER + size);
    if (file &&
        !VULKAN_DO(device, vkGetPipelineCacheData, device->pipeline_cache, &size, file + HEADER)) {
        FlnError ignored;
        AV_WL32(file, checksum(file, HEADER + size));
        file_write(path, file, HEADER + size, &ignored);
    }
    av_free(file);
}

void pipeline_cache_close(GpuDevice *device)
{
    if (device->pipeline_cache)
        save(device);
    VULKAN_DO(device, vkDestroyPipelineCache, device->pipeline_cache, NULL);
}
