/* What each step of a route would cost on either device, before its neighbours are known. */
#pragma once

#include "pipeline/plan/profile.h"

/* Seconds for each of the chain's input frames. */
typedef struct StepCost {
    double rate;                    /* the step's input frames for each of the chain's */
    double cpu;                     /* of one core, with everything in its cache */
    double serial;                  /* on the engine's thread, for libavfilter */
    double gpu;                     /* in the kernels */
    double gpu_latency;             /* for each batch, whatever its length */
    int launches;                   /* for each batch */
    bool passes_on, in_place, pads; /* as in LavfiCost */
} StepCost;

/* `scale` multiplies every picture's area. */
int price_step(StepCost *cost, const Profile *profile, const Route *route, int index, int threads,
               double scale, FlnError *error);

/* The pinned link's time for copies that would take `up` and `down` seconds on their own. */
double price_both_ways(const Ceilings *ceilings, double up, double down);
