/* Short measurements of one chain on generated frames. */
#pragma once

#include "pipeline/bench/frame_loop.h"
#include "pipeline/plan/profile.h"

typedef enum ProbeSize {
    PROBE_TINY,
    PROBE_SMALL, /* three frames, which stay in a core's cache */
    PROBE_BAND,  /* as wide as a large frame, and short enough to stay there too */
    PROBE_LARGE,
    PROBE_SMALL_LOOP, /* a dozen, which stay in the cache that the cores share */
    PROBE_SIZES,
} ProbeSize;

/* Start from {settings, gpu}. Frames are made on first use. */
typedef struct Prober {
    Settings settings;
    Gpu *gpu;

    FrameLoop frame_loop[PROBE_SIZES][2], pinned[PROBE_SIZES][2]; /* at 8 and 10 bits */
} Prober;

typedef struct Probe {
    Prober *prober;
    ProbeSize size;
    bool deep;
    Route *route;
} Probe;

/* The stage is the route's last step. */
int probe_open_stage(Probe *probe, Prober *prober, const char *name, const char *arguments,
                     ProbeSize size, bool deep, FlnError *error);
void probe_close(Probe *probe);
void prober_close(Prober *prober);

/* Seconds for a frame. */
typedef struct Pace {
    double elapsed; /* from one to the next */
    double busy;    /* of the cores together, on its pixels */
} Pace;

typedef struct Exercise {
    const char *chain, *place; /* as for -vf and --place */
    ProbeSize size;
    int threads;
    double seconds;
} Exercise;

/* The whole engine, running. */
int probe_engine(Prober *prober, Exercise exercise, Pace *pace, FlnError *error);
/* What it costs one thread to wake another that sleeps. */
int probe_handover(double *seconds, FlnError *error);
/* A chain of one stage, on one core or in the kernels alone: seconds for one of its operations,
 * when frames come `batch` at a time, or as many as the GPU takes. */
int probe_operation(const Probe *probe, Device device, int batch, double *seconds, FlnError *error);
/* A step of libavfilter's, at its own format. `cost` starts as zeros, but for its key. */
int probe_lavfi(const Step *step, const Settings *settings, LavfiCost *cost, FlnError *error);
