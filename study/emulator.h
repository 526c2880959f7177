/* Changes what the GPU's calls cost, between the engine and the back end. Only the study does this,
 * and for one GPU on one thread at a time. */
#pragma once

#include "pipeline/engine/gpu/gpu.h"

/* All zeros changes nothing. */
typedef struct Emulation {
    double delay;     /* seconds that the host loses in each copy, launch and replay */
    double link_rate; /* the most bytes a second each way; or 0 */
    /* With either, the calls are the same but the pictures come out wrong. */
    bool omits_bytes;   /* a plane's copy moves one sample */
    bool omits_kernels; /* a launch runs an empty kernel */
} Emulation;

static inline bool emulation_spoils(const Emulation *emulation)
{
    return emulation->omits_bytes || emulation->omits_kernels;
}

/* Between the two, the GPU's streams and events must be opened and closed. */
int emulation_begin(Gpu *gpu, const Emulation *emulation, FlnError *error);
/* Does nothing if none has begun. */
void emulation_end(void);
