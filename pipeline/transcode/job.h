/* A parsed command line. It borrows the arguments' text. */
#pragma once

#include "base/file_set.h"
#include "base/flags.h"
#include "pipeline/route/settings.h"

/* The options with two dashes that a transcode takes, for job_parse(). */
#define TRANSCODE_OPTIONS "strict,json,report=,trace=,part=,switch="

typedef struct Job {
    const char *input; /* or NULL */
    const char *const *arguments;
    int argument_count;
    int *names; /* the indices of the arguments that are not options */
    int name_count;
    Flags input_flags, output_flags;
    Flags own; /* the options with two dashes that are not Settings; a switch's value is "1" */
    Settings settings;
    Flags given_settings;
    FileSet *files; /* all that it reads and writes */
    bool has_files; /* job_add_files() has been called */
} Job;

/* `own` lists the caller's options, as in "json,report=" where = means that a value follows. It may
 * claim names of Settings too. Free the job even after a failure. */
int job_parse(Job **job, int count, const char *const *arguments, const char *own, FlnError *error);
void job_free(Job **job);

static inline const char *job_name(const Job *job, int index)
{
    return index < job->name_count ? job->arguments[job->names[index]] : NULL;
}

static inline const char *job_own(Job *job, const char *name)
{
    return flags_get(&job->own, name, NULL, NULL);
}

/* The text of -vf, or "". */
const char *job_chain(const Job *job);
/* By -hwaccel: 0 if it does not. */
int job_wants_nvdec(Job *job, FlnError *error);
/* Fails if there are more names than `most`. */
int job_check_names(const Job *job, int most, FlnError *error);
/* Reads "K/N"; with no text, that is 1/1. */
int parse_part(const char *text, int *index, int *count, FlnError *error);
