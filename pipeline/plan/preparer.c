#include "pipeline/plan/preparer.h"

#include "pipeline/plan/vetting.h"

static void *prepare(void *opaque)
{
    Preparer *preparer = opaque;
    FlnError *error = &preparer->error;
    Gpu *gpu = NULL;
    int status = preparer->starter ? starter_get(preparer->starter, &gpu, error) : 0;
    if (status >= 0)
        status = check_worth_trying(gpu, error);
    if (status >= 0)
        status = vet_placement(gpu, engine_route(preparer->engine), &preparer->placement,
                               preparer->log, error);
    if (status >= 0)
        status = engine_prepare(preparer->engine, &preparer->placement, gpu, true,
                                &preparer->layout, error);
    if (gpu && status < 0)
        spares_free(&gpu->spares);
    preparer->gpu = gpu ? gpu : preparer->gpu;
    preparer->status = status;
    preparer->is_done = true;
    return NULL;
}

void preparer_begin(Preparer *preparer, Engine *engine, const Placement *placement,
                    GpuStarter *starter, const Log *log)
{
    *preparer = (Preparer){preparer->gpu, engine, *placement, starter, log};
    preparer->has_thread = !pthread_create(&preparer->thread, NULL, prepare, preparer);
    if (!preparer->has_thread)
        prepare(preparer);
}

int preparer_finish(Preparer *preparer, Layout **layout, FlnError *error)
{
    if (preparer->has_thread)
        pthread_join(preparer->thread, NULL);
    *layout = preparer->layout;
    if (preparer->status < 0)
        *error = preparer->error;
    return preparer->status;
}
