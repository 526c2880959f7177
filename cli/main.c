#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "pipeline/transcode/job_files.h"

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
    const char *input = job->input ? job->input : "";
    bool does =
        file_is_same(is_standard_stream(input, STDIN_FILENO) ? "/dev/stdin" : input, "/dev/stderr");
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

static int run(int count, const char *const *arguments, FlnError *error)
{
    if (!count) {
        (void)fputs(transcode_command.help, stderr);
        return fail_usage(error, "there is nothing to do.");
    }
    if (!strcmp(arguments[0], "--version") || !strcmp(arguments[0], "-version")) {
        printf("framelane %s\nFFmpeg %s (%s)\nCUDA %s\n", fln_version(), av_version_info(),
               avcodec_license(), FLN_HAVE_CUDA ? "built in" : "not built in");
        return 0;
    }
    const bool is_help = !strcmp(arguments[0], "help");
    Nearest nearest = {.word = arguments[is_help && count > 1]};
    const Command *command = find_command(nearest.word, &nearest);
    if (is_help || has_any(count, arguments, "--help") || has_any(count, arguments, "-h")) {
        (void)fputs(command->help, stdout);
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
    if (status >= 0)
        status = run(count - 1, (const char *const *)arguments + 1, &error);
    return console_finish(status, &error);
}
