#include "pipeline/transcode/job.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/text.h"

typedef enum Side { SIDE_NEAREST, SIDE_INPUT, SIDE_OUTPUT } Side;

/* Options of the ffmpeg program itself. Those of codecs and formats come from the libraries. */
static const struct Known {
    const char *name;
    bool is_switch;
    Side side;
    const char *means, *specifier; /* for an alias */
} known[] = {
    {"c"},
    {"codec", .means = "c"},
    {"vcodec", .means = "c", "v"},
    {"acodec", .means = "c", "a"},
    {"scodec", .means = "c", "s"},
    {"f"},
    {"r"},
    {"s"},
    {"pix_fmt"},
    {"ar"},
    {"ss"},
    {"t"},
    {"to"},
    {"hwaccel", false, SIDE_INPUT},
    {"noautorotate", true, SIDE_INPUT},
    {"filter", false, SIDE_OUTPUT},
    {"vf", false, SIDE_OUTPUT, "filter", "v"},
    {"af", false, SIDE_OUTPUT, "filter", "a"},
    {"q", false, SIDE_OUTPUT},
    {"qscale", false, SIDE_OUTPUT, "q"},
    {"aq", false, SIDE_OUTPUT, "q", "a"},
    {"tag", false, SIDE_OUTPUT},
    {"vtag", false, SIDE_OUTPUT, "tag", "v"},
    {"atag", false, SIDE_OUTPUT, "tag", "a"},
    {"aspect", false, SIDE_OUTPUT},
    {"ac", false, SIDE_OUTPUT},
    {"sample_fmt", false, SIDE_OUTPUT},
    {"frames", false, SIDE_OUTPUT},
    {"vframes", false, SIDE_OUTPUT, "frames", "v"},
    {"map", false, SIDE_OUTPUT},
    {"metadata", false, SIDE_OUTPUT},
    {"map_metadata", false, SIDE_OUTPUT},
    {"map_chapters", false, SIDE_OUTPUT},
    {"fps_mode", false, SIDE_OUTPUT},
    {"vsync", false, SIDE_OUTPUT, "fps_mode"},
    {"vn", true, SIDE_OUTPUT},
    {"an", true, SIDE_OUTPUT},
    {"sn", true, SIDE_OUTPUT},
    {"dn", true, SIDE_OUTPUT},
    {"y", true, SIDE_OUTPUT},
    {"n", true, SIDE_OUTPUT},
    /* The program handles these; the library ignores them. */
    {"v", false, SIDE_OUTPUT},
    {"loglevel", false, SIDE_OUTPUT, "v"},
    {"progress", false, SIDE_OUTPUT},
    {"hide_banner", true, SIDE_OUTPUT},
    {"nostdin", true, SIDE_OUTPUT},
    {"stats", true, SIDE_OUTPUT},
    {"nostats", true, SIDE_OUTPUT},
};

/* FFmpeg's options that we lack, as docs/from-ffmpeg.md lists them. */
static const struct {
    const char *names, *instead;
} lacking[] = {
    {"hwaccel_output_format", "Leave it out: with -hwaccel cuda, frames stay on the GPU by "
                              "themselves for stages that run there."},
    {"max_muxing_queue_size,thread_queue_size", "Leave it out."},
    {"hwaccel_device,init_hw_device,filter_hw_device", "--gpu N chooses the GPU."},
    {"filter_threads", "Use --threads."},
    {"xerror", "Use --strict."},
    {"sws_flags", "Give them to the filter, as in scale=W:H:flags=lanczos."},
    {"timecode", "Use -metadata timecode=T."},
    {"filter_complex,filter_complex_script,lavfi",
     "framelane takes linear chains, with -vf and -af; overlay=logo.png:X:Y adds a picture."},
    {"encoders,decoders,codecs,formats,muxers,demuxers,pix_fmts,hwaccels,filters",
     "Ask ffmpeg; \"framelane stages\" lists our own filters."},
    {"pass", "framelane encodes in one pass; -crf sets a quality, and -b:v a rate."},
    {"bsf,vbsf,absf,disposition,force_key_frames,attach,shortest,fs,copyts,start_at_zero,sseof,"
     "itsoffset,itsscale,stream_loop,re,readrate,async",
     "Let ffmpeg do that step, before or after framelane."},
};

static const char *const setting_names = "place=,gpu=,threads=,isa=,without=";

typedef struct Parser {
    Job *job;
    int at;
    const char *own;
    bool is_before_input;
    FlnError *error;
} Parser;

static int take_value(Parser *parser, const char **value)
{
    const Job *job = parser->job;
    if (parser->at + 1 == job->argument_count)
        return fail_usage(parser->error, "%s needs a value.", job->arguments[parser->at]);
    *value = job->arguments[++parser->at];
    return 0;
}

/* Looks a name up in a list such as "json,report=". Returns whether it is there. */
static bool find_own(const char *list, const char *name, bool *has_value, FlnError *suggestion,
                     int *distance)
{
    for (size_t length; *list; list += length + !!list[length]) {
        char entry[32];
        length = strcspn(list, ",");
        *has_value = list[length - 1] == '=';
        av_strlcpy(entry, list, length + 1 - *has_value);
        if (!strcmp(entry, name))
            return true;
        Nearest nearest = {.word = name};
        nearest_offer(&nearest, entry);
        if (nearest.best && nearest.distance < *distance) {
            *distance = nearest.distance;
            error_set(suggestion, " Did you mean --%s?", entry);
        }
    }
    return false;
}

static bool is_listed(const char *list, const char *name)
{
    FlnError unused;
    int distance = 0;
    bool has_value;
    return find_own(list, name, &has_value, &unused, &distance);
}

static int fail_unknown_own(const Parser *parser, const char *name, const char *suggestion)
{
    if (!is_listed(TRANSCODE_OPTIONS, name))
        return fail_usage(parser->error, "there is no option --%s here.%s", name, suggestion);
    const bool has_stand_in = !strcmp(name, "report") && is_listed(parser->own, "json");
    return fail_usage(parser->error, "--%s is for a single transcode, not for this command. %s",
                      name,
                      has_stand_in ? "Use --json, which prints the results." : "Leave it out.");
}

static int parse_own(Parser *parser, const char *text)
{
    Flag flag = {.specifier = "", .value = strchr(text, '=')};
    av_strlcpy(flag.name, text, FFMIN(sizeof flag.name, strcspn(text, "=") + 1));
    FlnError suggestion = {" \"framelane --help\" lists the options."};
    int distance = INT_MAX;
    bool has_value;
    const bool is_callers = find_own(parser->own, flag.name, &has_value, &suggestion, &distance);
    if (!is_callers && !find_own(setting_names, flag.name, &has_value, &suggestion, &distance))
        return fail_unknown_own(parser, flag.name, suggestion.message);
    if (flag.value && !has_value)
        return fail_usage(parser->error, "--%s takes no value.", flag.name);
    if (flag.value)
        flag.value++;
    else if (has_value)
        TRY(take_value(parser, &flag.value));
    else
        flag.value = "1";
    if (is_callers)
        return flags_add(&parser->job->own, &flag, parser->error);
    TRY(flags_add(&parser->job->given_settings, &flag, parser->error));
    return settings_set(&parser->job->settings, flag.name, flag.value, parser->error);
}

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
    for (int i = 0; i < COUNT_OF(lacking); i++)
        if (av_match_name(name, lacking[i].names))
            return fail_usage(parser->error, "FFmpeg's -%s is not supported. %s", name,
                              lacking[i].instead);
    Nearest nearest = {.word = name};
    for (int i = 0; i < COUNT_OF(known); i++)
        nearest_offer(&nearest, known[i].name);
    libraries_have(name, &nearest);
    error_set(parser->error, "there is no option -%s.", name);
    if (is_listed(parser->own, name) || is_listed(setting_names, name))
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

/* Refuses specifiers with which an option would have no effect. */
static int check_target(const Flag *flag, FlnError *error)
{
    if (!strcmp(flag->name, "frames") && *flag->specifier && !strchr("vV0", *flag->specifier))
        return fail_usage(error, "-frames counts video frames only. Use -t for other tracks.");
    if (!strcmp(flag->name, "filter") && av_tolower(*flag->specifier) == 'v' &&
        !flag_is_chain(flag))
        return fail_stray_filter(flag, error);
    return 0;
}

static int parse_flag(Parser *parser, const char *text)
{
    Job *job = parser->job;
    const size_t length = strcspn(text, ":");
    Flag flag = {.specifier = text + length + !!text[length], .value = "1"};
    av_strlcpy(flag.name, text, FFMIN(sizeof flag.name, length + 1));
    const struct Known *entry = known;
    while (entry < known + COUNT_OF(known) && strcmp(entry->name, flag.name) != 0)
        entry++;
    flag.is_ours = entry < known + COUNT_OF(known);
    if (flag.is_ours && entry->means)
        av_strlcpy(flag.name, entry->means, sizeof flag.name);
    if (flag.is_ours && entry->specifier)
        flag.specifier = entry->specifier;
    settle_rate_alias(&flag);
    if (!flag.is_ours)
        TRY(check_library_option(parser, flag.name));
    if (!flag.is_ours || !entry->is_switch)
        TRY(take_value(parser, &flag.value));
    TRY(check_target(&flag, parser->error));
    const Side side = flag.is_ours ? entry->side : SIDE_NEAREST;
    const bool is_input = side == SIDE_NEAREST ? parser->is_before_input : side == SIDE_INPUT;
    return flags_add(is_input ? &job->input_flags : &job->output_flags, &flag, parser->error);
}

static int check_specifiers(const Flags *flags, FlnError *error)
{
    AVFormatContext *container = avformat_alloc_context();
    AVStream *stream = container ? avformat_new_stream(container, NULL) : NULL;
    int status = stream ? 0 : fail_memory(error);
    for (const Flag *flag = flags->items; status >= 0 && flag < flags->items + flags->count; flag++)
        if (strcmp(flag->name, "metadata") != 0 &&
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
    for (int i = 0; i < job->argument_count; i++)
        parser->is_before_input |= !strcmp(job->arguments[i], "-i");
    for (bool has_options = true; parser->at < job->argument_count; parser->at++) {
        const char *text = job->arguments[parser->at];
        if (!has_options || text[0] != '-' || !text[1]) {
            job->names[job->name_count++] = parser->at;
        } else if (!strcmp(text, "--")) {
            has_options = false;
        } else if (!strcmp(text, "-i")) {
            if (job->input)
                return fail_usage(parser->error,
                                  "framelane takes one input, and -i was given twice.");
            TRY(take_value(parser, &job->input));
            parser->is_before_input = false;
        } else {
            TRY(text[1] == '-' ? parse_own(parser, text + 2) : parse_flag(parser, text + 1));
        }
    }
    if (flags_get(&job->output_flags, "y", NULL, NULL) &&
        flags_get(&job->output_flags, "n", NULL, NULL))
        return fail_usage(parser->error, "-y and -n contradict each other. Remove one.");
    TRY(check_specifiers(&job->input_flags, parser->error));
    return check_specifiers(&job->output_flags, parser->error);
}

int job_parse(Job **parsed, int count, const char *const *arguments, const char *own,
              FlnError *error)
{
    Job *job = *parsed = av_mallocz(sizeof *job);
    if (!job || !(job->names = av_calloc((size_t)FFMAX(count, 0) + 1, sizeof *job->names)) ||
        !(job->files = file_set_alloc()))
        return fail_memory(error);
    job->arguments = arguments;
    job->argument_count = count;
    job->settings = settings_default();
    return parse_arguments(&(Parser){job, .own = own, .error = error});
}

void job_free(Job **job)
{
    if (!*job)
        return;
    av_free((*job)->names);
    file_set_free(&(*job)->files);
    av_freep(job);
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

int job_wants_nvdec(Job *job, FlnError *error)
{
    static const char *const names[] = {"none", "auto", "cuda", "nvdec", NULL};
    const char *name = flags_get(&job->input_flags, "hwaccel", NULL, NULL);
    return name ? parse_choice("-hwaccel", name, names, error) : 0;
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
