/* Sets a placement up on a thread of its own, GPU and all, while the engine runs on. It takes all
 * the memory that the placement will need, so that the switch cannot fail for want of it. */
#pragma once

#include "pipeline/engine/engine.h"
#include "pipeline/engine/gpu/starter.h"

typedef struct Preparer {
    Gpu *gpu; /* once a finished preparation has used it */

    Engine *engine;
    Placement placement;
    GpuStarter *starter;
    const Log *log;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_done;
    Layout *layout;
    int status;
    FlnError error;
} Preparer;

/* `starter` is NULL if the placement needs no GPU. preparer_finish() must follow. */
void preparer_begin(Preparer *preparer, Engine *engine, const Placement *placement,
                    GpuStarter *starter, const Log *log);
/* Waits, unless it is done. */
int preparer_finish(Preparer *preparer, Layout **layout, FlnError *error);

static inline bool preparer_is_done(const Preparer *preparer)
{
    return preparer->is_done;
}
