#include "encode/track.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/intreadwrite.h>

#include "base/stream.h"
#include "base/text.h"

const char *track_flag(const Track *track, const char *name)
{
    pthread_mutex_lock(&track->muxer->setup);
    const char *value = flags_get(track->flags, name, track->muxer->container, track->out);
    pthread_mutex_unlock(&track->muxer->setup);
    return value;
}

bool track_cut_cue(const Track *track, AVPacket *packet)
{
    if (packet->pts == AV_NOPTS_VALUE)
        return true;
    const Cut cut = track_cut(track);
    const int64_t start = to_ticks(cut.start, packet->time_base),
                  end = to_ticks(cut.end, packet->time_base);
    const int64_t from = FFMAX(packet->pts, start), to = FFMIN(packet->pts + packet->duration, end);
    if (packet->duration ? from >= to : packet->pts < start || packet->pts >= end)
        return false;
    packet->duration = packet->duration ? to - from : 0;
    packet->pts = packet->dts = from - to_ticks(track->after.start, packet->time_base);
    return true;
}

int track_open_decoder(const Track *track, const AVCodecParameters *parameters,
                       AVCodecContext **decoder, FlnError *error)
{
    const AVCodec *codec = avcodec_find_decoder(parameters->codec_id);
    if (!codec)
        return fail(error, AVERROR_DECODER_NOT_FOUND, "this FFmpeg has no decoder for %s.",
                    avcodec_get_name(parameters->codec_id));
    if (!(*decoder = avcodec_alloc_context3(codec)))
        return fail_memory(error);
    TRY(check(error, avcodec_parameters_to_context(*decoder, parameters), "set a decoder up"));
    (*decoder)->pkt_timebase = track->in->time_base;
    return check(error, avcodec_open2(*decoder, codec, NULL), "open a decoder");
}

int track_allocate_encoder(const Track *track, AVCodecContext **allocated, FlnError *error)
{
    AVCodecContext *encoder = *allocated = avcodec_alloc_context3(track->encoder);
    if (!encoder)
        return fail_memory(error);
    encoder->thread_count = 0;
    TRY(flags_apply_to_codec(track->flags, encoder, track->muxer->container, track->out, error));

    const char *quality = track_flag(track, "q");
    if (quality) {
        char *end;
        const double value = strtod(quality, &end);
        if (end == quality || *end || !(value >= 0 && value <= 1000))
            return fail_usage(error, "-q takes a number from 0 to 1000, not \"%s\".", quality);
        encoder->flags |= AV_CODEC_FLAG_QSCALE;
        encoder->global_quality = (int)(value * FF_QP2LAMBDA);
    }
    if (track->muxer->container->oformat->flags & AVFMT_GLOBALHEADER)
        encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    return 0;
}

int track_display_aspect(const Track *track, AVRational *aspect, FlnError *error)
{
    const char *text = track_flag(track, "aspect");
    return text ? parse_ratio("-aspect", text, "16:9", 255, aspect, error) : 0;
}

int track_frame_limit(const Track *track, int64_t *limit, FlnError *error)
{
    const char *text = track_flag(track, "frames");
    return text ? parse_amount("-frames", text, 1, INT_MAX, limit, error) : 0;
}

int track_apply_tag(const Track *track, FlnError *error)
{
    const char *tag = track_flag(track, "tag");
    if (!tag)
        return 0;
    char *end;
    const unsigned long number = strtoul(tag, &end, 0);
    if (*end && strlen(tag) != 4)
        return fail_usage(error, "-tag takes four characters, such as hvc1, not \"%s\".", tag);
    track->out->codecpar->codec_tag = *end ? AV_RL32(tag) : (uint32_t)number;
    return 0;
}

int track_open_encoder(const Track *track, AVCodecContext *encoder, FlnError *error)
{
    const char *name = track->encoder->name;
    const int status = avcodec_open2(encoder, track->encoder, NULL);
    if (status < 0)
        return fail(error, status, "cannot open the encoder %s: %s. Check its options.", name,
                    av_err2str(status));
    TRY(check(error, avcodec_parameters_from_context(track->out->codecpar, encoder),
              "describe a track"));
    track->out->time_base = encoder->time_base;
    return track_apply_tag(track, error);
}

void describe_stream(const AVStream *stream, char text[STREAM_TEXT])
{
    const char *type = av_get_media_type_string(stream->codecpar->codec_type);
    const AVDictionaryEntry *name = av_dict_get(stream->metadata, "filename", NULL, 0);
    if (!name)
        name = av_dict_get(stream->metadata, "language", NULL, 0);
    (void)snprintf(text, STREAM_TEXT, "track %d (%s, %s%s%.40s)", stream->index,
                   is_cover(stream) ? "cover picture"
                   : type           ? type
                                    : "unknown",
                   avcodec_get_name(stream->codecpar->codec_id), name ? ", " : "",
                   name ? name->value : "");
}
