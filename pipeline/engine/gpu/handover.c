#include "pipeline/engine/gpu/handover.h"

#include <stdlib.h>

static int move_state(Carryover *carryover, const Streams *streams, int index,
                      CopyDirection direction, FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    const GpuStage *gpu_stage = &streams->program.stages[index];
    const size_t size = gpu_stage->stage->state_size;
    void *host = allocate_aligned(size), *device = gpu_stage->state->data;
    if (!host)
        return fail_memory(error);
    const bool is_upload = direction == COPY_UP;
    if (is_upload)
        carryover_load_state(carryover, DEVICE_GPU, host);
    const GpuCopy copy =
        copy_of_bytes(direction, is_upload ? device : host, is_upload ? host : device, size);
    int status = gpu_copy(gpu, streams->compute, copy, error);
    status = gpu_finish_after(gpu, streams->compute, status, error);
    if (status >= 0 && !is_upload && carryover_save_state(carryover, DEVICE_GPU, host) < 0)
        status = fail_memory(error);
    free(host);
    return status;
}

static int move_frames(const Carryover *carryover, const Streams *streams, CopyDirection direction,
                       const FramePool *pool, const bool planes[MAX_PLANES], FlnError *error)
{
    HeldFrame *held;
    for (int i = 0; (held = window_held(&carryover->window, i)); i++)
        TRY(frame_cross(streams->program.gpu, streams->compute, direction, pool, planes,
                        &held->frame, error));
    return 0;
}

int carryover_upload(Carryover *carryover, const Streams *streams, int index, const FramePool *pool,
                     const bool planes[MAX_PLANES], FlnError *error)
{
    TRY(move_frames(carryover, streams, COPY_UP, pool, planes, error));
    return carryover->state ? move_state(carryover, streams, index, COPY_UP, error) : 0;
}

int carryover_download(Carryover *carryover, const Streams *streams, int index,
                       const bool planes[MAX_PLANES], FlnError *error)
{
    const Stage *stage = carryover->window.stage;
    carryover_drop_sides(carryover);
    FramePool pool;
    int status = pool_open(&pool, &stage->in, (Allocator){0}, error);
    if (status >= 0)
        status = move_frames(carryover, streams, COPY_DOWN, &pool, planes, error);
    pool_close(&pool);
    TRY(status);
    return stage->state_size && carryover->window.has_output
               ? move_state(carryover, streams, index, COPY_DOWN, error)
               : 0;
}
