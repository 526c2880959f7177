#pragma once

#include "pipeline/gpu/starter.h"
#include "pipeline/plan/workload.h"

/* What a caller needs to know of this machine. */
typedef struct Survey {
    const Route *route; /* NULL for every stage */
    const Settings *settings;
    GpuStarter *starter;
    const Log *log;

    /* With these two, a close call between the job's placements is timed as well. */
    const Workload *workload;
    const Placement *given;
    bool delays_job; /* so it must be worth its time */
} Survey;
