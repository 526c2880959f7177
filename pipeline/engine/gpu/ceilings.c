#include "pipeline/engine/gpu/ceilings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "filters/stage.h"
#include "pipeline/engine/gpu/ceilings_kernel.h"

enum { SMALL_COPY = 4096, LARGE_COPY = 2 << 20, COPIES = 4, ROUNDS = 5, BUSY_ROUNDS = 1024 };

typedef enum Action { LAUNCH, UP, DOWN, BOTH_WAYS, ON_GPU } Action;

typedef struct Testbed {
    Gpu *gpu;
    GpuStream *streams[STREAM_KINDS];
    GpuEvent *started;
    GpuKernel *kernel;
    Launch launch;
    AVBufferRef *device, *pinned;
    uint8_t *pageable;
} Testbed;

/* Successive copies use different memory, as successive frames do. */
static int issue(const Testbed *bed, Action action, uint8_t *host, size_t size, int turn,
                 FlnError *error)
{
    const size_t offset = (size_t)(turn % COPIES) * LARGE_COPY, half = bed->device->size / 2;
    uint8_t *device = bed->device->data;
    if (action == LAUNCH)
        return GPU_CALL(bed->gpu, launch, bed->streams[STREAM_COMPUTE], bed->kernel, &bed->launch,
                        1, &(GpuBatch){0}, error);
    if (action == ON_GPU)
        return gpu_copy(bed->gpu, bed->streams[STREAM_COMPUTE],
                        copy_of_bytes(COPY_ON_GPU, device, device + half, half), error);
    if (action != DOWN)
        TRY(gpu_copy(bed->gpu, bed->streams[STREAM_UPLOAD],
                     copy_of_bytes(COPY_UP, device + offset, host + offset, size), error));
    if (action != UP)
        TRY(gpu_copy(bed->gpu, bed->streams[STREAM_DOWNLOAD],
                     copy_of_bytes(COPY_DOWN, host + (size_t)COPIES * LARGE_COPY + offset,
                                   device + half + offset, size),
                     error));
    return 0;
}

/* The least time for one action, when `count` are queued and then waited for. */
static int time_action(const Testbed *bed, Action action, uint8_t *host, size_t size, int count,
                       double *seconds, FlnError *error)
{
    *seconds = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t start = now_ns();
        for (int turn = 0; turn < count; turn++)
            TRY(issue(bed, action, host, size, turn, error));
        if (action == BOTH_WAYS) {
            /* This starts the downloads, on an API that gathers its work. */
            TRY(GPU_CALL(bed->gpu, record, bed->streams[STREAM_DOWNLOAD], bed->started, error));
            TRY(GPU_CALL(bed->gpu, finish_stream, bed->streams[STREAM_UPLOAD], error));
        }
        const StreamKind last = action == UP                            ? STREAM_UPLOAD
                                : action == DOWN || action == BOTH_WAYS ? STREAM_DOWNLOAD
                                                                        : STREAM_COMPUTE;
        TRY(GPU_CALL(bed->gpu, finish_stream, bed->streams[last], error));
        *seconds = fmin(*seconds, seconds_since(start) / count);
    }
    return 0;
}

static int time_link(const Testbed *bed, Action action, uint8_t *host, LinkCost *cost,
                     FlnError *error)
{
    double large;
    TRY(time_action(bed, action, host, SMALL_COPY, 32, &cost->latency, error));
    TRY(time_action(bed, action, host, LARGE_COPY, 2 * COPIES, &large, error));
    cost->rate = LARGE_COPY / fmax(large - cost->latency, large / 2);
    return 0;
}

static int set_work(Testbed *bed, int blocks, int threads, int rounds, FlnError *error)
{
    const BusyLaunch args = {gpu_address(bed->gpu, bed->device->data), 12345, rounds};
    bed->launch = (Launch){"ceilings_busy", .grid = {blocks}, .block = {threads}};
    memcpy(bed->launch.arguments, &args, sizeof args);
    return GPU_CALL(bed->gpu, find_kernel, &bed->launch, &bed->kernel, error);
}

static int measure(Testbed *bed, Ceilings *ceilings, FlnError *error)
{
    Gpu *gpu = bed->gpu;
    const size_t host_bytes = (size_t)2 * COPIES * LARGE_COPY;
    /* Where the API does not say, as many as the largest GPU of its kind. */
    const GpuInfo *info = gpu_info(gpu);
    const int multiprocessors = info->multiprocessors ? info->multiprocessors
                                : info->is_software   ? 1
                                : info->shares_memory ? 32
                                                      : 128;
    /* Several times any GPU's cache. */
    const size_t gpu_bytes = host_bytes + (size_t)multiprocessors * (2 << 20);
    TRY(gpu_allocate(gpu, MEMORY_DEVICE, gpu_bytes, &bed->device, error));
    TRY(gpu_allocate(gpu, MEMORY_PINNED, host_bytes, &bed->pinned, error));
    if (!(bed->pageable = allocate_aligned(host_bytes)))
        return fail_memory(error);
    for (StreamKind kind = 0; kind < STREAM_KINDS; kind++)
        TRY(GPU_CALL(gpu, open_stream, kind, &bed->streams[kind], error));
    TRY(GPU_CALL(gpu, open_event, EVENT_ORDERING, &bed->started, error));

    double seconds;
    const int blocks = 8 * multiprocessors, threads = 256;
    TRY(set_work(bed, blocks, threads, BUSY_ROUNDS, error));
    TRY(time_action(bed, LAUNCH, NULL, 0, 2, &seconds, error));
    ceilings->operation_rate = (double)blocks * threads * BUSY_ROUNDS * BUSY_OPERATIONS / seconds;
    TRY(set_work(bed, 1, 32, 0, error));
    TRY(time_action(bed, LAUNCH, NULL, 0, 100, &ceilings->launch_queued, error));
    TRY(time_action(bed, LAUNCH, NULL, 0, 1, &ceilings->launch_waited, error));
    TRY(time_action(bed, ON_GPU, NULL, 0, 4, &seconds, error));
    ceilings->memory_rate = (double)gpu_bytes / seconds;
    for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
        uint8_t *host = is_pinned ? bed->pinned->data : bed->pageable;
        TRY(time_link(bed, UP, host, &ceilings->up[is_pinned], error));
        TRY(time_link(bed, DOWN, host, &ceilings->down[is_pinned], error));
    }
    TRY(time_action(bed, BOTH_WAYS, bed->pinned->data, LARGE_COPY, 8 * COPIES, &seconds, error));
    ceilings->both_ways_rate =
        2 * LARGE_COPY / fmax(seconds - ceilings->up[1].latency, seconds / 2);
    return 0;
}

int gpu_measure_ceilings(Gpu *gpu, Ceilings *ceilings, FlnError *error)
{
    Testbed bed = {gpu};
    TRY(gpu_enter(gpu, error));
    const int status = measure(&bed, ceilings, error);
    for (StreamKind kind = 0; kind < STREAM_KINDS; kind++)
        GPU_CALL(gpu, close_stream, bed.streams[kind]);
    GPU_CALL(gpu, close_event, bed.started);
    av_buffer_unref(&bed.device);
    av_buffer_unref(&bed.pinned);
    free(bed.pageable);
    spares_free(&gpu->spares);
    gpu_leave(gpu);
    return status;
}
