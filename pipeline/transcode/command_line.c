#include "pipeline/transcode/command_line.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "pipeline/transcode/options.h"
#include "pipeline/transcode/respell.h"

typedef struct Parser {
    Job *job;
    int at;
    const char *own;
    int inputs_in_all;
    /* The options since the last file, which are for the next. */
    Flags pending;
    Side sides[MAX_FLAGS];
    FlnError *error;
} Parser;

static int take_value(Parser *parser, const char **value)
{
    if (parser->at + 1 == parser->job->argument_count)
        return fail_usage(parser->error, "%s needs a value.", parser->job->arguments[parser->at]);
    *value = parser->job->arguments[++parser->at];
    return 0;
}

/* ---- Options with two dashes ---- */

enum { LONGEST_NAME = 32 };

/* Steps through a list such as "json,report=". Returns whether there was an entry. */
static bool next_own(const char **list, char name[LONGEST_NAME], bool *has_value)
{
    if (!*list || !**list)
        return false;
    const size_t length = strcspn(*list, ",");
    *has_value = (*list)[length - 1] == '=';
    av_strlcpy(name, *list, length + 1 - *has_value);
    *list += length + !!(*list)[length];
    return true;
}

/* Whether the command has such an option of its own. */
static bool find_own(const Parser *parser, const char *name, bool *has_value)
{
    char entry[LONGEST_NAME];
    for (const char *list = parser->own; next_own(&list, entry, has_value);)
        if (!strcmp(entry, name))
            return true;
    const KnownOption *known = option_find(name, true, NULL);
    *has_value = known && *known->value;
    return known && known->side == SIDE_OWN && !parser->own;
}

static int fail_unknown_own(const Parser *parser, const char *name)
{
    bool has_value;
    if (option_find(name, true, NULL)) {
        const bool has_stand_in = !strcmp(name, "report") && find_own(parser, "json", &has_value);
        return fail_usage(parser->error, "--%s is for a single transcode, not for this command. %s",
                          name,
                          has_stand_in ? "Use --json, which prints the results." : "Leave it out.");
    }
    char entries[LONGEST_NAME][LONGEST_NAME];
    Nearest nearest = {.word = name};
    const char *list = parser->own;
    for (int i = 0; i < COUNT_OF(entries) && next_own(&list, entries[i], &has_value); i++)
        nearest_offer(&nearest, entries[i]);
    options_offer(&nearest, SIDE_SETTING, parser->own ? SIDE_SETTING : SIDE_OWN);
    return nearest.best
               ? fail_usage(parser->error, "there is no option --%s here. Did you mean --%s?", name,
                            nearest.best)
               : fail_usage(parser->error,
                            "there is no option --%s here. \"framelane --help\" lists the options.",
                            name);
}

static int parse_own(Parser *parser, const char *text)
{
    Job *job = parser->job;
    Flag flag = {.specifier = "", .value = strchr(text, '=')};
    av_strlcpy(flag.name, text, FFMIN(sizeof flag.name, strcspn(text, "=") + 1));
    bool has_value;
    const bool is_callers = find_own(parser, flag.name, &has_value);
    const KnownOption *known = option_find(flag.name, true, NULL);
    if (!is_callers && (!known || known->side != SIDE_SETTING))
        return fail_unknown_own(parser, flag.name);
    if (flag.value && !has_value)
        return fail_usage(parser->error, "--%s takes no value.", flag.name);
    if (flag.value)
        flag.value++;
    else if (has_value)
        TRY(take_value(parser, &flag.value));
    else
        flag.value = "1";
    TRY(flags_add(is_callers ? &job->own : &job->given_settings, &flag, parser->error));
    if (strcmp(flag.name, "like-ffmpeg") != 0)
        return is_callers ? 0 : settings_set(&job->settings, flag.name, flag.value, parser->error);
    job->defaults = DEFAULTS_OF_FFMPEG;
    return 0;
}

/* ---- Options with one dash ---- */

/* Whether a class or any of its children has the option. Offers the others to `nearest`, if any. */
static bool family_has(const AVClass *parent, const char *name, Nearest *nearest)
{
    void *state = NULL;
    for (const AVClass *class = parent; class; class = av_opt_child_class_iterate(parent, &state)) {
        for (const AVOption *option = NULL; (option = av_opt_next(&class, option));) {
            if (option->type == AV_OPT_TYPE_CONST)
                continue;
            if (!strcmp(option->name, name))
                return true;
            if (nearest)
                nearest_offer(nearest, option->name);
        }
    }
    return false;
}

static bool libraries_have(const char *name, Nearest *nearest)
{
    return family_has(avcodec_get_class(), name, nearest) ||
           family_has(avformat_get_class(), name, nearest);
}

static int check_library_option(const Parser *parser, const char *name)
{
    if (libraries_have(name, NULL))
        return 0;
    if (av_match_name(name, "encoders,decoders,codecs,formats,muxers,demuxers,pix_fmts,hwaccels,"
                            "filters,bsfs,protocols,buildconf"))
        return fail_usage(parser->error,
                          "FFmpeg's -%s is not supported. Ask ffmpeg; \"framelane stages\" lists "
                          "our own filters.",
                          name);
    if (av_match_name(name, "itsscale,apad,map_channel"))
        return fail_usage(
            parser->error,
            "FFmpeg's -%s is not supported. The filters setpts, apad and pan do such work.", name);
    Nearest nearest = {.word = name};
    bool has_value;
    options_offer(&nearest, SIDE_NEAREST, SIDE_IDLE);
    libraries_have(name, &nearest);
    error_set(parser->error, "there is no option -%s.", name);
    const KnownOption *own = option_find(name, true, NULL);
    if (find_own(parser, name, &has_value) || (own && own->side == SIDE_SETTING))
        error_append(parser->error, " Did you mean --%s?", name);
    else if (nearest.best)
        error_append(parser->error, " Did you mean -%s?", nearest.best);
    return FLN_ERROR_USAGE;
}

/* Bare -b and -q mean the video's, as in FFmpeg. */
static void settle_rate_alias(Flag *flag)
{
    if (av_match_name(flag->name, "ab,vb")) {
        flag->specifier = flag->name[0] == 'a' ? "a" : "v";
        av_strlcpy(flag->name, "b", sizeof flag->name);
    }
    if (!*flag->specifier && av_match_name(flag->name, "b,q,profile"))
        flag->specifier = "v";
}

static int parse_flag(Parser *parser, const char *text)
{
    const size_t length = strcspn(text, ":");
    Flag flag = {.specifier = text + length + !!text[length], .value = "1"};
    av_strlcpy(flag.name, text, FFMIN(sizeof flag.name, length + 1));
    if (!strcmp(flag.name, "xerror"))
        return parse_own(parser, "strict");
    const KnownOption *known = option_find(flag.name, false, &flag.specifier);
    if ((flag.is_ours = known))
        av_strlcpy(flag.name, known->name, sizeof flag.name);
    settle_rate_alias(&flag);
    TRY(known ? 0 : check_library_option(parser, flag.name));
    TRY(!known || *known->value ? take_value(parser, &flag.value) : 0);
    if (!strcmp(flag.name, "frames") && *flag.specifier && !strchr("vV0", *flag.specifier))
        return fail_usage(parser->error,
                          "-frames counts video frames only. Use -t for other tracks.");
    if (known && known->side == SIDE_IDLE)
        return 0;
    TRY(flags_add(&parser->pending, &flag, parser->error));
    parser->sides[parser->pending.count - 1] = known ? known->side : SIDE_NEAREST;
    return 0;
}

/* ---- Files ---- */

/* An output's option may stand before -i, and is then every output's. */
static bool is_for_input(Parser *parser, const Flag *flag, Side side)
{
    if (!strcmp(flag->name, "ac"))
        return flags_get(&parser->pending, "f", NULL, NULL);
    return side <= SIDE_INPUT ||
           (parser->inputs_in_all > 1 && av_match_name(flag->name, "vn,an,sn,dn"));
}

typedef enum Next { NEXT_INPUT, NEXT_OUTPUT, NEXT_END } Next;

static int assign_pending(Parser *parser, Next next)
{
    Job *job = parser->job;
    for (int i = 0; i < parser->pending.count; i++) {
        Flag flag = parser->pending.items[i];
        const Side side = parser->sides[i];
        const bool is_input =
            next == NEXT_INPUT ? is_for_input(parser, &flag, side) : side == SIDE_INPUT;
        if (next == NEXT_END && job->name_count && side != SIDE_GLOBAL && !parser->own &&
            job->defaults.ignores_unused_options) {
            if (!(job->trailing = texts_keep(&job->texts, av_strdup(flag.name))))
                return fail_memory(parser->error);
            continue;
        }
        /* With no such file yet, these come out as ALL_FILES. */
        flag.file = is_input ? job->input_count - (next != NEXT_INPUT)
                    : side == SIDE_GLOBAL || next == NEXT_INPUT
                        ? ALL_FILES
                        : job->name_count - (next == NEXT_END);
        flag.is_used = false;
        TRY(flags_add(is_input ? &job->input_flags : &job->output_flags, &flag, parser->error));
    }
    parser->pending.count = 0;
    return 0;
}

static int check_specifiers(const Flags *flags, FlnError *error)
{
    AVFormatContext *container = avformat_alloc_context();
    AVStream *stream = container ? avformat_new_stream(container, NULL) : NULL;
    int status = stream ? 0 : fail_memory(error);
    for (const Flag *flag = flags->items; status >= 0 && flag < flags->items + flags->count; flag++)
        if (!av_match_name(flag->name, "metadata,map_metadata") &&
            avformat_match_stream_specifier(container, stream, flag->specifier) < 0)
            status =
                fail_usage(error, "-%s:%s: \"%s\" is not a stream specifier such as v, a or a:1.",
                           flag->name, flag->specifier, flag->specifier);
    avformat_free_context(container);
    return status;
}

static int parse_arguments(Parser *parser)
{
    Job *job = parser->job;
    for (int i = 0; i < parser->job->argument_count; i++)
        parser->inputs_in_all += !strcmp(parser->job->arguments[i], "-i");
    for (bool has_options = true; parser->at < parser->job->argument_count; parser->at++) {
        const char *text = parser->job->arguments[parser->at];
        if (!has_options || text[0] != '-' || !text[1]) {
            TRY(assign_pending(parser, NEXT_OUTPUT));
            job->names[job->name_count++] = text;
        } else if (!strcmp(text, "--")) {
            has_options = false;
        } else if (!strcmp(text, "-i")) {
            TRY(assign_pending(parser, NEXT_INPUT));
            TRY(take_value(parser, &job->inputs[job->input_count++]));
        } else {
            TRY(text[1] == '-' ? parse_own(parser, text + 2) : parse_flag(parser, text + 1));
        }
    }
    TRY(assign_pending(parser, NEXT_END));
    if (flags_get(&job->output_flags, "y", NULL, NULL) &&
        flags_get(&job->output_flags, "n", NULL, NULL))
        return fail_usage(parser->error, "-y and -n contradict each other. Remove one.");
    TRY(check_specifiers(&job->input_flags, parser->error));
    return check_specifiers(&job->output_flags, parser->error);
}

static int parse(Job *job, const char *own, FlnError *error)
{
    Parser *parser = av_mallocz(sizeof *parser);
    if (!parser)
        return fail_memory(error);
    parser->job = job;
    parser->own = own;
    parser->error = error;
    const int status = parse_arguments(parser);
    av_free(parser);
    return status;
}

int job_parse(Job **parsed, int count, const char *const *arguments, const char *own,
              FlnError *error)
{
    const size_t room = (size_t)FFMAX(count, 0) + 1;
    Job *job = *parsed = av_mallocz(sizeof *job);
    if (!job || !(job->names = av_calloc(room, sizeof *job->names)) ||
        !(job->inputs = av_calloc(room, sizeof *job->inputs)) || !(job->files = file_set_alloc()))
        return fail_memory(error);
    job->arguments = arguments;
    job->argument_count = count;
    job->settings = settings_default();
    TRY(parse(job, own, error));
    job->input_flags.defaults = job->output_flags.defaults = job->defaults;
    TRY(job_respell(job, error));
    job->input = job->inputs[0];
    return 0;
}
