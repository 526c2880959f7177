#include "pipeline/engine/gpu/starter.h"

#include "base/clock.h"

static void *start(void *opaque)
{
    GpuStarter *starter = opaque;
    const int64_t begin = now_ns();
    starter->status = gpu_open(&starter->gpu, starter->choice, &starter->error);
    starter->seconds = seconds_since(begin);
    starter->is_done = true;
    return NULL;
}

void starter_begin(GpuStarter *starter)
{
    pthread_mutex_lock(&starter->lock);
    if (!starter->begun) {
        starter->running = !pthread_create(&starter->thread, NULL, start, starter);
        if (!starter->running)
            start(starter);
    }
    starter->begun = true;
    pthread_mutex_unlock(&starter->lock);
}

static void join(GpuStarter *starter)
{
    pthread_mutex_lock(&starter->lock);
    if (starter->running)
        pthread_join(starter->thread, NULL);
    starter->running = false;
    pthread_mutex_unlock(&starter->lock);
}

int starter_get(GpuStarter *starter, Gpu **gpu, FlnError *error)
{
    starter_begin(starter);
    join(starter);
    *gpu = starter->gpu;
    if (starter->status < 0)
        *error = starter->error;
    return starter->status;
}

void starter_close(GpuStarter *starter)
{
    join(starter);
    gpu_release(&starter->gpu);
}
