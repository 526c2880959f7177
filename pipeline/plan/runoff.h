/* Settles a close call by timing its contenders in turns, on generated frames. */
#pragma once

#include "pipeline/plan/contest.h"
#include "pipeline/plan/survey.h"

/* Whether the profile lacks the times of the job's contenders, and they can be had in `seconds`. */
bool runoff_is_due(const Profile *profile, const Survey *survey, double seconds);
/* Adds them if so. Whatever goes wrong only leaves the choice to the model. Returns whether the
 * outcome is worth keeping for later jobs. */
bool runoff_settle(Profile *profile, const Survey *survey, double seconds);

/* Gives a contender's period, or AVERROR(ETIMEDOUT). */
typedef int TakeTurn(void *opaque, int contender, double *period, FlnError *error);
/* Sets the contenders' times. Returns 1 if it came to its end, or 0 if the time ran out first. */
int runoff_rounds(Contest *contest, TakeTurn *take_turn, void *opaque, FlnError *error);
