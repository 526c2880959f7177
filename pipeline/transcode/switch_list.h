#pragma once

#include "pipeline/chain.h"
#include "pipeline/transcode/job.h"

/* Reads every --switch FRAME:LETTERS, in the order of their frames. Release them with av_free(). */
int job_switches(const Job *job, Switch **switches, int *count, FlnError *error);
