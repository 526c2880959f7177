/* The segments that run a route in one placement. An engine runs one layout at a time. */
#pragma once

#include "pipeline/engine/cpu/workers.h"
#include "pipeline/engine/partition.h"

/* What all the layouts of a route have in common. The first one opens these segments, which hold
 * frames or state that no group could take over. Start from {route}. */
typedef struct Common {
    const Route *route;
    Workers *workers;
    Segment *segments[2 * MAX_SEGMENTS]; /* in the route's order */
    int count;
} Common;

typedef struct Link {
    Segment *segment;
    bool is_group; /* and so the layout's own */
    bool input_ended;
    /* A segment that passes frames on may still hold some from before a switch, on the wrong side
     * of the link. They cross into this pool as they leave. */
    FramePool strays;
    bool to_gpu;
} Link;

typedef struct Layout {
    Context context;
    Placement placement;
    Link links[2 * MAX_SEGMENTS]; /* each segment may have a range guard before it */
    int count;
    int burst; /* as engine_burst() */
} Layout;

/* For the first layout, `context` must outlive `common`. */
int layout_open(Layout **layout, Common *common, const Context *context, const Placement *placement,
                FlnError *error);
void layout_close(Layout **layout);
/* After its layouts. */
void common_close(Common *common);
