/* Stages that run fused on the CPU. A worker takes one frame through all of them, strip by strip,
 * and other workers take the frames after it. */
#pragma once

#include "pipeline/engine/cpu/workers.h"
#include "pipeline/engine/segment.h"

/* Waking a worker costs about this much, so a frame that takes less is done on the spot. */
enum { CPU_HANDOVER_NS = 5000 };

/* The frames that a full group has in flight: at least, at most, and for `range` if every picture's
 * area is multiplied by `scale`. */
int cpu_group_least_depth(int threads);
int cpu_group_most_depth(int threads);
int cpu_group_depth(int threads, StepRange range, double scale);
/* The most tasks that a group has waiting for the workers, its side pass included. */
int cpu_group_most_tasks(int threads);

/* `output` is where the frames that it makes come from. Without `workers`, put() does the work. */
int cpu_group_open(Segment **segment, const Context *context, Workers *workers, StepRange range,
                   Allocator output, FlnError *error);
