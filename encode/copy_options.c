#include "encode/copy_options.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/stream.h"

static bool applies(const Flag *flag, const Track *track)
{
    return avformat_match_stream_specifier(track->muxer->container, track->out, flag->specifier) >
           0;
}

static bool is_option_of(const AVCodec *encoder, const Flag *flag)
{
    const AVClass *class = encoder->priv_class;
    return class && av_opt_find(&class, flag->name, NULL, 0, AV_OPT_SEARCH_FAKE_OBJ);
}

/* The first encoded track of the same kind as `copy` that takes the option, or NULL. */
static const Track *encoded_taker(const Flag *flag, const Track *copy, const Track *tracks,
                                  int count)
{
    for (const Track *track = tracks; track < tracks + count; track++)
        if (track->encoder && track->encoder->type == copy->in->codecpar->codec_type &&
            applies(flag, track) &&
            (flag->is_ours || *flag->specifier || is_option_of(track->encoder, flag)))
            return track;
    return NULL;
}

static bool needs_encoder(const Flag *flag, const Track *copy)
{
    if (!strcmp(flag->name, "c"))
        return flag->value == track_flag(copy, "c") && strcmp(flag->value, "copy") != 0;
    if (copy->in->codecpar->codec_type != AVMEDIA_TYPE_VIDEO)
        return !strcmp(flag->name, "q");
    if (!strcmp(flag->name, "fps_mode"))
        return av_match_name(flag->value, "cfr,1");
    return av_match_name(flag->name, is_cover(copy->in) ? "s,r,pix_fmt,q,aspect" : "s,r,pix_fmt,q");
}

static int check_copy(const Track *copy, const Track *tracks, int count, FlnError *error)
{
    const char *codec = track_flag(copy, "c");
    const bool copies_on_request = codec && !strcmp(codec, "copy");
    const Flag *missed = NULL;
    char label[STREAM_TEXT];
    describe_stream(copy->in, label);
    for (const Flag *flag = copy->flags->items; flag < copy->flags->items + copy->flags->count;
         flag++) {
        if (!applies(flag, copy) || (flag->is_ours && !needs_encoder(flag, copy)))
            continue;
        const bool is_taken = encoded_taker(flag, copy, tracks, count);
        /* A codec's option that nothing took is refused along with all unused options. */
        if (!flag->is_ours && !is_taken)
            continue;
        const bool names_a_kind = !av_isdigit(*flag->specifier) && strlen(flag->specifier) <= 1;
        if (!is_taken && (!names_a_kind || (copies_on_request && !is_cover(copy->in)))) {
            error_set(error, "-%s%s%s cannot apply to %s, which is copied.", flag->name,
                      *flag->specifier ? ":" : "", flag->specifier, label);
            TRY(flags_refuse_or_warn(copy->flags, copy->log, error));
            continue;
        }
        if (!missed && !(is_taken && (copies_on_request || is_cover(copy->in))))
            missed = flag;
    }
    if (missed)
        log_warning(copy->log, "%s is copied, so -%s%s%s does not apply to it.", label,
                    missed->name, *missed->specifier ? ":" : "", missed->specifier);
    return 0;
}

int check_options_of_copies(const Track *tracks, int count, FlnError *error)
{
    for (const Track *track = tracks; track < tracks + count; track++)
        TRY(track->encoder || !track->in ? 0 : check_copy(track, tracks, count, error));
    return 0;
}
