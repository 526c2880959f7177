/* What the rows of `causes` come to. Each share is worked out round by round. */
#pragma once

#include "study/reading.h"

#define UNFUSED_CPU "quad-core, unfused"
#define NO_BYTES    "naive, no bytes"
#define CALLS_ALONE "naive, calls alone"

typedef enum Cost { COST_CALLS, COST_BYTES, COST_KERNELS, COST_COUNT } Cost;
extern const char *const cost_names[COST_COUNT];

/* Of the naive program's time. Returns the number of rounds, which is 0 if it was not measured. */
int split_naive_time(const json_t *rows, const char *label, Estimate shares[COST_COUNT]);

typedef struct Factor {
    const char *name, *meaning;
    unsigned optimisation;
} Factor;

enum { FACTOR_COUNT = 6, COMBINATIONS = 1 << FACTOR_COUNT };
extern const Factor factors[FACTOR_COUNT];

/* A combination has a bit for each factor that is on. Fusion has nothing to fuse unless frames are
 * resident, so this gives the combination that is the same program. */
unsigned combination_that_runs(unsigned combination);
void combination_name(unsigned combination, char name[64]);

/* Each factor's share of the gap between the naive and the tuned program, averaged over every
 * order in which they could be turned on. Returns as split_naive_time() does. */
int shapley_shares(const json_t *rows, const char *label, Estimate shares[FACTOR_COUNT]);
