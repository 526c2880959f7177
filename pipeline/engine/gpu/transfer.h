/* Frames on either side of the link. */
#pragma once

#include "pipeline/engine/gpu/gpu.h"

/* The same picture on both sides. A plane that is shared between them stays put. */
typedef struct Transfer {
    AVFrame *host, *device;
} Transfer;

/* `fresh` planes come from the pool, and the others are shared with `like`. These two fail only for
 * want of memory. */
int frame_fill_planes(AVFrame *frame, const AVFrame *like, const FramePool *pool,
                      const bool fresh[MAX_PLANES]);
/* A new frame with such planes, and the properties of `like`. Free it even after a failure. */
int frame_make_counterpart(AVFrame **made, const AVFrame *like, const FramePool *pool,
                           const bool fresh[MAX_PLANES]);

typedef enum Reader {
    READER_DRIVER, /* takes any memory */
    READER_LINK,   /* needs it pinned */
    READER_KERNEL, /* and the rows aligned too */
} Reader;

/* Returns whether these planes of a host's frame can be read as they are. This and the next two
 * need gpu_enter(). */
int frame_suits(Gpu *gpu, const AVFrame *frame, const VideoFormat *format,
                const bool planes[MAX_PLANES], Reader reader, FlnError *error);

/* Queues the copies. */
int transfer_queue(Gpu *gpu, GpuStream *stream, CopyDirection direction, Transfer transfer,
                   const VideoFormat *format, FlnError *error);
/* Replaces the frame by one whose `planes` have crossed the link into `pool`, and waits for that.
 */
int frame_cross(Gpu *gpu, GpuStream *stream, CopyDirection direction, const FramePool *pool,
                const bool planes[MAX_PLANES], AVFrame **frame, FlnError *error);
/* Likewise for a whole frame, unless it is on that side already. */
int frame_bring(Gpu *gpu, bool shares_frames, CopyDirection direction, const FramePool *pool,
                AVFrame **frame, FlnError *error);
