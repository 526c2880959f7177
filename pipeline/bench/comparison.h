/* Times several candidates in turns, so that a drift in the machine's speed affects all alike. */
#pragma once

#include "pipeline/bench/statistics.h"
#include "pipeline/bench/timed_run.h"

typedef struct Candidate {
    TimedRun timed_run;
    const FrameLoop *pageable; /* a pinned copy is made for each turn that needs one */
    Samples fps, kernel_seconds;
    uint64_t checksum;
} Candidate;

typedef struct Comparison {
    Candidate *candidates;
    int count;
    int rounds;
    int least_rounds; /* or 0 for three */
    double seconds;   /* for all of it */
    /* Called between turns; a negative result ends the comparison. May be NULL. */
    int (*between)(void *opaque, double done, FlnError *error);
    /* If set, takes the place of timed_run_run(), and there are no frame loops or checksums. */
    int (*run_whole)(void *opaque, int index, double *fps, FlnError *error);
    /* Optional, both or neither: around each candidate's timed run. */
    int (*begin_turn)(void *opaque, int index, FlnError *error);
    void (*end_turn)(void *opaque, int index);
    void *opaque;
} Comparison;

/* Takes each candidate's checksum, and then its samples. Slow chains get fewer rounds, down to
 * the least, and beyond that take longer than was asked. */
int comparison_run(const Comparison *comparison, FlnError *error);
void comparison_free(Comparison *comparison);
