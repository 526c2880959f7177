#include "pipeline/engine/gpu/interop.h"

#include <string.h>

#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/engine/gpu/repack.h"

typedef struct Repacker {
    Segment segment;
    Gpu *gpu;
    const VideoFormat *format;
    Account *account;
    GpuKernel *kernel;
    GpuEvent *done;      /* slept on, which leaves the core to the codecs */
    FramePool planar;    /* for an import */
    AVBufferRef *packed; /* for an export: FFmpeg's pool */
    AVFrame *ready;
    bool ended;
} Repacker;

/* On FFmpeg's stream, and so after whatever it still has queued for the frame. */
static int launch_and_wait(Repacker *repacker, const AVFrame *planar, const AVFrame *packed,
                           FlnError *error)
{
    const AVHWFramesContext *frames = (const void *)packed->hw_frames_ctx->data;
    const VideoFormat *format = repacker->format;
    GpuStream *stream;
    TRY(GPU_CALL(repacker->gpu, shared_stream, frames->device_ctx, &stream, error));
    Repack args = {.width = format->width,
                   .height = format->height,
                   .chroma_width = plane_width(format, 1),
                   .chroma_height = plane_height(format, 1),
                   .shift = 8 * format->sample_size - format->depth,
                   .interleaved = av_pix_fmt_count_planes(frames->sw_format) == 2,
                   .packs = repacker->packed};
    for (int plane = 0; plane < 3; plane++) {
        args.planar[plane] = (GpuPlane){planar->data[plane], planar->linesize[plane]};
        args.packed[plane] = (GpuPlane){packed->data[plane], packed->linesize[plane]};
    }
    Launch launch = {.grid = {ceil_div(args.width, 128), ceil_div(args.height, 2)},
                     .block = {128, 2}};
    memcpy(launch.arguments, &args, sizeof args);
    TRY(GPU_CALL(repacker->gpu, launch, stream, repacker->kernel, &launch, 1, &(GpuBatch){0},
                 error));
    TRY(GPU_CALL(repacker->gpu, record, stream, repacker->done, error));
    TRY(GPU_CALL(repacker->gpu, poll, repacker->done, true, error));
    return 0;
}

static int allocate_output(const Repacker *repacker, AVFrame *out)
{
    if (repacker->packed)
        return av_hwframe_get_buffer(repacker->packed, out, 0);
    out->format = repacker->format->pix_fmt;
    for (int plane = 0; plane < 3; plane++)
        TRY(pool_get_plane(&repacker->planar, out, plane));
    return 0;
}

static int repack(Repacker *repacker, const AVFrame *in, FlnError *error)
{
    const int64_t start = now_ns();
    AVFrame *out = repacker->ready = av_frame_alloc();
    if (!out || allocate_output(repacker, out) < 0 || av_frame_copy_props(out, in) < 0)
        return fail_gpu_full(error);
    out->width = in->width;
    out->height = in->height;
    TRY(gpu_enter(repacker->gpu, error));
    const int status = repacker->packed ? launch_and_wait(repacker, in, out, error)
                                        : launch_and_wait(repacker, out, in, error);
    gpu_leave(repacker->gpu);
    account_charge(repacker->account, now_ns() - start, 1);
    return status;
}

static bool has_room(const Segment *segment)
{
    return !((const Repacker *)segment)->ready;
}

static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    Repacker *repacker = (Repacker *)segment;
    repacker->ended = !frame;
    const int status = frame ? repack(repacker, frame, error) : 0;
    av_frame_free(&frame);
    return status;
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    (void)wait, (void)error;
    Repacker *repacker = (Repacker *)segment;
    *frame = repacker->ready;
    repacker->ready = NULL;
    return *frame ? 0 : repacker->ended ? AVERROR_EOF : AVERROR(EAGAIN);
}

static void close_repacker(Segment *segment)
{
    Repacker *repacker = (Repacker *)segment;
    FlnError ignored;
    if (gpu_enter(repacker->gpu, &ignored) >= 0) {
        GPU_CALL(repacker->gpu, close_event, repacker->done);
        gpu_leave(repacker->gpu);
    }
    av_frame_free(&repacker->ready);
    av_buffer_unref(&repacker->packed);
    pool_close(&repacker->planar);
    av_free(repacker);
}

static int open_repacker(Segment **segment, const Context *context, const VideoFormat *format,
                         const char *name, FlnError *error)
{
    TRY(gpu_check_sharing(context->gpu, error));
    Repacker *repacker = av_mallocz(sizeof *repacker);
    if (!repacker)
        return fail_memory(error);
    *repacker = (Repacker){{has_room, put, take, close_repacker},
                           context->gpu,
                           format,
                           timings_stage(context->timings, name, IMPLIED, DEVICE_GPU, true)};
    *segment = &repacker->segment;
    TRY(gpu_enter(context->gpu, error));
    int status = GPU_CALL(context->gpu, find_kernel,
                          &(Launch){format->depth > 8 ? "repack_frame_16" : "repack_frame_8"},
                          &repacker->kernel, error);
    if (status >= 0)
        status = GPU_CALL(context->gpu, open_event, EVENT_SLEEPING, &repacker->done, error);
    gpu_leave(context->gpu);
    return status;
}

int gpu_import_open(Segment **segment, const Context *context, const SegmentPlan *plan,
                    FlnError *error)
{
    const VideoFormat *format = &plan->range.route->in;
    TRY(open_repacker(segment, context, format, "unpack", error));
    FramePool *planar = &((Repacker *)*segment)->planar;
    TRY(pool_open(planar, format, gpu_device_allocator(context->gpu), error));
    const int reserved = context->reserves_memory ? 1 + plan->held_later : 0;
    return pool_reserve(planar, EVERY_PLANE, reserved) < 0 ? fail_gpu_full(error) : 0;
}

static int open_packed_pool(AVBufferRef **pool, Gpu *gpu, const VideoFormat *format,
                            FlnError *error)
{
    AVBufferRef *device;
    TRY(gpu_share_with_ffmpeg(gpu, &device, error));
    *pool = av_hwframe_ctx_alloc(device);
    av_buffer_unref(&device);
    if (!*pool)
        return fail_memory(error);
    AVHWFramesContext *frames = (AVHWFramesContext *)(*pool)->data;
    frames->format = AV_PIX_FMT_CUDA;
    frames->sw_format = pix_fmt_on_gpu(format->pix_fmt);
    frames->width = format->width;
    frames->height = format->height;
    const int status = check(error, av_hwframe_ctx_init(*pool), "make frames for the encoder");
    if (status < 0)
        av_buffer_unref(pool);
    return status;
}

int gpu_export_open(Segment **segment, const Context *context, const SegmentPlan *plan,
                    FlnError *error)
{
    const VideoFormat *format = &plan->range.route->out;
    TRY(open_repacker(segment, context, format, "pack", error));
    Repacker *repacker = (Repacker *)*segment;
    AVBufferRef **kept = context->encoder_frames;
    if (!kept)
        return open_packed_pool(&repacker->packed, context->gpu, format, error);
    if (!*kept)
        TRY(open_packed_pool(kept, context->gpu, format, error));
    return (repacker->packed = av_buffer_ref(*kept)) ? 0 : fail_memory(error);
}
