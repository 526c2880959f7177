#pragma once

#include "pipeline/plan/model.h"

enum {
    EXHAUSTIVE_STEPS = 10, /* up to this many open steps, every placement is tried */
    SHORTLIST = 8,
};

/* The best first. */
typedef struct Shortlist {
    Placement placements[SHORTLIST];
    double scores[SHORTLIST];
    int count;
} Shortlist;

/* What the search minimises: the predicted time, and more where a prediction is less sure. That is
 * for each trip to the card, and for each change of device. */
double search_score(const Model *model, const Placement *placement);
/* Ways to decide the steps that are DEVICE_ANY; there is at least one. With more than
 * `exhaustive_steps` of them, it moves one run of neighbours at a time for as long as that helps.
 */
void search_placements(const Model *model, const Placement *given, int exhaustive_steps,
                       Shortlist *shortlist);
