/* A parsed command line. It borrows the arguments' text. */
#pragma once

#include "base/file_set.h"
#include "base/flags.h"
#include "base/text.h"
#include "pipeline/route/settings.h"

typedef struct Job {
    const char *const *arguments;
    int argument_count;
    const char **inputs, **names; /* the latter are the arguments that are not options */
    int input_count, name_count;
    const char *input; /* the first, or NULL */
    /* Each flag says which file it is for. Those of the whole job count as every output's. */
    Flags input_flags, output_flags;
    Flags own; /* the options with two dashes that are not Settings; a switch's value is "1" */
    Settings settings;
    Flags given_settings;
    Defaults defaults;
    const char *sws_flags; /* for all its graphs, or NULL */
    const char *trailing;  /* an option after the last output that was ignored, or NULL */
    Texts texts;
    FileSet *files; /* all that it reads and writes */
    bool has_files; /* job_add_files() has been called */
} Job;

void job_free(Job **job);

static inline const char *job_name(const Job *job, int index)
{
    return index < job->name_count ? job->names[index] : NULL;
}

static inline const char *job_own(Job *job, const char *name)
{
    return flags_get(&job->own, name, NULL, NULL);
}

/* Copies the flags of one file, or with ALL_FILES of all. */
void job_input_flags(const Job *job, int index, Flags *flags);
void job_output_flags(const Job *job, int index, Flags *flags);
/* The text of the last -vf, or "". */
const char *job_chain(const Job *job);
/* Whether it has -filter_complex. */
bool job_has_graph(const Job *job);
/* The options that shorten a job, ending with NULL; and whether an input or an output has one. */
extern const char *const job_limits[];
bool job_has_flag(Job *job, const char *name);
/* Fails if there are more names than `most`. */
int job_check_names(const Job *job, int most, FlnError *error);
/* Reads "K/N"; with no text, that is 1/1. */
int parse_part(const char *text, int *index, int *count, FlnError *error);
