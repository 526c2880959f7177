#include "base/dry_run.h"

#include <stdbool.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

/* libavfilter does not mark the options that name a file to write. */
static const struct Writer {
    const char *filter, *option;
    bool only_if_named; /* since the option needs another, or not every version has it */
} writers[] = {
    {"ametadata", "file"},
    {"curves", "plot"},
    {"deshake", "filename"},
    {"firequalizer", "dumpfile"},
    {"libvmaf", "log_path", true},
    {"loudnorm", "stats_file", true},
    {"metadata", "file"},
    {"psnr", "stats_file"},
    {"signature", "filename"},
    {"ssim", "stats_file"},
    {"vidstabdetect", "result"},
    {"vmafmotion", "stats_file"},
    {0},
};

const char *filter_output_option(const char *filter)
{
    const struct Writer *writer = writers;
    while (writer->filter && strcmp(writer->filter, filter) != 0)
        writer++;
    return writer->option;
}

char *dry_run_arguments(const char *filter, const char *arguments)
{
    const bool is_open = !*arguments || strchr(arguments, 0)[-1] == ':';
    /* An option's last value counts, so this overrides a default and an unnamed one alike. */
    for (const struct Writer *writer = writers; writer->filter; writer++)
        if (!strcmp(writer->filter, filter) &&
            (!writer->only_if_named || strstr(arguments, writer->option)))
            return av_asprintf("%s%s%s=/dev/null", arguments, is_open ? "" : ":", writer->option);
    return av_strdup(arguments);
}
