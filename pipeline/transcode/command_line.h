#pragma once

#include "pipeline/transcode/job.h"

/* Fills in a new job's names, flags, settings and defaults. The rest is as for job_parse(). */
int parse_command_line(Job *job, const char *own, FlnError *error);
