/* Short measurements of one chain on generated frames. Each gives seconds for a frame. */
#pragma once

#include "pipeline/footage.h"
#include "pipeline/segment.h"

/* A band is as wide as a large frame, and short enough to stay in a core's cache. */
typedef enum ProbeSize { PROBE_TINY, PROBE_SMALL, PROBE_LARGE, PROBE_BAND, PROBE_SIZES } ProbeSize;

/* Start from {settings, gpu, seconds}. Frames are made on first use. */
typedef struct Prober {
    Settings settings;
    Gpu *gpu;
    double seconds;                                          /* for each measurement */
    Footage footage[PROBE_SIZES][2], pinned[PROBE_SIZES][2]; /* at 8 and 10 bits */
} Prober;

typedef struct Probe {
    Prober *prober;
    ProbeSize size;
    bool deep;
    Route *route;
} Probe;

int probe_open(Probe *probe, Prober *prober, const char *chain, ProbeSize size, bool deep,
               FlnError *error);
void probe_close(Probe *probe);
void prober_close(Prober *prober);

/* `elapsed` is from frame to frame, and `busy` what the stages took of it. */
int probe_engine(const Probe *probe, Device device, int threads, double *elapsed, double *busy,
                 FlnError *error);
/* The kernels alone, in full batches or one frame at a time. */
int probe_kernels(const Probe *probe, bool in_batches, double *seconds, FlnError *error);
/* A step of libavfilter's, at its own format. */
int probe_foreign(const Step *step, const Settings *settings, double *elapsed, double *processor,
                  FlnError *error);
