#include "pipeline/plan/shortlist.h"

#include "pipeline/plan/search.h"
#include "pipeline/route/placement.h"

/* How much faster than predicted a chain can be, since the profile may be another machine's. */
static const double DOUBT = 2.5;

/* Returns its index. */
static int add(Shortlist *list, Contest *contest, const Model *model, const Placement *placement)
{
    int index = 0;
    while (index < contest->count && !placement_equals(&list->placements[index], placement))
        index++;
    contest->count += index == contest->count;
    list->placements[index] = *placement;
    Prediction *prediction = &list->predictions[index];
    model_predict(model, placement, prediction);
    const double outputs = frames_for_each_input(model->route, &model->route->out);
    contest->entrants[index] =
        (Entrant){DOUBT * outputs / prediction->chain_period, prediction->chain_work};
    return index;
}

void shortlist_draw(Shortlist *list, Contest *contest, const Model *model, const Placement *given,
                    const Placement *favourite)
{
    /* Whether there is time to start the GPU is for the running job to say. */
    Model endless = *model;
    endless.workload.frames = 0;
    Placement best = *given, best_alone = *given, cpu = *given, gpu = *given;
    search_placement(&endless, &best, EXHAUSTIVE_STEPS / 2);
    /* The codecs may well be faster than was guessed. */
    endless.workload.decode_cost = endless.workload.encode_cost = 0;
    search_placement(&endless, &best_alone, EXHAUSTIVE_STEPS / 2);
    placement_fill(model->route, &cpu, DEVICE_CPU);
    placement_fill(model->route, &gpu, DEVICE_GPU);

    *contest = (Contest){0};
    if (favourite)
        add(list, contest, model, favourite);
    add(list, contest, model, &best);
    add(list, contest, model, &gpu);
    add(list, contest, model, &best_alone);
    contest->holder = list->on_cpu = add(list, contest, model, &cpu);
}
