/* Variants of how a chain runs. Each is a series in the results. */
#pragma once

#include "study/emulator.h"

typedef struct Variant {
    const char *series;
    Device device;
    unsigned without;
    int threads; /* 0 for the quad-core's */
    bool is_plain_c;
    GpuApi api; /* if not the study's own */
    Emulation emulation;
    bool uses_nvdec;
} Variant;

#define QUAD_CORE "quad-core"
#define PLAIN_C   "plain C, 1 thread"
#define NAIVE_GPU "naive GPU"
#define TUNED_GPU "tuned GPU"

/* The naive program is our model of one from 2009, and the tuned one is the product. Plain C comes
 * last, so that the first FAST_VARIANTS leave it out. */
enum { VARIANT_QUAD_CORE, VARIANT_NAIVE_GPU, VARIANT_TUNED_GPU, VARIANT_PLAIN_C, USUAL_VARIANTS };
enum { FAST_VARIANTS = VARIANT_PLAIN_C };

extern const Variant usual_variants[USUAL_VARIANTS];
