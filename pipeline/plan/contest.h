/* The placements that the model cannot tell apart, and the choice among them: by their times if a
 * run-off has taken any, and otherwise by the model. */
#pragma once

#include "pipeline/plan/search.h"

enum { MAX_CONTENDERS = SHORTLIST + 2 }; /* all on the CPU and all on the GPU are always asked */

typedef struct Contender {
    Placement placement;
    double predicted, timed; /* the chain's period; `timed` is 0 if it is not known */
} Contender;

typedef struct Contest {
    Contender contenders[MAX_CONTENDERS]; /* the model's favourite first */
    int count;
    int winner;
    bool needs_runoff; /* there are rivals, and no run-off has had all of them */
} Contest;

/* Measures nothing: the times are those in the model's profile. */
void contest_decide(Contest *contest, const Model *model, const Placement *given);
/* Enters the contenders' times in a profile. */
void contest_record(const Contest *contest, const Model *model, Profile *profile);

static inline const Placement *contest_choice(const Contest *contest)
{
    return &contest->contenders[contest->winner].placement;
}

/* The fastest that the choice was timed against, or NULL if the model alone chose. */
const Contender *contest_runner_up(const Contest *contest);
