#include "pipeline/transcode/switch_list.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"

static int parse_switch(const char *text, Switch *parsed, FlnError *error)
{
    char number[16];
    int frame;
    const char *colon = strchr(text, ':');
    av_strlcpy(number, text, FFMIN(sizeof number, strcspn(text, ":") + 1));
    if (!colon || parse_int("", number, 0, INT_MAX, &frame, error) < 0)
        return fail_usage(error, "--switch takes FRAME:LETTERS, as in 250:gcg; not \"%s\".", text);
    *parsed = (Switch){frame, colon + 1};
    return 0;
}

static int compare_frames(const void *a, const void *b)
{
    return FFDIFFSIGN(((const Switch *)a)->frame, ((const Switch *)b)->frame);
}

int job_switches(const Job *job, Switch **parsed, int *count, FlnError *error)
{
    Switch *switches = *parsed = av_calloc((size_t)job->own.count + 1, sizeof *switches);
    if (!switches)
        return fail_memory(error);
    *count = 0;
    for (const Flag *flag = job->own.items; flag < job->own.items + job->own.count; flag++)
        if (!strcmp(flag->name, "switch"))
            TRY(parse_switch(flag->value, &switches[(*count)++], error));
    qsort(switches, (size_t)*count, sizeof *switches, compare_frames);
    for (int i = 1; i < *count; i++)
        if (switches[i].frame == switches[i - 1].frame)
            return fail_usage(error, "--switch was given twice for frame %" PRId64 ". Remove one.",
                              switches[i].frame);
    return 0;
}
