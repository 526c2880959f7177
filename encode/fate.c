#include "encode/fate.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/stream.h"
#include "base/text.h"

typedef struct Case {
    Track *track;
    const Feed *feed;
    const char *output_name;
    bool is_first_video;
    char label[STREAM_TEXT];
} Case;

static bool encodes(const AVCodec *codec, enum AVMediaType type)
{
    return av_codec_is_encoder(codec) && (type == AVMEDIA_TYPE_UNKNOWN || codec->type == type);
}

/* With AVMEDIA_TYPE_UNKNOWN, one of any type will do. */
static int find_encoder(const char *name, enum AVMediaType type, const AVCodec **found,
                        FlnError *error)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get_by_name(name);
    if (!(*found = avcodec_find_encoder_by_name(name)) && codec)
        *found = avcodec_find_encoder(codec->id);
    if (*found && encodes(*found, type))
        return 0;
    Nearest nearest = {.word = name};
    void *state = NULL;
    for (const AVCodec *other; (other = av_codec_iterate(&state));)
        if (encodes(other, type))
            nearest_offer(&nearest, other->name);
    const char *kind = av_get_media_type_string(type);
    error_set(error, "this FFmpeg has no %s%sencoder \"%s\".", kind ? kind : "", kind ? " " : "",
              name);
    nearest_suggest(&nearest, error);
    return FLN_ERROR_USAGE;
}

static enum AVMediaType specified_type(const char *specifier)
{
    switch (*specifier) {
    case 'v':
    case 'V': return AVMEDIA_TYPE_VIDEO;
    case 'a': return AVMEDIA_TYPE_AUDIO;
    case 's': return AVMEDIA_TYPE_SUBTITLE;
    default: return AVMEDIA_TYPE_UNKNOWN;
    }
}

int check_encoder_names(const Flags *flags, FlnError *error)
{
    const AVCodec *found;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (!strcmp(flag->name, "c") && strcmp(flag->value, "copy") != 0)
            TRY(find_encoder(flag->value, specified_type(flag->specifier), &found, error));
    return 0;
}

static bool applies(const Flag *flag, const Track *track)
{
    return avformat_match_stream_specifier(track->muxer->container, track->out, flag->specifier) >
           0;
}

/* The first option given for this track that only an encoder can honour, or NULL. */
static const char *option_that_encodes(const Track *track, bool counts_codec_options)
{
    const enum AVMediaType type = track->in->codecpar->codec_type;
    const char *names = type == AVMEDIA_TYPE_VIDEO   ? "filter,s,r,pix_fmt,frames"
                        : type == AVMEDIA_TYPE_AUDIO ? "filter,ar,ac,sample_fmt"
                                                     : "";
    for (const Flag *flag = track->flags->items; flag < track->flags->items + track->flags->count;
         flag++)
        if ((av_match_name(flag->name, names) ||
             (counts_codec_options && av_match_name(flag->name, "b,q"))) &&
            applies(flag, track))
            return flag->name;
    return NULL;
}

/* Whether an encoder's option names this very track, as -b:v:1 does. */
static bool is_singled_out(const Track *track)
{
    for (const Flag *flag = track->flags->items; flag < track->flags->items + track->flags->count;
         flag++)
        if (strpbrk(flag->specifier, "0123456789") &&
            (!flag->is_ours || av_match_name(flag->name, "c,filter,s,r,pix_fmt,q")) &&
            strcmp(flag->value, "copy") != 0 && applies(flag, track))
            return true;
    return false;
}

static bool goes_through_chain(const Case *question, bool copies)
{
    const Track *track = question->track;
    return is_moving_picture(track->in) &&
           (question->is_first_video || question->feed->gives_frames ||
            (!copies && (track->flags->defaults.encodes_every_track || is_singled_out(track))));
}

static int check_copy(const Case *question, const char *forcing, FlnError *error)
{
    const Track *track = question->track;
    if (question->feed->gives_frames)
        return fail_usage(error,
                          "the %s that filters give cannot be copied. Choose an encoder for it.",
                          av_get_media_type_string(track->in->codecpar->codec_type));
    if (!forcing || (track->flags->defaults.ignores_unused_options && !track_flag(track, "filter")))
        return 0;
    return fail_usage(error, "%s cannot be both copied and changed by -%s. Remove one of the two.",
                      question->label, forcing);
}

static void note_copied_sound(const Case *question)
{
    const Track *track = question->track;
    if (muxer_is(track->muxer, "mp4,ipod") &&
        av_match_name(avcodec_get_name(track->in->codecpar->codec_id), "mp2,ac3,eac3,opus"))
        log_notice(track->log,
                   "%s is copied, where FFmpeg would encode it, and some players cannot play that "
                   "in MP4. -c:a aac suits them all.",
                   question->label);
}

static int choose_default(const Case *question, bool is_chained, bool is_forced, FlnError *error)
{
    Track *track = question->track;
    const Muxer *muxer = track->muxer;
    const char *format = muxer->container->oformat->name;
    if (avcodec_find_decoder(track->in->codecpar->codec_id))
        track->encoder = default_encoder(muxer->container, question->output_name, track->in,
                                         &track->flags->defaults);
    if (is_chained && !track->encoder && muxer->container->oformat->video_codec)
        return fail(
            error, AVERROR_ENCODER_NOT_FOUND,
            "this FFmpeg cannot make %s into the usual video for %s. Choose an encoder with -c:v.",
            question->label, format);
    if (track->encoder && !is_chained && !is_forced && !muxer_is(muxer, SINKS))
        log_notice(track->log, "%s cannot hold %s as it is, so it is converted to %s.", format,
                   question->label, track->encoder->name);
    return track->encoder != NULL;
}

static int decide(const Case *question, FlnError *error)
{
    Track *track = question->track;
    const AVFormatContext *container = track->muxer->container;
    const char *asked = track_flag(track, "c");
    const enum AVMediaType type = track->in->codecpar->codec_type;
    const bool copies = asked && !strcmp(asked, "copy"),
               is_chained = goes_through_chain(question, copies);
    const bool may_encode =
        is_chained || type == AVMEDIA_TYPE_AUDIO ||
        (type == AVMEDIA_TYPE_SUBTITLE && is_text_subtitle(track->in->codecpar->codec_id));
    const char *forcing =
        may_encode ? option_that_encodes(track, !copies && type == AVMEDIA_TYPE_AUDIO) : NULL;
    TRY(copies ? check_copy(question, forcing, error) : 0);
    if (asked && !copies && may_encode) {
        TRY(find_encoder(asked, type, &track->encoder, error));
        if (type == AVMEDIA_TYPE_SUBTITLE && !is_text_subtitle(track->encoder->id))
            return fail_usage(error, "%s is text, and cannot become pictures for %s.",
                              question->label, asked);
        return true;
    }
    /* What was asked for by name is tried, even where we do not know that it fits. */
    if (copies && (is_chained || (type == AVMEDIA_TYPE_AUDIO && container->oformat->audio_codec) ||
                   (is_moving_picture(track->in) && track->flags->defaults.encodes_every_track)))
        return true;
    const bool is_forced =
        may_encode && !copies &&
        (forcing || question->feed->gives_frames || track->flags->defaults.encodes_every_track);
    if (is_chained || is_forced || !can_hold_copy(container, track->in))
        return may_encode ? choose_default(question, is_chained, is_forced, error) : false;
    if (!copies)
        note_copied_sound(question);
    return true;
}

/* Specifiers such as a:1 count the output's streams, and libavformat cannot take a stream back. So
 * a track is decided in a scratch container that has the tracks kept so far. */
static int decide_in_scratch(Case question, const Track *tracks, int count, FlnError *error)
{
    Track *track = question.track, candidate = *track;
    Muxer scratch = {0};
    TRY(check(error,
              avformat_alloc_output_context2(&scratch.container, track->muxer->container->oformat,
                                             NULL, NULL),
              "set the output up"));
    scratch.container->strict_std_compliance = track->muxer->container->strict_std_compliance;
    scratch.container->max_streams = MAX_TRACKS;
    candidate.muxer = &scratch;
    question.track = &candidate;
    int status = 0;
    for (int i = 0; status >= 0 && i <= count; i++) {
        const AVStream *in = tracks[i].in;
        if (!(candidate.out = avformat_new_stream(scratch.container, NULL)) ||
            av_dict_copy(&candidate.out->metadata, in->metadata, 0) < 0) {
            status = fail_memory(error);
            break;
        }
        candidate.out->codecpar->codec_type = in->codecpar->codec_type;
        candidate.out->disposition = in->disposition;
    }
    if (status >= 0)
        status = decide(&question, error);
    track->encoder = candidate.encoder;
    avformat_free_context(scratch.container);
    return status;
}

static bool is_described(const AVStream *stream)
{
    const AVCodecParameters *in = stream->codecpar;
    if (in->codec_type == AVMEDIA_TYPE_AUDIO)
        return in->sample_rate > 0 && in->ch_layout.nb_channels > 0;
    return !is_moving_picture(stream) || in->width > 0;
}

/* A picture that is given as an input becomes the cover of a file of sound. */
static bool is_picture_for_cover(const Case *question)
{
    const char *format = question->feed->container->iformat->name;
    return muxer_is(question->track->muxer, SOUND_WITH_COVER) &&
           (!strcmp(format, "image2") || strstr(format, "_pipe"));
}

int track_decide_fate(Track *tracks, int count, const Feed *feed, const char *name, FlnError *error)
{
    Track *track = &tracks[count];
    const Muxer *muxer = track->muxer;
    Case question = {track, feed, name, is_moving_picture(track->in)};
    for (int i = 0; i < count; i++)
        question.is_first_video &= !is_moving_picture(tracks[i].in);
    describe_stream(track->in, question.label);
    if (!question.is_first_video && !feed->gives_frames && !is_described(track->in))
        return log_loss(track->log, error,
                        "%s is dropped: the input does not describe it. A larger -probesize and "
                        "-analyzeduration before -i, such as 1G each, may help.",
                        question.label);
    const int is_kept = has_room_for(muxer->container, track->in) || is_picture_for_cover(&question)
                            ? decide_in_scratch(question, tracks, count, error)
                            : false;
    if (is_kept || muxer_is(muxer, SINKS))
        return is_kept;
    return log_loss(track->log, error, "%s cannot hold %s, so it is dropped.",
                    muxer->container->oformat->name, question.label);
}
