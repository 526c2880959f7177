#pragma once

#include "pipeline/route/route.h"

/* What the planner knows of a job apart from its chain. */
typedef struct Workload {
    double frames; /* of input; 0 counts as endless */
    /* Seconds of one core that the codecs take for a pixel of input, and for one of output. */
    double decode_cost, encode_cost;
    bool input_is_pageable; /* the decoder cannot write into pinned memory */
    uint32_t codecs;        /* a hash of their names and options; 0 if they are the caller's own */
    bool codecs_are_measured;
    bool runs_alone; /* its process does little but run the chain and the codecs */
} Workload;

static inline double format_pixels(const VideoFormat *format)
{
    return (double)format->width * format->height;
}

/* `format` is that of some point of the route. */
static inline double frames_for_each_input(const Route *route, const VideoFormat *format)
{
    const bool has_rates = format->frame_rate.num && route->in.frame_rate.num;
    return has_rates ? av_q2d(format->frame_rate) / av_q2d(route->in.frame_rate) : 1;
}

/* Of one core, for an input frame. */
static inline double codec_seconds(const Workload *workload, const Route *route)
{
    return workload->decode_cost * format_pixels(&route->in) +
           workload->encode_cost * format_pixels(&route->out) *
               frames_for_each_input(route, &route->out);
}

/* Without a frame rate, it guesses a usual one. */
static inline double clip_seconds(const Route *route, double frames)
{
    return frames / (route->in.frame_rate.num ? av_q2d(route->in.frame_rate) : 25);
}
