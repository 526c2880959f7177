/* A piece of a running chain: a group of stages on one device, or a libavfilter filter. Frames
 * leave in order. One thread drives all the segments of an engine. */
#pragma once

#include "base/dry_run.h"
#include "pipeline/engine/carryover.h"
#include "pipeline/engine/metrics.h"
#include "pipeline/engine/timing.h"
#include "pipeline/route/route.h"
#include "pipeline/route/settings.h"

typedef struct Gpu Gpu;

/* How segments run. What it points to must outlive them. */
typedef struct Context {
    Settings settings;
    const Log *log;
    Timings *timings;
    Gpu *gpu;         /* NULL if nothing runs there */
    Metrics *metrics; /* or NULL */
    DryRun dry_run;
    /* Where to keep FFmpeg's pool of exported frames, or NULL. NVENC keeps them registered, so the
     * pool must outlive an engine that is rebuilt in mid-stream. */
    AVBufferRef **encoder_frames;
    /* Groups on the GPU allocate at once all that they will need there, while the CPU can still
     * take their place. */
    bool reserves_memory;
    bool input_is_in_range; /* no input sample is above its depth's peak, so none is looked at */
    /* If not 0: frames before this time, in microseconds, are there only for ivtc to judge by. */
    int64_t first_wanted;
} Context;

typedef struct Segment Segment;

struct Segment {
    bool (*has_room)(const Segment *segment);
    /* Only with room. Owns the frame from here on, whatever happens. NULL ends the stream. */
    int (*put)(Segment *segment, AVFrame *frame, FlnError *error);
    /* AVERROR(EAGAIN) if no frame is ready, which with `wait` means that nothing is in flight and
     * that there is room; AVERROR_EOF after the last frame. */
    int (*take)(Segment *segment, AVFrame **frame, bool wait, FlnError *error);
    /* Waits for work in flight, and frees. Copes with a segment that failed to open. */
    void (*close)(Segment *segment);

    /* Groups of stages have the rest. A group takes frames between resume() and suspend(), and may
     * be opened on any thread. `carryovers` has one for each step of the route. */
    int (*resume)(Segment *segment, Carryover *carryovers, FlnError *error);
    /* Optional: starts the work that waits for more frames to fill a batch. */
    int (*flush)(Segment *segment, FlnError *error);
    /* Only with nothing in flight. */
    int (*suspend)(Segment *segment, FlnError *error);
};

/* Some neighbouring steps of a route. */
typedef struct StepRange {
    const Route *route;
    int first, count;
} StepRange;

typedef enum SegmentKind {
    SEGMENT_CPU,
    SEGMENT_GPU, /* with no steps, a bare transfer */
    SEGMENT_LAVFI,
    SEGMENT_FIELD_ORDER,
    SEGMENT_CADENCE, /* between combing and the stage that follows the cadence; no steps */
    SEGMENT_IMPORT,  /* of FFmpeg's CUDA frames; no steps */
    SEGMENT_EXPORT,  /* likewise */
} SegmentKind;

/* What one segment is to do. */
typedef struct SegmentPlan {
    SegmentKind kind;
    StepRange range;
    bool from_gpu, to_gpu; /* whether its frames arrive, and leave, on the GPU */
    bool feeds_gpu; /* SEGMENT_CPU: some plane of its output is uploaded, so it is best pinned */
    int held_later; /* with to_gpu: the most of its frames that later segments hold at once */
    int ordinal;    /* among the segments of its kind */
} SegmentPlan;

static inline const Step *range_step(StepRange range, int index)
{
    return &range.route->steps[range.first + index];
}

static inline const VideoFormat *range_in(StepRange range)
{
    return range.first < range.route->count ? &range_step(range, 0)->in : &range.route->out;
}

static inline const VideoFormat *range_out(StepRange range)
{
    return range.count ? &range_step(range, range.count - 1)->out : range_in(range);
}

/* Whether its frames must leave with its last stage's result as a note. */
static inline bool range_feeds_cadence(StepRange range)
{
    return range.count && route_follows_cadence(range.route, range.first + range.count);
}

static inline Account *range_account(StepRange range, int index, Timings *timings, Device device)
{
    const Step *step = range_step(range, index);
    return timings_stage(timings, step->name, step->position, device, step->stage);
}
