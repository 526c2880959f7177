#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/transcode/command_line.h"
#include "pipeline/transcode/job_files.h"
#include "pipeline/transcode/options.h"

static const Command *const commands[] = {
    &bench_command,   &plan_command,  &devices_command, &stages_command, &inspect_command,
    &preview_command, &batch_command, &join_command,    &study_command,  &report_command};

static const Command *find_command(const char *name, Nearest *nearest)
{
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (!strcmp(commands[i]->name, name))
            return commands[i];
        nearest_offer(nearest, commands[i]->name);
    }
    return &transcode_command;
}

static bool has_any(int count, const char *const *arguments, const char *word)
{
    for (int i = 0; i < count; i++)
        if (!strcmp(arguments[i], word))
            return true;
    return false;
}

/* The shell has opened these already, perhaps on the input. */
static int add_files(Job *job, const Command *command, FlnError *error)
{
    TRY(job_add_files(job, error));
    if (command->name)
        TRY(file_set_add(job->files, &(FileUse){"-", FILE_MESSAGES, "standard output"}, error));
    return file_set_add(job->files, &(FileUse){"pipe:2", FILE_MESSAGES, "standard error"}, error);
}

/* Whether even an error message would be written into an input. */
static bool reports_into_input(const Job *job, const Command *command)
{
    bool does = false;
    for (int i = 0; i < job->input_count && job->inputs[i]; i++)
        does |= file_is_same(is_standard_stream(job->inputs[i], STDIN_FILENO) ? "/dev/stdin"
                                                                              : job->inputs[i],
                             "/dev/stderr");
    for (int i = 0; command->name && i < job->name_count; i++)
        does |= file_is_same(job_name(job, i), "/dev/stderr");
    return does;
}

static bool is_honoured(const Command *command, const char *name)
{
    return command->honours && av_match_name(name, command->honours);
}

static void warn_of_ignored_flags(const Flags *flags, const Command *command)
{
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (!flag->is_used && !is_honoured(command, flag->name) &&
            !av_match_name(flag->name, "hide_banner,nostdin,nostats") &&
            !(is_honoured(command, "*") && strcmp(flag->name, "progress") != 0))
            log_warning(&console_log, "%s has ignored -%s.", command->name,
                        flag_is_chain(flag) ? "vf" : flag->name);
}

/* Not an error, since earlier releases accepted these. */
static void warn_of_ignored(const Job *job, const Command *command)
{
    const Flags *settings = &job->given_settings;
    for (const Flag *flag = settings->items; flag < settings->items + settings->count; flag++)
        if (!flag->is_used && !is_honoured(command, flag->name))
            log_warning(&console_log, "%s has ignored --%s.", command->name, flag->name);
    if (job->input && !is_honoured(command, "i"))
        log_warning(&console_log, "%s has ignored -i.", command->name);
    warn_of_ignored_flags(&job->input_flags, command);
    warn_of_ignored_flags(&job->output_flags, command);
}

static void print_help(const Command *command, FILE *file)
{
    (void)fputs(command->help, file);
    if (!command->name)
        options_print(file);
}

static void print_library(const char *name, unsigned built, unsigned running)
{
    printf("%-13s %2u.%3u.%3u / %2u.%3u.%3u\n", name, AV_VERSION_MAJOR(built),
           AV_VERSION_MINOR(built), AV_VERSION_MICRO(built), AV_VERSION_MAJOR(running),
           AV_VERSION_MINOR(running), AV_VERSION_MICRO(running));
}

static void print_version(bool as_ffmpeg)
{
    if (!as_ffmpeg) {
        printf("framelane %s\nFFmpeg %s (%s)\nCUDA %s\nVulkan %s\n", fln_version(),
               av_version_info(), avcodec_license(),
               gpu_api_is_built(GPU_API_CUDA) ? "built in" : "not built in",
               gpu_api_is_built(GPU_API_VULKAN) ? "built in" : "not built in");
        return;
    }
    printf("ffmpeg version %s (this is framelane %s, with FFmpeg's libraries)\nconfiguration: %s\n",
           av_version_info(), fln_version(), avcodec_configuration());
    print_library("libavutil", LIBAVUTIL_VERSION_INT, avutil_version());
    print_library("libavcodec", LIBAVCODEC_VERSION_INT, avcodec_version());
    print_library("libavformat", LIBAVFORMAT_VERSION_INT, avformat_version());
    print_library("libavfilter", LIBAVFILTER_VERSION_INT, avfilter_version());
}

static int check_inputs(const Job *job, const Command *command, FlnError *error)
{
    return command->name && job->input_count > 1 && !is_honoured(command, "inputs")
               ? fail_usage(error, "%s takes one input, and -i was given twice.", command->name)
               : 0;
}

static int run(int count, const char *const *arguments, FlnError *error)
{
    if (!count) {
        print_help(&transcode_command, stderr);
        return fail_usage(error, "there is nothing to do.");
    }
    if (has_any(count, arguments, "--version") || has_any(count, arguments, "-version")) {
        print_version(has_any(count, arguments, "--like-ffmpeg"));
        return 0;
    }
    const bool is_help = !strcmp(arguments[0], "help");
    Nearest nearest = {.word = arguments[is_help && count > 1]};
    const Command *command = find_command(nearest.word, &nearest);
    if (is_help || has_any(count, arguments, "--help") || has_any(count, arguments, "-h")) {
        print_help(command, stdout);
        return 0;
    }
    if (!command->name && arguments[0][0] != '-' && !has_any(count, arguments, "-i")) {
        error_set(error, "there is no command \"%s\", and no -i INPUT.", arguments[0]);
        nearest_suggest(&nearest, error);
        return FLN_ERROR_USAGE;
    }
    const int skipped = command->name != NULL;
    Job *job;
    int status = job_parse(&job, count - skipped, arguments + skipped, command->options, error);
    if (status >= 0)
        status = check_inputs(job, command, error);
    if (status >= 0)
        status = console_configure(job, error);
    if (status >= 0)
        status = add_files(job, command, error);
    if (status >= 0)
        status = command->run(job, error);
    if (status >= 0 && command->name)
        warn_of_ignored(job, command);
    if (status < 0 && job && reports_into_input(job, command))
        error->message[0] = 0;
    job_free(&job);
    return status;
}

int main(int count, char **arguments)
{
    FlnError error = {""};
    int status = reserve_standard_descriptors(&error);
    console_start();
    const bool is_ffmpeg = count && !strcmp(path_leaf(arguments[0]), "ffmpeg");
    if (is_ffmpeg)
        arguments[0] = "--like-ffmpeg";
    if (status >= 0)
        status = run(count - !is_ffmpeg, (const char *const *)arguments + !is_ffmpeg, &error);
    return console_finish(status, &error);
}
