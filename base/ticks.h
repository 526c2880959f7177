/* Media time: microseconds, or ticks of a time base. */
#pragma once

#include <libavutil/avutil.h>

/* A span of time in microseconds. */
typedef struct Cut {
    int64_t start, end;
} Cut;

#define ENDLESS (INT64_MAX / 4)

/* The times that an input's cut has once its start is moved to `shift`. */
static inline Cut cut_shifted(Cut cut, int64_t shift)
{
    return (Cut){shift, cut.end - cut.start + shift};
}

static inline int64_t to_microseconds(int64_t ticks, AVRational time_base)
{
    return av_rescale_q(ticks, time_base, AV_TIME_BASE_Q);
}

/* An end that is ENDLESS, give or take a cut's start, stays so. */
static inline int64_t to_ticks(int64_t microseconds, AVRational time_base)
{
    return microseconds >= ENDLESS / 2 ? ENDLESS
                                       : av_rescale_q(microseconds, AV_TIME_BASE_Q, time_base);
}

/* At least 1, which is also the answer for an unknown rate. */
static inline int64_t ticks_per_frame(AVRational frame_rate, AVRational time_base)
{
    const int64_t ticks = frame_rate.num > 0 ? av_rescale_q(1, av_inv_q(frame_rate), time_base) : 1;
    return FFMAX(1, ticks);
}
