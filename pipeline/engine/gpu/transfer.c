#include "pipeline/engine/gpu/transfer.h"

int frame_fill_planes(AVFrame *frame, const AVFrame *like, const FramePool *pool,
                      const bool fresh[MAX_PLANES])
{
    for (int plane = 0; plane < pool->format.planes; plane++)
        TRY(fresh[plane] ? pool_get_plane(pool, frame, plane)
                         : frame_share_plane(frame, like, plane));
    return 0;
}

int frame_make_counterpart(AVFrame **made, const AVFrame *like, const FramePool *pool,
                           const bool fresh[MAX_PLANES])
{
    AVFrame *frame = *made = av_frame_alloc();
    if (!frame)
        return AVERROR(ENOMEM);
    frame->format = like->format;
    frame->width = like->width;
    frame->height = like->height;
    TRY(av_frame_copy_props(frame, like));
    return frame_fill_planes(frame, like, pool, fresh);
}

int frame_suits(Gpu *gpu, const AVFrame *frame, const VideoFormat *format,
                const bool planes[MAX_PLANES], Reader reader, FlnError *error)
{
    const uintptr_t alignment =
        reader == READER_KERNEL ? (uintptr_t)(ROW_ALIGN * format->sample_size) : 1;
    for (int plane = 0; plane < format->planes; plane++) {
        if (!planes[plane])
            continue;
        const int memory = reader == READER_DRIVER
                               ? MEMORY_PINNED
                               : GPU_CALL(gpu, locate, frame->data[plane], error);
        if (memory != MEMORY_PINNED || frame->linesize[plane] <= 0 ||
            ((uintptr_t)frame->data[plane] | (uintptr_t)frame->linesize[plane]) % alignment)
            return FFMIN(memory, 0);
    }
    return 1;
}

int transfer_queue(Gpu *gpu, GpuStream *stream, CopyDirection direction, Transfer transfer,
                   const VideoFormat *format, FlnError *error)
{
    const AVFrame *to = direction == COPY_UP ? transfer.device : transfer.host,
                  *from = direction == COPY_UP ? transfer.host : transfer.device;
    for (int plane = 0; plane < format->planes; plane++) {
        const GpuCopy copy = {direction,
                              to->data[plane],
                              from->data[plane],
                              plane_row_bytes(format, plane),
                              (size_t)plane_height(format, plane),
                              (size_t)to->linesize[plane],
                              (size_t)from->linesize[plane]};
        if (copy.to != copy.from)
            TRY(gpu_copy(gpu, stream, copy, error));
    }
    return 0;
}

/* The link takes no rows that run upwards, as those of libavfilter's vflip do. */
static int turn_rows_down(AVFrame **frame, const VideoFormat *format, FlnError *error)
{
    bool runs_up = false;
    for (int plane = 0; plane < format->planes; plane++)
        runs_up |= (*frame)->linesize[plane] < 0;
    if (!runs_up)
        return 0;
    FramePool pool;
    AVFrame *copy =
        pool_open(&pool, format, (Allocator){0}, error) < 0 ? NULL : pool_copy(&pool, *frame);
    pool_close(&pool);
    if (!copy)
        return fail_memory(error);
    av_frame_free(frame);
    *frame = copy;
    return 0;
}

int frame_cross(Gpu *gpu, GpuStream *stream, CopyDirection direction, const FramePool *pool,
                const bool planes[MAX_PLANES], AVFrame **frame, FlnError *error)
{
    const bool is_upload = direction == COPY_UP;
    TRY(is_upload ? turn_rows_down(frame, &pool->format, error) : 0);
    AVFrame *made;
    int status =
        frame_make_counterpart(&made, *frame, pool, planes) < 0
            ? fail_gpu_full(error)
            : transfer_queue(gpu, stream, direction,
                             is_upload ? (Transfer){*frame, made} : (Transfer){made, *frame},
                             &pool->format, error);
    status = gpu_finish_after(gpu, stream, status, error);
    if (status >= 0)
        FFSWAP(AVFrame *, made, *frame);
    av_frame_free(&made);
    return status;
}

static int is_on_side(Gpu *gpu, bool shares_frames, CopyDirection direction,
                      const VideoFormat *format, const AVFrame *frame, FlnError *error)
{
    if (shares_frames && direction == COPY_UP)
        return frame_suits(gpu, frame, format, EVERY_PLANE, READER_KERNEL, error);
    const int memory = GPU_CALL(gpu, locate, frame->data[0], error);
    return memory < 0 ? memory : (memory == MEMORY_DEVICE) == (direction == COPY_UP);
}

static int cross_alone(Gpu *gpu, CopyDirection direction, const FramePool *pool, AVFrame **frame,
                       FlnError *error)
{
    GpuStream *stream;
    TRY(GPU_CALL(gpu, open_stream, STREAM_COMPUTE, &stream, error));
    const int status = frame_cross(gpu, stream, direction, pool, EVERY_PLANE, frame, error);
    GPU_CALL(gpu, close_stream, stream);
    return status;
}

int frame_bring(Gpu *gpu, bool shares_frames, CopyDirection direction, const FramePool *pool,
                AVFrame **frame, FlnError *error)
{
    TRY(gpu_enter(gpu, error));
    int status = is_on_side(gpu, shares_frames, direction, &pool->format, *frame, error);
    if (!status)
        status = cross_alone(gpu, direction, pool, frame, error);
    gpu_leave(gpu);
    return FFMIN(status, 0);
}
