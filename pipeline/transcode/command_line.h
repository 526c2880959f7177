#pragma once

#include "pipeline/transcode/job.h"

/* `own` lists the caller's options, as in "json,report=" where = means that a value follows; NULL
 * is those of a transcode. It may claim names of Settings too. Free the job even after a failure.
 */
int job_parse(Job **job, int count, const char *const *arguments, const char *own, FlnError *error);
