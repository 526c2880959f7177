#pragma once

#include <stdbool.h>

/* What the planner knows of a job apart from its chain. */
typedef struct Workload {
    double frames; /* of input; 0 counts as endless */
    /* Seconds of one core that the codecs take for a pixel of input, and for one of output. */
    double decode_cost, encode_cost;
    bool input_is_pageable; /* the decoder cannot write into pinned memory */
} Workload;
