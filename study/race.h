/* Several ways of running chains, timed in turns so that drift hurts none of them. */
#pragma once

#include "pipeline/trial.h"
#include "study/statistics.h"

typedef struct Entrant {
    Trial trial;
    const Footage *pageable; /* a pinned copy is made for each turn that needs one */
    Samples fps, kernel_seconds;
    uint64_t checksum;
} Entrant;

typedef struct Race {
    Entrant *entrants;
    int count;
    int rounds;
    double seconds; /* for all of it */
    /* Called between turns; a negative result ends the race. May be NULL. */
    int (*between)(void *opaque, double done, FlnError *error);
    void *opaque;
} Race;

/* Takes each entrant's checksum, and then its samples. Slow chains get fewer rounds, down to three,
 * and beyond that take longer than was asked. */
int race_run(const Race *race, FlnError *error);
void race_free(Race *race);
