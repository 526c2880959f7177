/* An experiment measures, and later says what its rows show. It says nothing that is not computed
 * from them. */
#pragma once

#include <stdio.h>

#include "study/alone.h"
#include "study/chart.h"

typedef struct Experiment {
    const char *name, *title;
    int (*run)(Lab *lab, FlnError *error);
    void (*describe)(Page *page, const json_t *rows);
    bool takes_chain; /* the user's, from -vf */
} Experiment;

enum { EXPERIMENT_COUNT = 14 };

extern const Experiment *const experiments[EXPERIMENT_COUNT];
extern const Experiment finding_experiment, causes_experiment, when_experiment, motion_experiment,
    energy_experiment, apis_experiment, ladder_experiment, launch_experiment, traffic_experiment,
    reach_experiment, startup_experiment, blend_experiment, blocks_experiment, reduction_experiment;

#define SET_TEXT(member, ...) (void)snprintf(member, sizeof(member), __VA_ARGS__)
#define MS_A_FRAME            "milliseconds a frame (logarithmic)"
/* The label of the per-pixel stage among `motion`'s searches. */
#define NO_SEARCH "none"
