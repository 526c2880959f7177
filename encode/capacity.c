#include "encode/capacity.h"

#include <libavutil/avstring.h>

#include "base/stream.h"

#define TRANSPORT_STREAMS "mpegts,hls,rtp_mpegts"
#define PROGRAM_STREAMS   "mpeg,vob,dvd,svcd"

bool container_is(const AVFormatContext *container, const char *names)
{
    return av_match_name(container->oformat->name, names);
}

static bool is_pcm(enum AVCodecID id)
{
    return id >= AV_CODEC_ID_PCM_S16LE && id < AV_CODEC_ID_ADPCM_IMA_QT;
}

bool is_text_subtitle(enum AVCodecID id)
{
    const AVCodecDescriptor *codec = avcodec_descriptor_get(id);
    return codec && codec->props & AV_CODEC_PROP_TEXT_SUB;
}

/* Writes a header with this stream alone into memory. */
static bool writes_header(const AVFormatContext *container, const AVStream *stream)
{
    AVFormatContext *test = NULL;
    AVStream *copy;
    bool passes = false;
    if (avformat_alloc_output_context2(&test, container->oformat, NULL, NULL) >= 0 &&
        (copy = avformat_new_stream(test, NULL)) &&
        avcodec_parameters_copy(copy->codecpar, stream->codecpar) >= 0 &&
        avio_open_dyn_buf(&test->pb) >= 0) {
        uint8_t *written;
        test->strict_std_compliance = container->strict_std_compliance;
        copy->codecpar->codec_tag = 0;
        copy->time_base = stream->time_base;
        passes = avformat_write_header(test, NULL) >= 0;
        avio_close_dyn_buf(test->pb, &written);
        av_free(written);
    }
    avformat_free_context(test);
    return passes;
}

static bool can_hold_codec(const AVFormatContext *container, const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const char *name = avcodec_get_name(id);
    if (container_is(container, TRANSPORT_STREAMS))
        return av_match_name(name, "mpeg1video,mpeg2video,mpeg4,h264,hevc,vc1,mp2,mp3,aac,aac_latm,"
                                   "ac3,eac3,dts,truehd,opus,s302m") ||
               (!container_is(container, "hls") &&
                av_match_name(name, "dvb_subtitle,dvb_teletext,klv,timed_id3"));
    if (container_is(container, PROGRAM_STREAMS))
        return av_match_name(name,
                             "mpeg1video,mpeg2video,h264,mp2,mp3,ac3,dts,pcm_dvd,dvd_subtitle");
    if (container_is(container, "mxf"))
        return av_match_name(name, "pcm_s16le,pcm_s24le") && stream->codecpar->sample_rate == 48000;
    if (container_is(container, "ogg,ogv"))
        return av_match_name(name, "theora,vp8,vorbis,opus,flac,speex");
    if (container_is(container, "webm"))
        return av_match_name(name, "vp8,vp9,av1,vorbis,opus,webvtt");
    if (container_is(container, "avi") && (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC))
        return !stream->codecpar->extradata_size || !stream->codecpar->extradata[0];
    if (container_is(container, "dash"))
        return av_match_name(name, "h264,hevc,av1,aac,ac3,eac3");
    /* NUT does not store the block size, without which these cannot be decoded. */
    if (container_is(container, "nut") && av_strstart(name, "wma", NULL))
        return false;
    /* Newer muxers take PCM in MP4, and few players do. */
    if (container_is(container, MP4_FAMILY) && !container_is(container, "mov") && is_pcm(id))
        return false;
    if (container_is(container, "mov") && id == AV_CODEC_ID_MOV_TEXT)
        return true;
    if (avformat_query_codec(container->oformat, id, FF_COMPLIANCE_NORMAL) != 1)
        return false;
    return !container_is(container, MP4_FAMILY ",matroska,flv") || writes_header(container, stream);
}

const AVStream *find_misfit(const AVFormatContext *container)
{
    /* A muxer that opens files of its own would do so in a test too. */
    if (container->oformat->flags & AVFMT_NOFILE)
        return NULL;
    for (unsigned i = 0; i < container->nb_streams; i++) {
        const AVStream *stream = container->streams[i];
        if (!can_hold_copy(container, stream) && !is_cover(stream) &&
            stream->codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT &&
            !writes_header(container, stream))
            return stream;
    }
    return NULL;
}

bool has_room_for(const AVFormatContext *container, const AVStream *stream)
{
    const bool is_for_sound = container_is(container, SOUND_WITH_COVER);
    if (is_moving_picture(stream))
        return !is_for_sound;
    const bool holds_one =
        is_for_sound || container_is(container, "flv,wav,w64,caf,au") ||
        (container->oformat->flags & AVFMT_NOTIMESTAMPS && !container_is(container, SINKS));
    for (unsigned i = 0; holds_one && i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
            stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
            return false;
    return true;
}

bool can_hold_copy(const AVFormatContext *container, const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    if (is_cover(stream))
        return stream->attached_pic.size > 0 &&
               (container_is(container, "matroska") ||
                (container_is(container, "mp4,ipod,mp3,flac") && stream->codecpar->width > 0 &&
                 (id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_PNG)));
    switch (stream->codecpar->codec_type) {
    case AVMEDIA_TYPE_ATTACHMENT:
        return container_is(container, "matroska") &&
               av_dict_get(stream->metadata, "filename", NULL, 0);
    case AVMEDIA_TYPE_DATA:
        /* A GoPro's telemetry is the one kind of data that MP4 writes back whole. */
        if (container_is(container, "mp4,mov"))
            return stream->codecpar->codec_tag == MKTAG('g', 'p', 'm', 'd');
        return container_is(container, "mpegts") && can_hold_codec(container, stream);
    case AVMEDIA_TYPE_VIDEO:
        return !(container->oformat->flags & AVFMT_NOTIMESTAMPS) &&
               !container_is(container, "flv,yuv4mpegpipe,gif") &&
               can_hold_codec(container, stream);
    default: return can_hold_codec(container, stream);
    }
}

static enum AVCodecID default_codec(const AVFormatContext *container, const char *name,
                                    const AVStream *stream)
{
    const AVCodecParameters *in = stream->codecpar;
    if (in->codec_type == AVMEDIA_TYPE_SUBTITLE) {
        if (!is_text_subtitle(in->codec_id))
            return AV_CODEC_ID_NONE;
        return container_is(container, MP4_FAMILY) ? AV_CODEC_ID_MOV_TEXT
               : container_is(container, "hls")    ? AV_CODEC_ID_NONE
                                                   : container->oformat->subtitle_codec;
    }
    /* A disc's PCM has framing of its own; its samples need lose nothing. */
    if (in->codec_type == AVMEDIA_TYPE_AUDIO &&
        (in->codec_id == AV_CODEC_ID_PCM_BLURAY || in->codec_id == AV_CODEC_ID_PCM_DVD) &&
        container_is(container, "matroska,mov"))
        return in->format == AV_SAMPLE_FMT_S16 ? AV_CODEC_ID_PCM_S16LE : AV_CODEC_ID_PCM_S24LE;
    /* libavformat knows no codec for a numbered AVIF picture. */
    if (container_is(container, "image2") && av_match_ext(name, "avif"))
        return AV_CODEC_ID_AV1;
    /* Its usual MP3 cannot be at 48 kHz. */
    if (in->codec_type == AVMEDIA_TYPE_AUDIO && container_is(container, "flv"))
        return AV_CODEC_ID_AAC;
    return av_guess_codec(container->oformat, NULL, name, NULL, in->codec_type);
}

const AVCodec *default_encoder(const AVFormatContext *container, const char *name,
                               const AVStream *stream, const Defaults *defaults)
{
    if (is_cover(stream))
        return NULL;
    const enum AVCodecID id =
        defaults->encodes_every_track && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO
            ? av_guess_codec(container->oformat, NULL, name, NULL, AVMEDIA_TYPE_AUDIO)
            : default_codec(container, name, stream);
    /* The first encoder for WebP makes one animation of all the frames. */
    return id == AV_CODEC_ID_WEBP && !defaults->encodes_every_track &&
                   container_is(container, "image2")
               ? avcodec_find_encoder_by_name("libwebp")
               : avcodec_find_encoder(id);
}
