/* A piece of a running chain: a group of stages on one device, or a libavfilter filter. Frames
 * leave in order. One thread drives all the segments of an engine. */
#pragma once

#include "pipeline/route.h"
#include "pipeline/settings.h"
#include "pipeline/timing.h"

typedef struct Gpu Gpu;
typedef struct Workers Workers;

/* What an engine and its segments borrow, for as long as they live. */
typedef struct Context {
    Settings settings;
    const Log *log;
    Timings *timings;
    Gpu *gpu; /* NULL if nothing runs there */
} Context;

typedef struct Segment Segment;

struct Segment {
    bool (*has_room)(const Segment *segment);
    /* Only with room. Owns the frame from here on, whatever happens. NULL ends the stream. */
    int (*put)(Segment *segment, AVFrame *frame, FlnError *error);
    /* AVERROR(EAGAIN) if no frame is ready, which with `wait` happens only if there is now room;
     * AVERROR_EOF after the last frame. */
    int (*take)(Segment *segment, AVFrame **frame, bool wait, FlnError *error);
    /* Waits for work in flight, and frees. Copes with a segment that failed to open. */
    void (*close)(Segment *segment);
};

/* Some neighbouring steps of a route. */
typedef struct Stretch {
    const Route *route;
    int first, count;
} Stretch;

static inline const Step *stretch_step(Stretch stretch, int index)
{
    return &stretch.route->steps[stretch.first + index];
}

static inline const VideoFormat *stretch_in(Stretch stretch)
{
    return stretch.first < stretch.route->count ? &stretch_step(stretch, 0)->in
                                                : &stretch.route->out;
}

static inline const VideoFormat *stretch_out(Stretch stretch)
{
    return stretch.count ? &stretch_step(stretch, stretch.count - 1)->out : stretch_in(stretch);
}

static inline Account *stretch_account(Stretch stretch, int index, Timings *timings, Device device)
{
    const Step *step = stretch_step(stretch, index);
    return timings_stage(timings, step->name, step->position, device);
}
