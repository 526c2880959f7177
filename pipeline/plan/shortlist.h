/* The few placements that are worth trying on a running job. */
#pragma once

#include "pipeline/plan/contest.h"
#include "pipeline/plan/model.h"

/* In the order of the contest's entrants, the most promising first. */
typedef struct Shortlist {
    Placement placements[MAX_ENTRANTS];
    Prediction predictions[MAX_ENTRANTS];
    int on_cpu; /* the one with every open step there */
} Shortlist;

/* The open steps all on the CPU, all on the GPU, and as the model likes best with and without
 * the codecs; and `favourite`, if
 * there is one, which comes first. Starts the contest afresh, with the CPU as its holder. */
void shortlist_draw(Shortlist *list, Contest *contest, const Model *model, const Placement *given,
                    const Placement *favourite);
