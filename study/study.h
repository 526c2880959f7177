/* Runs experiments, and saves the results and the report after each. */
#pragma once

#include "pipeline/transcode/job.h"
#include "study/experiment.h"

typedef struct StudyRequest {
    Job *job; /* for -i and the settings */
    const char *folder;
    bool is_wanted[EXPERIMENT_COUNT];
    bool is_quick;
    int cores;
    const char *chain;     /* for the experiments that take one, or NULL */
    const json_t *earlier; /* the results to add to, or NULL */
    const Log *log;
    /* `done` is of the experiment's current comparison. A negative result ends the study. */
    int (*progress)(const char *experiment, int number, int count, double done, FlnError *error);
} StudyRequest;

/* Confines the process to that many cores. `results` may be set even after a failure. */
int study_run(const StudyRequest *request, json_t **results, FlnError *error);
