/* results.json, which grows with each run into its folder. */
#pragma once

#include "base/json.h"

/* Refuses results that are too large to draw. */
int results_check(const json_t *results, FlnError *error);
int results_load(json_t **results, const char *path, FlnError *error);

/* Carries the experiments of `old` over into a new run's results, if both are of one machine. */
int results_inherit(json_t *results, const json_t *old, FlnError *error);
/* Takes the experiment. One of the same name that was there moves to "earlier". */
int results_add(json_t *results, json_t *experiment, FlnError *error);
