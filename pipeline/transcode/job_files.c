#include "pipeline/transcode/job_files.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/dry_run.h"
#include "base/file.h"
#include "base/graph_spec.h"
#include "filters/stage.h"
#include "pipeline/transcode/input_files.h"

int job_add_side_file(Job *job, const char *option, const char *path, FlnError *error)
{
    TRY(file_set_add(job->files, &(FileUse){path, FILE_SIDE, option}, error));
    return file_check_replaceable(path, error);
}

#define ENCODER_PARAMETERS "x264-params,x264opts,x265-params"
#define ENCODER_FILES      "stats,dump-yuv,csv,recon,analysis-save"

typedef struct OptionText {
    const char *name, *help;
} OptionText;

/* These two find a filter's option by its key, or without one by its position. They give all zeros
 * unless it is there and takes text. */

static OptionText stage_option(const StageClass *class, const char *key, int position)
{
    for (const Option *option = class ? class->options : NULL; option && option->name; option++)
        if ((key ? !strcmp(option->name, key) : !position--) && option->type == OPTION_TEXT)
            return (OptionText){option->name, option->help};
    return (OptionText){0};
}

static OptionText lavfi_option(const AVFilter *filter, const char *key, int position)
{
    const AVClass *class = filter ? filter->priv_class : NULL;
    int offset = -1;
    for (const AVOption *option = NULL; class && (option = av_opt_next(&class, option));) {
        /* An alias follows its option, and has no position of its own. */
        if (option->type == AV_OPT_TYPE_CONST || (!key && option->offset == offset))
            continue;
        offset = option->offset;
        if ((key ? !strcmp(option->name, key) : !position--) && option->type == AV_OPT_TYPE_STRING)
            return (OptionText){option->name, option->help};
    }
    return (OptionText){0};
}

/* No option has a type for files, so this goes by its words. */
static bool names_file(OptionText option)
{
    static const char *const words[] = {"file", "path", "model"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (av_stristr(option.name, words[i]) || (option.help && av_stristr(option.help, words[i])))
            return true;
    return false;
}

static int add_argument(Job *job, const char *filter, int index, const Argument *argument,
                        int position, FlnError *error)
{
    OptionText option = stage_option(stage_find(filter), argument->key, position);
    if (!option.name)
        option = lavfi_option(avfilter_get_by_name(filter), argument->key, position);
    if (!option.name || !*argument->value)
        return 0;
    char owner[128];
    const char *written = filter_output_option(filter);
    if (written && !strcmp(written, option.name)) {
        (void)snprintf(owner, sizeof owner, "%s (filter %d)", filter, index + 1);
        return file_set_add(job->files, &(FileUse){argument->value, FILE_SIDE, owner}, error);
    }
    (void)snprintf(owner, sizeof owner, "a file that %s reads", filter);
    return names_file(option) && !access(argument->value, F_OK)
               ? file_set_add(job->files, &(FileUse){argument->value, FILE_INPUT, owner}, error)
               : 0;
}

/* A mistake in the text is left to whoever builds the chain, and can say more about it. */
static int unless_memory(int status, FlnError *error)
{
    return status == AVERROR(ENOMEM) ? fail_memory(error) : 0;
}

static int add_filter(Job *job, const FilterSpec *filter, int index, FlnError *error)
{
    Argument argument = {.rest = filter->arguments};
    int status = 0, next = 0;
    for (int position = 0; status >= 0 && (next = argument_next(&argument, error)) > 0; position++)
        status = add_argument(job, filter->name, index, &argument, position, error);
    argument_free(&argument);
    return status < 0 ? status : unless_memory(next, error);
}

/* `counted` is the number of the job's filters so far, which tells them apart. */
static int add_graph(Job *job, const char *text, int *counted, FlnError *error)
{
    GraphSpec spec;
    const int parsed = graph_spec_parse(&spec, text, error);
    int status = unless_memory(parsed, error);
    for (int i = 0; parsed >= 0 && status >= 0 && i < spec.count; i++)
        status = add_filter(job, &spec.filters[i].filter, (*counted)++, error);
    graph_spec_free(&spec);
    return status;
}

/* x264 and x265 open these themselves. */
static int add_encoder_files(Job *job, const Flag *flag, FlnError *error)
{
    AVDictionary *parameters = NULL;
    int status = unless_memory(av_dict_parse_string(&parameters, flag->value, "=", ":", 0), error);
    for (const AVDictionaryEntry *entry = NULL;
         status >= 0 && (entry = next_entry(parameters, entry));) {
        char owner[96];
        (void)snprintf(owner, sizeof owner, "-%s %s", flag->name, entry->key);
        if (av_match_name(entry->key, ENCODER_FILES))
            status = file_set_add(job->files, &(FileUse){entry->value, FILE_SIDE, owner}, error);
    }
    av_dict_free(&parameters);
    return status;
}

int flag_writes_encoder_file(const Flag *flag, FlnError *error)
{
    if (!av_match_name(flag->name, ENCODER_PARAMETERS))
        return !strcmp(flag->name, "x265-stats");
    AVDictionary *parameters = NULL;
    int status = unless_memory(av_dict_parse_string(&parameters, flag->value, "=", ":", 0), error);
    for (const AVDictionaryEntry *entry = NULL; !status && (entry = next_entry(parameters, entry));)
        status = av_match_name(entry->key, "pass," ENCODER_FILES);
    av_dict_free(&parameters);
    return status;
}

static int add_flag(Job *job, const Flag *flag, int *filters, FlnError *error)
{
    if (av_match_name(flag->name, "filter,filter_complex"))
        return add_graph(job, flag->value, filters, error);
    if (!strcmp(flag->name, "attach"))
        return file_set_add(job->files, &(FileUse){flag->value, FILE_INPUT, "an attachment"},
                            error);
    if (av_match_name(flag->name, ENCODER_PARAMETERS))
        return add_encoder_files(job, flag, error);
    if (!strcmp(flag->name, "x265-stats"))
        return file_set_add(job->files, &(FileUse){flag->value, FILE_SIDE, "-x265-stats"}, error);
    if (!strcmp(flag->name, "hls_key_info_file"))
        return file_set_add(job->files,
                            &(FileUse){flag->value, FILE_INPUT, "the key's description"}, error);
    return 0;
}

static int add_input(Job *job, int index, int *filters, FlnError *error)
{
    Flags flags;
    job_input_flags(job, index, &flags);
    const char *format = flags_get(&flags, "f", NULL, NULL);
    return format && !strcmp(format, "lavfi")
               ? add_graph(job, job->inputs[index], filters, error)
               : input_files_add(job->files, job->inputs[index],
                                 job->input_count > 1 ? "one of the inputs" : "the input itself",
                                 &flags, error);
}

int job_add_files(Job *job, FlnError *error)
{
    if (job->has_files)
        return 0;
    job->has_files = true;
    int filters = 0;
    for (int i = 0; i < job->input_count; i++)
        TRY(add_input(job, i, &filters, error));
    const char *profile = job_own(job, "machine");
    if (profile)
        TRY(file_set_add(job->files, &(FileUse){profile, FILE_INPUT, "the profile"}, error));
    for (int i = 0; i < job->output_flags.count; i++)
        TRY(add_flag(job, &job->output_flags.items[i], &filters, error));
    static const char *const writers[] = {"--report", "--trace", "--save"};
    for (int i = 0; i < COUNT_OF(writers); i++) {
        const char *path = job_own(job, writers[i] + 2);
        if (!path)
            continue;
        TRY(job_add_side_file(job, writers[i], path, error));
        /* These replace their own kind freely, but a forgotten name must not cost a video. */
        if (!flags_get(&job->output_flags, "y", NULL, NULL) && file_is_binary(path))
            return fail_usage(error,
                              "%s would replace %s, which is not text. Add -y if you mean that.",
                              writers[i], path);
    }
    return 0;
}
