#include "pipeline/engine/gpu/vulkan/backend.h"

#include <glob.h>
#include <stdlib.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

#include "base/file.h"
#include "pipeline/engine/gpu/vulkan/copy.h"
#include "pipeline/engine/gpu/vulkan/stream.h"

/* Asking Vulkan would load every driver. The kernel's device nodes say enough, and sooner. */
static Presence fingerprint(char *text, size_t size)
{
    if (!vulkan_is_there())
        return PRESENCE_NONE;
    const char *chosen = getenv("VK_DRIVER_FILES");
    (void)snprintf(text, size, "vulkan %s", chosen ? chosen : "");
    glob_t found;
    if (!glob("/sys/class/drm/renderD*/device/modalias", 0, NULL, &found)) {
        for (size_t i = 0; i < found.gl_pathc; i++)
            file_append_first_line(text, size, found.gl_pathv[i]);
        globfree(&found);
    }
    if (glob("/dev/{dri/renderD*,nvidia[0-9]*,dxg}", GLOB_BRACE, NULL, &found))
        return PRESENCE_SOFTWARE;
    globfree(&found);
    return PRESENCE_HARDWARE;
}

static int list(GpuInfo infos[MAX_GPUS], FlnError *error)
{
    Vulkan vulkan = {0};
    Adapter adapters[MAX_GPUS];
    const int status = vulkan_open(&vulkan, error);
    const int count = status < 0 ? status : adapters_find(&vulkan, adapters, error);
    for (int i = 0; i < count; i++)
        adapter_describe(&adapters[i], i, &infos[i]);
    vulkan_close(&vulkan);
    return count;
}

static int open_device(GpuDevice **opened, int index, GpuInfo *info, FlnError *error)
{
    GpuDevice *device = *opened = av_malloc(sizeof *device);
    if (!device)
        return fail_memory(error);
    TRY(device_open(device, index, error));
    adapter_describe(&device->adapter, index, info);
    return kernels_open(device, error);
}

static void close_device(GpuDevice *device)
{
    if (!device)
        return;
    if (device->handle) {
        /* A lost device fails here, and can be taken apart all the same. */
        device->vulkan.vkDeviceWaitIdle(device->handle);
        streams_destroy(device);
        kernels_close(device);
    }
    device_close(device);
    av_free(device);
}

/* A thread needs no context. */
static int enter(GpuDevice *device, FlnError *error)
{
    (void)device, (void)error;
    return 0;
}

static void leave(GpuDevice *device)
{
    (void)device;
}

static int launch_kernel(GpuDevice *device, GpuStream *stream, GpuKernel *kernel,
                         const Launch *launch, int layers, const GpuBatch *batch, FlnError *error)
{
    Recording *recording;
    TRY(stream_commands(device, stream, &recording, error));
    return recording_launch(device, recording, kernel, launch, layers, batch, error);
}

const GpuBackend vulkan_backend = {
    .is_untried = true,
    .fingerprint = fingerprint,
    .list = list,
    .open = open_device,
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .allocate = memory_allocate,
    .release = memory_release,
    .locate = memory_locate,
    .address = memory_address,
    .copy = vulkan_copy,
    .zero = vulkan_zero,
    .find_kernel = kernel_find,
    .launch = launch_kernel,
    .open_stream = stream_open,
    .finish_stream = stream_finish,
    .close_stream = stream_close,
    .open_event = event_open,
    .close_event = event_close,
    .record = event_record,
    .follow = event_follow,
    .poll = event_poll,
    .elapsed = event_elapsed,
    .begin_graph = replay_begin,
    .end_graph = replay_end,
    .launch_graph = replay_launch,
    .close_graph = replay_close,
};
