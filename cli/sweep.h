/* What `bench` is asked to time: every size, thread count, set of optimisations and placement. */
#pragma once

#include "pipeline/gpu/starter.h"
#include "pipeline/job.h"
#include "study/race.h"

enum {
    MAX_LIST = 16,
    MAX_PLACEMENTS = 64, /* for one size and one setting */
    MAX_ENTRANTS = 2048,
};

typedef struct Sweep {
    Job *job;
    ChainSpec spec;
    GpuStarter starter;
    Gpu *gpu;
    Footage footage[MAX_LIST];
    Route *routes[MAX_LIST];
    int size_count;
    Race race;
    double predicted_fps[MAX_ENTRANTS];
    bool is_planned[MAX_ENTRANTS]; /* what --place auto would choose for a long clip */
    int group[MAX_ENTRANTS];       /* entrants that differ only in placement share one */
    bool is_subset;                /* there were more placements than the cap */
} Sweep;

int sweep_open(Sweep *sweep, Job *job, FlnError *error);
void sweep_close(Sweep *sweep);
