#include "base/flags.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/text.h"

int flags_add(Flags *flags, const Flag *flag, FlnError *error)
{
    if (flags->count == MAX_FLAGS)
        return fail_usage(error, "there can be at most %d options.", MAX_FLAGS);
    flags->items[flags->count++] = *flag;
    return 0;
}

bool flag_is_chain(const Flag *flag)
{
    return !strcmp(flag->name, "filter") &&
           (!*flag->specifier || av_match_name(flag->specifier, "v,v:0,0"));
}

static bool applies(const Flag *flag, AVFormatContext *container, AVStream *stream)
{
    return !stream || avformat_match_stream_specifier(container, stream, flag->specifier) > 0;
}

const char *flags_get(Flags *flags, const char *name, AVFormatContext *container, AVStream *stream)
{
    const char *value = NULL;
    for (Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (!strcmp(flag->name, name) && applies(flag, container, stream)) {
            flag->is_used = true;
            value = flag->value;
        }
    }
    return value;
}

static bool class_has(const AVClass *class, const char *name, int required)
{
    return class && av_opt_find(&class, name, NULL, required, AV_OPT_SEARCH_FAKE_OBJ);
}

static int gather(Flag *flag, AVDictionary **options)
{
    flag->is_used = true;
    /* Flags that begin with a sign add to what was given before, as in FFmpeg. */
    const char *value = flag->value;
    const bool adds = strstr(flag->name, "flags") && (*value == '+' || *value == '-');
    return av_dict_set(options, flag->name, value, adds ? AV_DICT_APPEND : 0);
}

static int set_option(void *object, const AVDictionaryEntry *option, FlnError *error)
{
    const int status = av_opt_set(object, option->key, option->value, AV_OPT_SEARCH_CHILDREN);
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    const AVOption *known = av_opt_find(object, option->key, NULL, 0, AV_OPT_SEARCH_CHILDREN);
    if (status == AVERROR(ERANGE) && known)
        return fail_usage(error, "-%s %s is out of range: it must be from %g to %g.", option->key,
                          option->value, known->min, known->max);
    return status < 0 ? fail_usage(error, "-%s cannot be \"%s\".", option->key, option->value) : 0;
}

/* Frees the options. `gathered` is how the gathering went. */
static int set_options(void *object, AVDictionary **options, int gathered, FlnError *error)
{
    int status = gathered < 0 ? fail_memory(error) : 0;
    for (const AVDictionaryEntry *option = NULL;
         status >= 0 && (option = next_entry(*options, option));)
        status = set_option(object, option, error);
    av_dict_free(options);
    return status;
}

int flags_apply_to_codec(Flags *flags, AVCodecContext *codec, AVFormatContext *container,
                         AVStream *stream, FlnError *error)
{
    const int direction =
        av_codec_is_encoder(codec->codec) ? AV_OPT_FLAG_ENCODING_PARAM : AV_OPT_FLAG_DECODING_PARAM;
    const int medium = codec->codec_type == AVMEDIA_TYPE_VIDEO   ? AV_OPT_FLAG_VIDEO_PARAM
                       : codec->codec_type == AVMEDIA_TYPE_AUDIO ? AV_OPT_FLAG_AUDIO_PARAM
                                                                 : AV_OPT_FLAG_SUBTITLE_PARAM;
    AVDictionary *options = NULL;
    int status = 0;
    for (Flag *flag = flags->items; status >= 0 && flag < flags->items + flags->count; flag++)
        if (!flag->is_ours && applies(flag, container, stream) &&
            (class_has(codec->av_class, flag->name, direction | medium) ||
             class_has(codec->codec->priv_class, flag->name, 0)))
            status = gather(flag, &options);
    return set_options(codec, &options, status, error);
}

int flags_apply_to_muxer(Flags *flags, AVFormatContext *container, FlnError *error)
{
    AVDictionary *options = NULL;
    int status = 0;
    for (Flag *flag = flags->items; status >= 0 && flag < flags->items + flags->count; flag++)
        if (!flag->is_ours && !*flag->specifier &&
            (class_has(container->av_class, flag->name, 0) ||
             class_has(container->oformat->priv_class, flag->name, 0)))
            status = gather(flag, &options);
    return set_options(container, &options, status, error);
}

int flags_refuse_or_warn(const Flags *flags, const Log *log, const FlnError *error)
{
    if (!flags->defaults.ignores_unused_options)
        return FLN_ERROR_USAGE;
    log_warning(log, "%s", error->message);
    return 0;
}

int flags_check_used(const Flags *flags, const char *takers, const Log *log, FlnError *error)
{
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (flag->is_used || flag->is_ours)
            continue;
        error_set(error, "-%s%s%s is not an option of %s.", flag->name, *flag->specifier ? ":" : "",
                  flag->specifier, takers);
        TRY(flags_refuse_or_warn(flags, log, error));
    }
    return 0;
}

int flags_want_nvdec(Flags *flags, FlnError *error)
{
    static const char *const names[] = {"none", "auto", "cuda", "nvdec", "cuvid", NULL};
    const char *name = flags_get(flags, "hwaccel", NULL, NULL);
    return name ? parse_choice("-hwaccel", name, names, error) : 0;
}

int flags_cut(Flags *flags, Cut *cut, FlnError *error)
{
    const char *start = flags_get(flags, "ss", NULL, NULL),
               *length = flags_get(flags, "t", NULL, NULL);
    const char *end = flags_get(flags, "to", NULL, NULL);
    *cut = (Cut){0, ENDLESS};
    if (start)
        TRY(parse_time("-ss", start, &cut->start, error));
    if (length) {
        TRY(parse_time("-t", length, &cut->end, error));
        cut->end += cut->start;
    } else if (end) {
        TRY(parse_time("-to", end, &cut->end, error));
    }
    if (cut->end <= cut->start)
        return fail_usage(error, length ? "-t must be more than 0." : "-to must come after -ss.");
    return 0;
}
