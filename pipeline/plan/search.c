#include "pipeline/plan/search.h"

#include <math.h>

#include "pipeline/placement.h"

typedef struct Search {
    const Model *model;
    Shortlist *shortlist;
    int open[MAX_STEPS], count;
    Placement best;
    double score;
} Search;

double search_score(const Model *model, const Placement *placement)
{
    Prediction prediction;
    model_predict(model, placement, &prediction);
    int changes = 0;
    for (int i = 1; i < model->route->count; i++)
        changes += placement->devices[i] != placement->devices[i - 1];
    return prediction.seconds * (1 + 0.01 * prediction.transit_count + 0.02 * changes);
}

static void shortlist_offer(Shortlist *list, const Placement *placement, double score)
{
    int rank = 0;
    for (; rank < list->count && list->scores[rank] <= score; rank++)
        if (placement_equals(&list->placements[rank], placement))
            return;
    if (rank == SHORTLIST)
        return;
    list->count += list->count < SHORTLIST;
    for (int i = list->count - 1; i > rank; i--) {
        list->placements[i] = list->placements[i - 1];
        list->scores[i] = list->scores[i - 1];
    }
    list->placements[rank] = *placement;
    list->scores[rank] = score;
}

static bool consider(Search *search, const Placement *placement)
{
    const double score = search_score(search->model, placement);
    shortlist_offer(search->shortlist, placement, score);
    const bool is_better = score < search->score;
    if (is_better) {
        search->score = score;
        search->best = *placement;
    }
    return is_better;
}

static void try_all(Search *search)
{
    Placement placement = search->best;
    for (unsigned bits = 0; bits < 1U << search->count; bits++) {
        for (int i = 0; i < search->count; i++)
            placement.devices[search->open[i]] = bits >> i & 1 ? DEVICE_GPU : DEVICE_CPU;
        consider(search, &placement);
    }
}

/* Returns whether it found something better. */
static bool move_best_run(Search *search)
{
    const Placement start = search->best;
    bool has_improved = false;
    for (int first = 0; first < search->count; first++) {
        for (Device device = DEVICE_CPU; device <= DEVICE_GPU; device++) {
            Placement moved = start;
            for (int last = first; last < search->count; last++) {
                if (moved.devices[search->open[last]] == device && last == first)
                    break;
                moved.devices[search->open[last]] = device;
                has_improved |= consider(search, &moved);
            }
        }
    }
    return has_improved;
}

static void climb(Search *search, const Placement *given, Device from)
{
    Placement start = *given;
    placement_fill(search->model->route, &start, from);
    search->best = start;
    search->score = INFINITY;
    consider(search, &start);
    while (move_best_run(search))
        continue;
}

void search_placements(const Model *model, const Placement *given, int exhaustive_steps,
                       Shortlist *shortlist)
{
    Search search = {model, shortlist, .best = *given, .score = INFINITY};
    shortlist->count = 0;
    for (int i = 0; model->profile->gpu.name[0] && i < model->route->count; i++)
        if (!given->devices[i])
            search.open[search.count++] = i;
    if (search.count <= exhaustive_steps) {
        placement_fill(model->route, &search.best, DEVICE_CPU);
        try_all(&search);
    } else {
        climb(&search, given, DEVICE_CPU);
        climb(&search, given, DEVICE_GPU);
    }
}
