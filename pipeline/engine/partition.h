/* Cuts a placed route into segments. The engine opens them, and the cost model prices them. */
#pragma once

#include "pipeline/engine/segment.h"

/* Each step may be a segment and every other one may follow the cadence, with a transfer on either
 * side and a repack at either end. */
enum { MAX_SEGMENTS = MAX_STEPS * 3 / 2 + 5 };

/* The most frames that a filter which passes them on holds: fps looks one ahead. */
enum { LAVFI_HELD = 2 };

typedef struct Partition {
    SegmentPlan segments[MAX_SEGMENTS];
    int count;
} Partition;

void partition_route(Partition *partition, const Route *route, const Placement *placement,
                     const Settings *settings);
