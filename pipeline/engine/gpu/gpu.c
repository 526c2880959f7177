#include "pipeline/engine/gpu/gpu.h"

#include <libavutil/mem.h>

#include "pipeline/engine/gpu/cuda/backend.h"

#if FLN_HAVE_CUDA
static const GpuBackend *const backend = &cuda_backend;
#else
static const GpuBackend *const backend = NULL;
#endif

static int fail_no_backend(FlnError *error)
{
    return fail(error, AVERROR(ENODEV),
                "this framelane was built without CUDA. To get it, install the CUDA toolkit and "
                "build again.");
}

int gpu_list(GpuInfo infos[MAX_GPUS], FlnError *error)
{
    return backend ? backend->list(infos, error) : fail_no_backend(error);
}

bool gpu_fingerprint(char *text, size_t size)
{
    return backend && backend->fingerprint(text, size);
}

int gpu_open(Gpu **opened, int index, FlnError *error)
{
    *opened = NULL;
    if (!backend)
        return fail_no_backend(error);
    Gpu *gpu = *opened = av_mallocz(sizeof *gpu);
    if (!gpu)
        return fail_memory(error);
    gpu->references = 1;
    gpu->backend = gpu->spares.backend = backend;
    pthread_mutex_init(&gpu->spares.lock, NULL);
    const int status = backend->open(&gpu->device, index, &gpu->info, error);
    gpu->spares.device = gpu->device;
    if (status < 0)
        gpu_release(opened);
    return status;
}

Gpu *gpu_retain(Gpu *gpu)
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

static AVBufferRef *allocate_pinned(void *opaque, size_t size)
{
    Gpu *gpu = opaque;
    AVBufferRef *buffer;
    FlnError ignored;
    if (gpu_allocate(gpu, MEMORY_PINNED, size, &buffer, &ignored) >= 0)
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

int gpu_kernel_info(Gpu *gpu, const Launch *launch, KernelInfo *info, FlnError *error)
{
    TRY(gpu_enter(gpu, error));
    GpuKernel *kernel;
    int status = GPU_CALL(gpu, find_kernel, launch->kernel, &kernel, error);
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

int gpu_share_with_ffmpeg(Gpu *gpu, AVBufferRef **shared, FlnError *error)
{
    if (!gpu->backend->share)
        return fail(error, AVERROR(ENOSYS), "this GPU's API cannot share frames with FFmpeg.");
    TRY(GPU_CALL(gpu, share, shared, error));
    AVHWDeviceContext *device = (AVHWDeviceContext *)(*shared)->data;
    device->user_opaque = gpu_retain(gpu);
    device->free = release_shared;
    const int status = check(error, av_hwdevice_ctx_init(*shared), "share the GPU with FFmpeg");
    if (status < 0)
        av_buffer_unref(shared);
    return status;
}
