/* Starting CUDA takes about a third of a second, so it happens on a thread, beside other work. */
#pragma once

#include <pthread.h>

#include "pipeline/gpu/gpu.h"

/* Several chains may share one. */
typedef struct GpuStarter {
    int index;
    pthread_mutex_t lock;
    pthread_t thread;
    bool is_shared; /* by several jobs */
    bool begun, running;
    Gpu *gpu;
    int status;
    FlnError error;
    double seconds; /* that the start took */
} GpuStarter;

static inline GpuStarter starter_for(int card)
{
    return (GpuStarter){.index = card, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void starter_begin(GpuStarter *starter);
/* Begins if nobody has, and waits. The card is lent for as long as the starter lives. */
int starter_get(GpuStarter *starter, Gpu **gpu, FlnError *error);
bool starter_has_begun(GpuStarter *starter);
void starter_close(GpuStarter *starter);
