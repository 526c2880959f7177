/* What a transcode says of itself, for --report, --json and --trace. */
#pragma once

#include "pipeline/transcode/session.h"

typedef struct RunFacts {
    int64_t start;     /* from now_ns() */
    bool was_finished; /* a part that needed no work */
    Trace *trace;      /* or NULL */
} RunFacts;

/* The whole report. What `stats` finds grows with the video, and so waits in a file. */
typedef struct RunReport {
    json_t *summary;
    FILE *stats; /* the items of the "stats" array as text, or NULL */
} RunReport;

/* Before the first frame: has the chains collect what was asked for, and opens the trace. */
int run_report_prepare(Session *session, RunFacts *facts, FlnError *error);
int run_report_describe(const Session *session, const RunFacts *facts, json_t **summary,
                        FlnError *error);
/* Prints a RunReport; a FileContents. */
int run_report_print(FILE *file, const void *report, FlnError *error);
void run_report_free(RunReport *report);

/* Passes on the status of work that follows a finished output, and says so in a failure. */
int check_after_output(int status, FlnError *error);
