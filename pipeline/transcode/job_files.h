/* Fills job->files from the command line, before anything is opened. */
#pragma once

#include "pipeline/transcode/job.h"

/* Adds the input, the files that filters and encoders read or write, and those of options such as
 * --report. A second call does nothing. */
int job_add_files(Job *job, FlnError *error);
/* Adds a file that `option` writes. */
int job_add_side_file(Job *job, const char *option, const char *path, FlnError *error);
/* Whether it has an encoder open a file by itself, where no dry run can stop it. */
int flag_writes_encoder_file(const Flag *flag, FlnError *error);
