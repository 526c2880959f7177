/* Settles a close call by timing its contenders in turns, on generated frames. */
#pragma once

#include "pipeline/plan/contest.h"
#include "pipeline/plan/survey.h"

/* Adds the times of the job's contenders to the profile, if it lacks them and they can be had
 * within `seconds`. Whatever goes wrong only leaves the choice to the model. Returns whether there
 * are times worth keeping for later jobs. */
bool runoff_settle(Profile *profile, const Survey *survey, double seconds);

/* Gives a contender's period, or AVERROR(ETIMEDOUT). */
typedef int TakeTurn(void *opaque, int contender, double *period, FlnError *error);
/* Sets the contenders' times. Returns 1 if it came to its end, or 0 if the time ran out first. */
int runoff_rounds(Contest *contest, TakeTurn *take_turn, void *opaque, FlnError *error);
