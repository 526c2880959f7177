/* An open GPU, through one of the back ends that the build has. */
#pragma once

#include <jansson.h>

#include "base/pool.h"
#include "pipeline/engine/gpu/spares.h"

/* It counts its references, and memory from it holds one. Any thread may use it. */
typedef struct Gpu {
    const GpuBackend *backend;
    GpuDevice *device;
    GpuInfo info;
    atomic_int references;
    Spares spares;
    _Atomic int64_t unpinned; /* buffers that gpu_pinned_allocator() could not pin */
    pthread_mutex_t verdicts_lock;
    json_t *verdicts; /* plan/vetting.c's */
} Gpu;

/* Calls an operation of the back end. Most need gpu_enter() first. */
#define GPU_CALL(gpu, operation, ...) ((gpu)->backend->operation((gpu)->device, __VA_ARGS__))

/* Whether this build has the API. */
bool gpu_api_is_built(GpuApi api);

/* Here and below, GPU_API_AUTO is CUDA where it has a driver. Otherwise it is Vulkan, without any
 * device that is only software.
 *
 * Returns how many GPUs there are, which is at least one. Starts the driver but no context. */
int gpu_list(GpuApi api, GpuInfo infos[MAX_GPUS], FlnError *error);

/* Describes the driver and GPUs without starting either. False if there is no driver. */
bool gpu_fingerprint(GpuApi api, char *text, size_t size);

int gpu_open(Gpu **gpu, GpuChoice choice, FlnError *error);
void gpu_release(Gpu **gpu);

/* These enter the device themselves, and so does releasing the memory. */
int gpu_allocate(Gpu *gpu, Memory memory, size_t size, AVBufferRef **buffer, FlnError *error);
Allocator gpu_device_allocator(Gpu *gpu);
/* Past the system's limit on pinned memory it gives ordinary memory, which is only slower. */
Allocator gpu_pinned_allocator(Gpu *gpu);
/* For frames that kernels work on. They are pinned, and on both sides at once, if `is_shared`. */
Allocator gpu_frame_allocator(Gpu *gpu, bool is_shared);
/* All zeros if the API does not say. */
int gpu_kernel_info(Gpu *gpu, const Launch *launch, KernelInfo *info, FlnError *error);
/* Fails unless the next can work. */
int gpu_check_sharing(const Gpu *gpu, FlnError *error);
/* FFmpeg's device over ours, for NVDEC and NVENC. */
int gpu_share_with_ffmpeg(Gpu *gpu, AVBufferRef **device, FlnError *error);

/* Waits for the stream even if queueing its work has failed, so that the memory can be freed.
 * Returns the first failure. Needs gpu_enter(). */
int gpu_finish_after(Gpu *gpu, GpuStream *stream, int status, FlnError *error);

/* Call gpu_leave() only after gpu_enter() has succeeded. */
static inline int gpu_enter(Gpu *gpu, FlnError *error)
{
    return GPU_CALL(gpu, enter, error);
}

static inline void gpu_leave(Gpu *gpu)
{
    gpu->backend->leave(gpu->device);
}

static inline int gpu_copy(Gpu *gpu, GpuStream *stream, GpuCopy copy, FlnError *error)
{
    return GPU_CALL(gpu, copy, stream, &copy, error);
}

/* The pointer to give a kernel. */
static inline void *gpu_address(const Gpu *gpu, const void *data)
{
    return gpu->backend->address && data ? GPU_CALL(gpu, address, data) : (void *)data;
}

/* Whether frames stay in the host's memory, and are never copied. */
static inline bool gpu_shares_frames(const Gpu *gpu, const Settings *settings)
{
    return gpu->info.shares_memory && settings_share_memory(settings);
}

static inline const GpuInfo *gpu_info(const Gpu *gpu)
{
    return &gpu->info;
}

/* How often the driver has been asked for memory, which is slow. */
static inline int64_t gpu_allocations(const Gpu *gpu)
{
    return gpu->spares.allocations;
}

#define fail_gpu_full(error)                                                                       \
    fail(error, AVERROR(ENOMEM),                                                                   \
         "out of memory, on the GPU or the host. Free some, or use --place cpu.")
