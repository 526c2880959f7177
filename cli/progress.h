/* What a transcode shows while it runs: the status line, and -progress. */
#pragma once

#include "cli/console.h"

typedef struct Progress {
    bool is_ffmpegs; /* as Defaults.talks_as_ffmpeg */
    double period;
    const char *path; /* of -progress, or NULL */
    FILE *file;
    int write_error; /* the first errno, or 0 */
    double shown_at;
    FlnProgress latest;
} Progress;

/* Close it even after a failure. */
int progress_open(Progress *progress, Job *job, FlnError *error);
void progress_show(Progress *progress, const FlnProgress *now);
/* After a job that has succeeded. */
int progress_finish(Progress *progress, FlnError *error);
void progress_close(Progress *progress);
