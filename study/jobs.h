/* Whole transcodes, for the experiments that need codecs too. */
#pragma once

#include "study/lab.h"

/* Runs one transcode for an entry, and gives the seconds that its row should hold, or NAN if this
 * machine cannot run it so. */
typedef int TimedJob(Lab *lab, const LabEntry *entry, const char *clip, double *seconds,
                     FlnError *error);

/* For a frame of the 2009 job, with the entry's chain. The GPU is running already. */
TimedJob timed_transcode;

/* As lab_run(), with `job` in place of the engine alone, on a clip of the first entry's size. */
int lab_run_jobs(Lab *lab, TimedJob *job, int frames, int rounds, FlnError *error);
