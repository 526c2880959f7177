/* Gives decoded frames rising times and a duration, whatever the container said of them. */
#pragma once

#include "base/compat.h"
#include "base/error.h"
#include "base/flags.h"
#include "base/frame_grid.h"

typedef struct FrameClock {
    const AVFormatContext *container;
    const AVStream *stream;
    const AVCodecContext *codec;
    AVRational time_base, frame_rate;
    FrameGrid grid;
    bool rate_is_forced; /* by -r, which replaces the timestamps */
    bool starts_at_zero; /* nothing was cut from the front */
    int64_t last_pts, next_pts;
    struct {
        int64_t last;
        int in_order; /* frames since one stepped back, up to a limit */
        bool are_doubted;
    } coded_pts;
    int64_t repaired; /* times that were off by a second or more */
} FrameClock;

/* `flags` are the input's. */
int frame_clock_init(FrameClock *clock, AVFormatContext *container, AVStream *stream,
                     const AVCodecContext *codec, Flags *flags, FlnError *error);
/* In microseconds: the stream's own time at the start of the input, and the input's -ss. */
void frame_clock_start(FrameClock *clock, int64_t origin, int64_t cut_start);

/* Puts what the container said in the frame's pts, which may be AV_NOPTS_VALUE, and duration. */
void frame_clock_read(FrameClock *clock, AVFrame *frame);
/* Whether that time follows on from the last frame that was stamped. */
bool frame_clock_expects(const FrameClock *clock, const AVFrame *frame);
/* Settles the time. `next` is the frame after it, which has been read, or NULL. */
void frame_clock_stamp(FrameClock *clock, AVFrame *frame, const AVFrame *next);
