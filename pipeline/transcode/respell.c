#include "pipeline/transcode/respell.h"

#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

#include "base/file.h"
#include "base/text.h"

enum { LONGEST_SCRIPT = 16 << 20 };

static void rename_flag(Flag *flag, const char *name, const char *value)
{
    av_strlcpy(flag->name, name, sizeof flag->name);
    flag->value = value;
    flag->is_ours = true;
}

static int read_script(Job *job, Flag *flag, FlnError *error)
{
    char *text;
    size_t size;
    TRY(file_set_add(job->files, &(FileUse){flag->value, FILE_INPUT, "the script"}, error));
    TRY(file_read(flag->value, LONGEST_SCRIPT, &text, &size, error));
    const char *kept = texts_keep(&job->texts, av_strndup(text, size));
    av_free(text);
    rename_flag(flag, strstr(flag->name, "complex") ? "filter_complex" : "filter", kept);
    return kept ? 0 : fail_memory(error);
}

/* Of "cuda", "cuda=name", "cuda:1" or "cuda=name:1,option=value". */
static int choose_device(Job *job, const char *text, FlnError *error)
{
    char number[16];
    const char *colon = strchr(text, ':');
    if (strcspn(text, "=:") != strlen("cuda") || !av_strstart(text, "cuda", NULL))
        return fail_usage(
            error, "-init_hw_device takes only a CUDA device, as in cuda=gpu:0; not \"%s\".", text);
    if (!colon)
        return 0;
    av_strlcpy(number, colon + 1, FFMIN(sizeof number, strcspn(colon, ",")));
    return parse_int("-init_hw_device", number, 0, 255, &job->settings.gpu.index, error);
}

static int respell_date(Job *job, Flag *flag, FlnError *error)
{
    int64_t microseconds;
    char tag[64];
    struct tm date;
    if (av_parse_time(&microseconds, flag->value, 0) < 0 ||
        !gmtime_r(&(time_t){microseconds / AV_TIME_BASE}, &date) ||
        !strftime(tag, sizeof tag, "creation_time=%FT%TZ", &date))
        return fail_usage(error, "-timestamp takes now, or a date such as %s; not \"%s\".",
                          "2009-01-26T12:00:00", flag->value);
    rename_flag(flag, "metadata", texts_keep(&job->texts, av_strdup(tag)));
    return flag->value ? 0 : fail_memory(error);
}

/* TRACK:ID becomes a specifier and a value. */
static int respell_id(Job *job, Flag *flag, FlnError *error)
{
    const size_t digits = strspn(flag->value, "0123456789");
    if (!digits || flag->value[digits] != ':')
        return fail_usage(error, "-streamid takes a track and its number, as in 0:256; not \"%s\".",
                          flag->value);
    flag->specifier = texts_keep(&job->texts, av_strndup(flag->value, digits));
    flag->value += digits + 1;
    return flag->specifier ? 0 : fail_memory(error);
}

static int respell_output(Job *job, Flag *flag, FlnError *error)
{
    if (av_match_name(flag->name, "filter_script,filter_complex_script"))
        return read_script(job, flag, error);
    if (!strcmp(flag->name, "bitexact")) {
        TRY(flags_add(&job->output_flags,
                      &(Flag){"flags", "", "+bitexact", false, true, flag->file}, error));
        return flags_add(&job->output_flags,
                         &(Flag){"fflags", "", "+bitexact", false, true, flag->file}, error);
    }
    if (!strcmp(flag->name, "timestamp"))
        return respell_date(job, flag, error);
    if (!strcmp(flag->name, "streamid"))
        return respell_id(job, flag, error);
    if (!strcmp(flag->name, "init_hw_device"))
        return choose_device(job, flag->value, error);
    if (!strcmp(flag->name, "sws_flags") && (flag->file == ALL_FILES || job->name_count == 1))
        job->sws_flags = flag->value;
    if (strcmp(flag->name, "timecode") != 0)
        return 0;
    rename_flag(flag, "metadata", texts_keep(&job->texts, av_asprintf("timecode=%s", flag->value)));
    return flag->value ? 0 : fail_memory(error);
}

/* NVDEC does the same for the ordinary decoder, whose frames have all that our stages need. */
static bool replaces_cuvid(const Job *job, const Flag *decoder)
{
    bool is_asked = job->defaults.replaces_cuvid_decoders;
    const Flags *flags = &job->input_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (flag->file != decoder->file)
            continue;
        if (av_match_name(flag->name, "crop,deint"))
            return false;
        is_asked |= !strcmp(flag->name, "hwaccel") && !strcmp(flag->value, "cuvid");
    }
    return is_asked;
}

static int respell_input(Job *job, Flag *flag, FlnError *error)
{
    /* A name would be one from -init_hw_device, which has chosen the GPU. */
    if (!strcmp(flag->name, "hwaccel_device") && av_isdigit(*flag->value))
        return parse_int("-hwaccel_device", flag->value, 0, 255, &job->settings.gpu.index, error);
    if (strcmp(flag->name, "c") != 0 || !strstr(flag->value, "_cuvid") ||
        !replaces_cuvid(job, flag))
        return 0;
    rename_flag(flag, "hwaccel", "cuda");
    Flags *flags = &job->input_flags;
    for (Flag *other = flags->items; other < flags->items + flags->count; other++)
        other->is_ours |=
            other->file == flag->file && av_match_name(other->name, "resize,surfaces");
    return 0;
}

int job_respell(Job *job, FlnError *error)
{
    for (int i = 0; i < job->output_flags.count; i++)
        TRY(respell_output(job, &job->output_flags.items[i], error));
    for (int i = 0; i < job->input_flags.count; i++)
        TRY(respell_input(job, &job->input_flags.items[i], error));
    for (int i = 0; job->defaults.takes_protocol_names && i < job->input_count; i++)
        av_strstart(job->inputs[i], "file:", &job->inputs[i]);
    for (int i = 0; job->defaults.takes_protocol_names && i < job->name_count; i++)
        av_strstart(job->names[i], "file:", &job->names[i]);
    return 0;
}

/* ---- -target ---- */

enum { PAL, NTSC, FILM, STANDARDS };

/* What each disc's or tape's standard asks for. A value that differs is given for each standard. */
typedef struct Requirement {
    const char *targets, *name, *specifier, *values[STANDARDS];
} Requirement;

#define DISCS "vcd,svcd,dvd"

static const Requirement requirements[] = {
    {"ALL", "r", "v", {"25", "30000/1001", "24000/1001"}},
    {"vcd", "f", "", {"vcd"}},
    {"svcd", "f", "", {"svcd"}},
    {"dvd", "f", "", {"dvd"}},
    {"dv,dv50", "f", "", {"dv"}},
    {"vcd", "s", "v", {"352x288", "352x240", "352x240"}},
    {"svcd", "s", "v", {"480x576", "480x480", "480x480"}},
    {"dvd,dv,dv50", "s", "v", {"720x576", "720x480", "720x480"}},
    {"svcd,dvd", "pix_fmt", "v", {"yuv420p"}},
    {"dv", "pix_fmt", "v", {"yuv420p", "yuv411p", "yuv411p"}},
    {"dv50", "pix_fmt", "v", {"yuv422p"}},
    {"vcd", "c", "v", {"mpeg1video"}},
    {"svcd,dvd", "c", "v", {"mpeg2video"}},
    {DISCS, "g", "v", {"15", "18", "18"}},
    {"vcd", "b", "v", {"1150000"}},
    {"vcd", "maxrate", "v", {"1150000"}},
    {"vcd", "minrate", "v", {"1150000"}},
    {"vcd", "bufsize", "v", {"327680"}},
    {"svcd", "b", "v", {"2040000"}},
    {"svcd", "maxrate", "v", {"2516000"}},
    {"svcd", "scan_offset", "v", {"1"}},
    {"dvd", "b", "v", {"6000000"}},
    {"dvd", "maxrate", "v", {"9000000"}},
    {"svcd,dvd", "bufsize", "v", {"1835008"}},
    {"vcd,svcd", "c", "a", {"mp2"}},
    {"dvd", "c", "a", {"ac3"}},
    {"dv,dv50", "c", "a", {"pcm_s16le"}},
    {"vcd,svcd", "b", "a", {"224000"}},
    {"dvd", "b", "a", {"448000"}},
    {"vcd,svcd", "ar", "a", {"44100"}},
    {"dvd,dv,dv50", "ar", "a", {"48000"}},
    {"vcd,dv,dv50", "ac", "a", {"2"}},
    {"vcd,svcd", "packetsize", "", {"2324"}},
    {"dvd", "packetsize", "", {"2048"}},
    {"vcd", "muxrate", "", {"1411200"}},
    {"dvd", "muxrate", "", {"10080000"}},
    {"vcd", "muxpreload", "", {"0.44"}},
};

/* Moves `*target` past any prefix. Returns STANDARDS if it cannot tell. */
static int standard_of(const char **target, AVRational rate)
{
    static const char *const prefixes[STANDARDS] = {"pal-", "ntsc-", "film-"};
    for (int i = 0; i < STANDARDS; i++)
        if (av_strstart(*target, prefixes[i], target))
            return i;
    const long thousandths = rate.den ? lrint(1000 * av_q2d(rate)) : 0;
    return thousandths == 25000                           ? PAL
           : thousandths == 29970 || thousandths == 23976 ? NTSC
                                                          : STANDARDS;
}

int flags_expand_target(Flags *flags, AVRational rate, FlnError *error)
{
    const char *given = flags_get(flags, "target", NULL, NULL), *target = given;
    if (!given)
        return 0;
    const int standard = standard_of(&target, rate);
    if (standard == STANDARDS || !av_match_name(target, DISCS ",dv,dv50"))
        return fail_usage(error,
                          "-target takes vcd, svcd, dvd, dv or dv50, after pal-, ntsc- or film-; "
                          "not \"%s\".",
                          given);
    /* In front, so that the user's own options win. */
    for (const Requirement *each = requirements; each < requirements + COUNT_OF(requirements);
         each++) {
        if (!av_match_name(target, each->targets))
            continue;
        Flag flag = {.specifier = each->specifier,
                     each->values[each->values[1] ? standard : 0],
                     av_match_name(each->name, "r,f,s,pix_fmt,c,ar,ac,muxpreload"),
                     true};
        av_strlcpy(flag.name, each->name, sizeof flag.name);
        TRY(flags_add(flags, &flag, error));
        memmove(flags->items + 1, flags->items, (size_t)(flags->count - 1) * sizeof flag);
        flags->items[0] = flag;
    }
    return 0;
}
