/* Times one placement of a route on looping footage, from host memory to host memory. Each run has
 * an engine of its own, so that any number of trials can take turns. */
#pragma once

#include "pipeline/engine.h"
#include "pipeline/footage.h"

typedef struct Trial {
    const Route *route;
    Placement placement;
    Settings settings;
    Gpu *gpu; /* or NULL if the placement needs none */
    const Footage *footage;
    bool times_every_batch;

    json_t *split;   /* timings_json() for one input frame of the latest run */
    json_t *figures; /* what stats found during trial_checksum() */
} Trial;

/* After a warm-up, runs for at least `seconds` and gives the input frames a second. */
int trial_run(Trial *trial, double seconds, double *fps, FlnError *error);
/* A hash of every sample that the footage's first frames give, and of any figures. */
int trial_checksum(Trial *trial, uint64_t *checksum, FlnError *error);
void trial_close(Trial *trial);
