/* Starting a GPU takes about a third of a second, so it happens on a thread, beside other work. */
#pragma once

#include <pthread.h>

#include "pipeline/engine/gpu/gpu.h"

/* Several chains may share one. */
typedef struct GpuStarter {
    GpuChoice choice;
    pthread_mutex_t lock;
    pthread_t thread;
    bool is_shared; /* by several jobs */
    bool begun, running;
    atomic_bool is_done;
    Gpu *gpu;
    int status;
    FlnError error;
    double seconds; /* that the start took */
} GpuStarter;

static inline GpuStarter starter_for(GpuChoice choice)
{
    return (GpuStarter){.choice = choice, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void starter_begin(GpuStarter *starter);
/* Begins if nobody has, and waits. The GPU is lent for as long as the starter lives. */
int starter_get(GpuStarter *starter, Gpu **gpu, FlnError *error);
void starter_close(GpuStarter *starter);

/* Whether starter_get() would answer at once. */
static inline bool starter_is_done(const GpuStarter *starter)
{
    return starter->is_done;
}
