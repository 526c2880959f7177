/* Frames that loop in host memory, for timing a chain without its codecs. */
#pragma once

#include "base/flags.h"
#include "base/pool.h"

enum { FOOTAGE_FRAMES = 12 };

typedef struct Footage {
    AVFrame **frames;
    int count;
    VideoFormat format;
} Footage;

/* Free any of these even after a failure. */
int footage_decode(Footage *footage, const char *path, Flags *flags, const Log *log,
                   FlnError *error);
/* Textured and noisy, and moving from field to field if the format is interlaced. */
int footage_generate(Footage *footage, const VideoFormat *format, int count, FlnError *error);
/* `count` frames in their own memory from `allocator`, as a decoder would leave them. */
int footage_copy(Footage *copy, const Footage *footage, int count, Allocator allocator,
                 FlnError *error);
/* The same pictures after a chain, on the CPU. */
int footage_filter(Footage *filtered, const Footage *footage, const char *chain, FlnError *error);
void footage_free(Footage *footage);

/* How many frames a loop should have if it is to take about this much memory at most. */
static inline int footage_frames_within(const VideoFormat *format, size_t bytes)
{
    return (int)av_clip64((int64_t)(bytes / FFMAX(format_bytes(format), 1)), 3, FOOTAGE_FRAMES);
}

/* A new reference to the endless loop's frame of this number, with its time; NULL if out of memory.
 */
AVFrame *footage_frame(const Footage *footage, int64_t number);

/* At 30000/1001 frames a second, with square pixels. */
VideoFormat footage_format(int width, int height, enum AVPixelFormat pix_fmt, bool interlaced);
