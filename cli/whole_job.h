/* bench's runs of a whole transcode, into a scratch folder. */
#pragma once

#include "pipeline/bench/comparison.h"
#include "pipeline/transcode/job.h"

/* Cuts the job short, unless it has a cut of its own. */
int whole_job_limit(Job *job, FlnError *error);
/* In the timed run's settings and placement, or with `keeps_place` in its settings' place. It gets
 * the run's split. */
int whole_job_run(const Job *job, TimedRun *timed_run, bool keeps_place, double *fps,
                  FlnError *error);
