/* The subcommands, one to a file. */
#pragma once

#include "cli/console.h"

typedef struct Command {
    const char *name;    /* NULL for a transcode */
    const char *options; /* for job_parse() */
    const char *help;
    int (*run)(Job *job, FlnError *error);
    /* What else it honours, without marking it as used: "i", "inputs" for several, settings and
     * FFmpeg's options by name, and "*" for all of a transcode's. Anything else gets a warning. */
    const char *honours;
} Command;

extern const Command transcode_command, bench_command, plan_command, study_command, report_command,
    devices_command, stages_command, inspect_command, preview_command, batch_command, join_command;

/* Adds what `report`, and with the results `study`, write in their folder to the job's files. */
int add_study_files(Job *job, const char *folder, bool with_results, FlnError *error);
