/* One transcode as a command line describes it: what the program and fln_transcode() share. */
#pragma once

#include "pipeline/transcode/run_report.h"

/* Start from {job, .callbacks}. Writes --report too. Start from a zeroed report, and free it even
 * after a failure. */
int command_run(SessionRequest request, RunReport *report, FlnError *error);
