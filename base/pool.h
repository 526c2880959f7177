/* Recycled picture memory, one buffer a plane, so that frames can share the planes that a stage
 * leaves alone. Host, pinned and device memory have the same layout and differ in the allocator. */
#pragma once

#include <libavutil/buffer.h>

#include "base/format.h"

enum {
    ROW_ALIGN = 64, /* samples: rows start at, and are padded to, multiples of this */
    OVERREAD = 256, /* bytes that may be read past the end of any row */
};

/* All zeros means ordinary host memory. `opaque` must outlive the pools that allocate with it. */
typedef struct Allocator {
    AVBufferRef *(*allocate)(void *opaque, size_t size);
    void *opaque;
} Allocator;

AVBufferRef *allocate_host(void *opaque, size_t size);

/* Buffers of `size` bytes, with OVERREAD more behind them. NULL if out of memory. */
AVBufferPool *buffer_pool_open(size_t size, Allocator allocator);

/* Allocates now, so that `count` buffers can be in use at once. Fails only for want of memory. */
int buffer_pool_reserve(AVBufferPool *pool, int count);

typedef struct FramePool {
    VideoFormat format;
    AVBufferPool *planes[MAX_PLANES];
} FramePool;

static inline size_t plane_pitch(const VideoFormat *format, int plane)
{
    return (size_t)(FFALIGN(plane_width(format, plane), ROW_ALIGN) * format->sample_size);
}

/* For planar formats. A pool that failed to open, or is all zeros, can be closed too. */
int pool_open(FramePool *pool, const VideoFormat *format, Allocator allocator, FlnError *error);
/* Buffers that are still in use stay valid. */
void pool_close(FramePool *pool);

#define EVERY_PLANE ((const bool[MAX_PLANES]){true, true, true, true})

/* As buffer_pool_reserve(), for the planes that are marked. */
int pool_reserve(const FramePool *pool, const bool planes[MAX_PLANES], int count);

/* Any thread may call these. They fail only for want of memory. */
int pool_get_plane(const FramePool *pool, AVFrame *frame, int plane);
/* A new frame with the pixels and properties of `frame`, or NULL. */
AVFrame *pool_copy(const FramePool *pool, const AVFrame *frame);

/* Makes one plane of `to` a reference to the same plane of `from`. */
int frame_share_plane(AVFrame *to, const AVFrame *from, int plane);
/* Whether rows run downwards and have OVERREAD bytes behind them. */
bool frame_is_padded(const AVFrame *frame, const VideoFormat *format);
