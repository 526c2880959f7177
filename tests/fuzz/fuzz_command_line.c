/* A command line, with an argument on each line. It is parsed and never run. */
#include "pipeline/transcode/command_line.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_ARGUMENTS = 4 * MAX_FLAGS };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    av_log_set_level(AV_LOG_QUIET);
    char *text = as_text(data, size), *rest = text;
    /* Each in a block of its own, so that reading past one is caught. */
    char *arguments[MOST_ARGUMENTS];
    int count = 0;
    for (const char *line; count < MOST_ARGUMENTS && (line = strsep(&rest, "\n"));)
        arguments[count++] = as_text((const uint8_t *)line, strlen(line));

    FlnError error = {""};
    Job *job;
    if (accepted(job_parse(&job, count, (const char *const *)arguments, NULL, &error), &error)) {
        int part, parts;
        Cut cut;
        job_chain(job);
        accepted(job_check_names(job, 1, &error), &error);
        accepted(parse_part(job_own(job, "part"), &part, &parts, &error), &error);
        accepted(flags_cut(&job->output_flags, &cut, &error), &error);
    }
    job_free(&job);
    while (count)
        free(arguments[--count]);
    free(text);
    return 0;
}
