/* Ways to run a chain. Each is a series in the results. */
#pragma once

#include "pipeline/settings.h"

typedef struct Way {
    const char *series;
    Device device;
    unsigned without;
    int threads; /* 0 for the quad-core's */
    bool is_plain_c;
} Way;

#define QUAD_CORE "quad-core"
#define PLAIN_C   "plain C, 1 thread"
#define NAIVE_GPU "naive GPU"
#define TUNED_GPU "tuned GPU"

/* The naive program is our model of one from 2009, and the tuned one is the product. Plain C comes
 * last, so that the first FAST_WAYS leave it out. */
enum { WAY_QUAD_CORE, WAY_NAIVE_GPU, WAY_TUNED_GPU, WAY_PLAIN_C, USUAL_WAYS };
enum { FAST_WAYS = WAY_PLAIN_C };

extern const Way usual_ways[USUAL_WAYS];
