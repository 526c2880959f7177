/* What `bench` is asked to time: every size, thread count, set of optimisations and placement. */
#pragma once

#include "cli/option_list.h"
#include "cli/subject.h"
#include "pipeline/bench/comparison.h"

enum {
    MAX_PLACEMENTS = 64, /* for one size and one setting */
    MAX_CANDIDATES = 2048,
};

typedef struct Sweep {
    Job *job;
    ChainSpec spec;
    GpuStarter starter;
    Gpu *gpu;
    bool times_whole_jobs, is_graph;
    Subject subject;   /* of those */
    Workload workload; /* likewise */
    FrameLoop frame_loop[MAX_LIST];
    Route *routes[MAX_LIST];
    int size_count;
    Comparison comparison;
    double predicted_fps[MAX_CANDIDATES];
    bool is_planned[MAX_CANDIDATES]; /* the model's choice */
    bool is_live[MAX_CANDIDATES];    /* a whole job that places itself as it runs */
    bool is_subset;                  /* there were more placements than the cap */
} Sweep;

int sweep_open(Sweep *sweep, Job *job, FlnError *error);
void sweep_close(Sweep *sweep);
