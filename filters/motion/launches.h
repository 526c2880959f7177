/* What the motion kernels are told. */
#pragma once

#include "filters/motion/block.h"

enum {
    LOAD_RUN = 8,     /* samples that one thread makes of a picture */
    SEARCH_LANES = 8, /* threads that share a block */
    SEARCH_THREADS = 128,
};

/* One launch serves planes of the same size, such as both of chroma. */
typedef struct PlaneStack {
    int first, count;
    int blocks_down; /* for one plane, once */
} PlaneStack;

typedef struct BlurLaunch {
    PlaneStack stack;
    WordPlane to, from;
    Scanning scanning;
} BlurLaunch;

typedef struct SearchLaunch {
    WordPlane level;
    VectorGrid grid, above;
    Scanning scanning;
    bool is_top;
    int first_neighbour; /* of those that are only predicted */
    int range;
} SearchLaunch;
