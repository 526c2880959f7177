#include "pipeline/transcode/job.h"

#include <string.h>

#include <libavutil/avstring.h>

void job_free(Job **job)
{
    if (!*job)
        return;
    av_free((*job)->inputs);
    av_free((*job)->names);
    texts_free(&(*job)->texts);
    file_set_free(&(*job)->files);
    av_freep(job);
}

/* `names` is for av_match_name(). */
static void add_flags(Flags *to, const Flags *from, int file, const char *names)
{
    to->defaults = from->defaults;
    for (const Flag *flag = from->items; flag < from->items + from->count && to->count < MAX_FLAGS;
         flag++)
        if ((file == ALL_FILES || flag->file == ALL_FILES || flag->file == file) &&
            av_match_name(flag->name, names))
            to->items[to->count++] = *flag;
}

void job_input_flags(const Job *job, int index, Flags *flags)
{
    flags->count = 0;
    add_flags(flags, &job->input_flags, index, "ALL");
    add_flags(flags, &job->output_flags, ALL_FILES, "copyts,start_at_zero");
}

void job_output_flags(const Job *job, int index, Flags *flags)
{
    flags->count = 0;
    add_flags(flags, &job->output_flags, index, "ALL");
}

const char *job_chain(const Job *job)
{
    const char *text = "";
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (flag_is_chain(flag))
            text = flag->value;
    return text;
}

bool job_has_graph(const Job *job)
{
    for (int i = 0; i < job->output_flags.count; i++)
        if (!strcmp(job->output_flags.items[i].name, "filter_complex"))
            return true;
    return false;
}

const char *const job_limits[] = {"t", "to", "frames", NULL};

bool job_has_flag(Job *job, const char *name)
{
    return flags_get(&job->input_flags, name, NULL, NULL) ||
           flags_get(&job->output_flags, name, NULL, NULL);
}

int job_check_names(const Job *job, int most, FlnError *error)
{
    if (job->name_count <= most)
        return 0;
    if (!most)
        return fail_usage(error, "\"%s\" is not an option, and no file name belongs here.",
                          job_name(job, 0));
    return fail_usage(error,
                      "there is one output, but both \"%s\" and \"%s\" look like it. Put quotes "
                      "around a value that has spaces.",
                      job_name(job, most - 1), job_name(job, most));
}

int parse_part(const char *text, int *index, int *count, FlnError *error)
{
    enum { MOST_PARTS = 100000 };
    *index = *count = 1;
    if (!text)
        return 0;
    char first[16];
    const char *slash = strchr(text, '/');
    av_strlcpy(first, text, FFMIN(sizeof first, strcspn(text, "/") + 1));
    if (!slash || parse_int("", slash + 1, 1, MOST_PARTS, count, error) < 0 ||
        parse_int("", first, 1, *count, index, error) < 0)
        return fail_usage(error, "--part takes K/N, with K from 1 to N, as in 3/8; not \"%s\".",
                          text);
    return 0;
}
