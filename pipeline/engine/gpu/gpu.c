#include "pipeline/engine/gpu/gpu.h"

#include <libavutil/mem.h>

#include "pipeline/engine/gpu/cuda/backend.h"
#include "pipeline/engine/gpu/vulkan/backend.h"

static const GpuBackend *const backends[GPU_APIS] = {
    NULL,
#if FLN_HAVE_CUDA
    [GPU_API_CUDA] = &cuda_backend,
#endif
#if FLN_HAVE_VULKAN
    [GPU_API_VULKAN] = &vulkan_backend,
#endif
};

bool gpu_api_is_built(GpuApi api)
{
    return backends[api];
}

static int check_built(GpuApi api, FlnError *error)
{
    if (backends[api])
        return 0;
    return fail(error, AVERROR(ENODEV), "this framelane was built without %s and build again.",
                api == GPU_API_CUDA
                    ? "CUDA. To get it, install the CUDA toolkit"
                    : "Vulkan. To get it, install clang 19, glslang and Vulkan's headers,");
}

static GpuApi resolve(GpuApi api)
{
    char ignored[1] = "";
    const GpuBackend *cuda = backends[GPU_API_CUDA];
    return api ? api
           : !backends[GPU_API_VULKAN] || (cuda && cuda->fingerprint(ignored, sizeof ignored))
               ? GPU_API_CUDA
               : GPU_API_VULKAN;
}

static int fail_only_software(const GpuInfo *info, FlnError *error)
{
    return fail(error, AVERROR(ENODEV),
                "Vulkan has only %s, which is software. --gpu-api vulkan would use it.",
                info->name);
}

/* Puts the reason that there is no CUDA before Vulkan's. */
static int fail_neither(int status, FlnError *error)
{
    const FlnError vulkan = *error;
    GpuInfo none[MAX_GPUS];
    if (status == AVERROR(ENODEV) &&
        (check_built(GPU_API_CUDA, error) < 0 || backends[GPU_API_CUDA]->list(none, error) < 0))
        error_append(error, " And %s", vulkan.message);
    return status;
}

int gpu_list(GpuApi wanted, GpuInfo infos[MAX_GPUS], FlnError *error)
{
    const GpuApi api = resolve(wanted);
    TRY(check_built(api, error));
    int count = backends[api]->list(infos, error);
    if (wanted || api == GPU_API_CUDA)
        return count;
    while (count > 0 && infos[count - 1].is_software)
        count--;
    return count > 0 ? count
                     : fail_neither(count ? count : fail_only_software(infos, error), error);
}

bool gpu_fingerprint(GpuApi wanted, char *text, size_t size)
{
    const GpuBackend *backend = backends[resolve(wanted)];
    return backend &&
           backend->fingerprint(text, size) >= (wanted ? PRESENCE_SOFTWARE : PRESENCE_HARDWARE);
}

int gpu_open(Gpu **opened, GpuChoice choice, FlnError *error)
{
    *opened = NULL;
    const GpuApi api = resolve(choice.api);
    TRY(check_built(api, error));
    Gpu *gpu = *opened = av_mallocz(sizeof *gpu);
    if (!gpu)
        return fail_memory(error);
    gpu->references = 1;
    gpu->backend = gpu->spares.backend = backends[api];
    pthread_mutex_init(&gpu->spares.lock, NULL);
    pthread_mutex_init(&gpu->verdicts_lock, NULL);
    int status = gpu->backend->open(&gpu->device, choice.index, &gpu->info, error);
    gpu->spares.device = gpu->device;
    if (status >= 0 && !choice.api && gpu->info.is_software)
        status = fail_only_software(&gpu->info, error);
    if (status < 0)
        gpu_release(opened);
    return !choice.api && api == GPU_API_VULKAN ? fail_neither(status, error) : status;
}

static Gpu *gpu_retain(Gpu *gpu)
{
    gpu->references++;
    return gpu;
}

void gpu_release(Gpu **releasing)
{
    Gpu *gpu = *releasing;
    *releasing = NULL;
    if (!gpu || --gpu->references)
        return;
    spares_free(&gpu->spares);
    gpu->backend->close(gpu->device);
    pthread_mutex_destroy(&gpu->spares.lock);
    pthread_mutex_destroy(&gpu->verdicts_lock);
    json_decref(gpu->verdicts);
    av_free(gpu);
}

/* What an AVBuffer knows of its memory. */
typedef struct Lease {
    Gpu *gpu;
    MemoryBlock block;
} Lease;

static void end_lease(void *opaque, uint8_t *data)
{
    (void)data;
    Lease *lease = opaque;
    spares_keep(&lease->gpu->spares, lease->block);
    gpu_release(&lease->gpu);
    av_free(lease);
}

int gpu_allocate(Gpu *gpu, Memory memory, size_t size, AVBufferRef **buffer, FlnError *error)
{
    MemoryBlock block = {NULL, size, memory};
    TRY(spares_take(&gpu->spares, &block, error));
    Lease *lease = av_malloc(sizeof *lease);
    if (!lease || !(*buffer = av_buffer_create(block.data, size, end_lease, lease, 0))) {
        av_free(lease);
        spares_keep(&gpu->spares, block);
        return fail_memory(error);
    }
    *lease = (Lease){gpu_retain(gpu), block};
    return 0;
}

static AVBufferRef *allocate_on_device(void *gpu, size_t size)
{
    AVBufferRef *buffer;
    FlnError ignored;
    return gpu_allocate(gpu, MEMORY_DEVICE, size, &buffer, &ignored) < 0 ? NULL : buffer;
}

static AVBufferRef *allocate_shared(void *gpu, size_t size)
{
    AVBufferRef *buffer;
    FlnError ignored;
    return gpu_allocate(gpu, MEMORY_PINNED, size, &buffer, &ignored) < 0 ? NULL : buffer;
}

static AVBufferRef *allocate_pinned(void *opaque, size_t size)
{
    Gpu *gpu = opaque;
    AVBufferRef *buffer = allocate_shared(gpu, size);
    if (buffer)
        return buffer;
    gpu->unpinned++;
    return allocate_host(NULL, size);
}

Allocator gpu_device_allocator(Gpu *gpu)
{
    return (Allocator){allocate_on_device, gpu};
}

Allocator gpu_pinned_allocator(Gpu *gpu)
{
    return (Allocator){allocate_pinned, gpu};
}

Allocator gpu_frame_allocator(Gpu *gpu, bool is_shared)
{
    return (Allocator){is_shared ? allocate_shared : allocate_on_device, gpu};
}

int gpu_kernel_info(Gpu *gpu, const Launch *launch, KernelInfo *info, FlnError *error)
{
    *info = (KernelInfo){0};
    if (!gpu->backend->describe_kernel)
        return 0;
    TRY(gpu_enter(gpu, error));
    GpuKernel *kernel;
    int status = GPU_CALL(gpu, find_kernel, launch, &kernel, error);
    if (status >= 0)
        status = GPU_CALL(gpu, describe_kernel, kernel,
                          launch->block[0] * FFMAX(launch->block[1], 1), info, error);
    gpu_leave(gpu);
    return status;
}

int gpu_finish_after(Gpu *gpu, GpuStream *stream, int status, FlnError *error)
{
    FlnError ignored;
    const int finished = GPU_CALL(gpu, finish_stream, stream, status < 0 ? &ignored : error);
    return status < 0 ? status : finished;
}

static void release_shared(AVHWDeviceContext *device)
{
    Gpu *gpu = device->user_opaque;
    gpu_release(&gpu);
}

int gpu_check_sharing(const Gpu *gpu, FlnError *error)
{
    return gpu->backend->share
               ? 0
               : fail(error, AVERROR(ENOSYS),
                      "NVDEC's and NVENC's frames need CUDA, and this GPU runs through Vulkan.");
}

int gpu_share_with_ffmpeg(Gpu *gpu, AVBufferRef **shared, FlnError *error)
{
    TRY(gpu_check_sharing(gpu, error));
    TRY(GPU_CALL(gpu, share, shared, error));
    AVHWDeviceContext *device = (AVHWDeviceContext *)(*shared)->data;
    device->user_opaque = gpu_retain(gpu);
    device->free = release_shared;
    const int status = check(error, av_hwdevice_ctx_init(*shared), "share the GPU with FFmpeg");
    if (status < 0)
        av_buffer_unref(shared);
    return status;
}
