#include "encode/capacity.h"

#include <libavutil/avstring.h>

#include "base/stream.h"

#define TRANSPORT_STREAMS "mpegts,hls,rtp_mpegts"
#define PROGRAM_STREAMS   "mpeg,vob,dvd,svcd"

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
static bool passes_trial(const Muxer *muxer, const AVStream *stream)
{
    AVFormatContext *trial = NULL;
    AVStream *copy;
    bool passes = false;
    if (avformat_alloc_output_context2(&trial, muxer->container->oformat, NULL, NULL) >= 0 &&
        (copy = avformat_new_stream(trial, NULL)) &&
        avcodec_parameters_copy(copy->codecpar, stream->codecpar) >= 0 &&
        avio_open_dyn_buf(&trial->pb) >= 0) {
        uint8_t *written;
        trial->strict_std_compliance = muxer->container->strict_std_compliance;
        copy->codecpar->codec_tag = 0;
        copy->time_base = stream->time_base;
        passes = avformat_write_header(trial, NULL) >= 0;
        avio_close_dyn_buf(trial->pb, &written);
        av_free(written);
    }
    avformat_free_context(trial);
    return passes;
}

static bool can_hold_codec(const Muxer *muxer, const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const char *name = avcodec_get_name(id);
    if (muxer_is(muxer, TRANSPORT_STREAMS))
        return av_match_name(name, "mpeg1video,mpeg2video,mpeg4,h264,hevc,vc1,mp2,mp3,aac,aac_latm,"
                                   "ac3,eac3,dts,truehd,opus,s302m") ||
               (!muxer_is(muxer, "hls") &&
                av_match_name(name, "dvb_subtitle,dvb_teletext,klv,timed_id3"));
    if (muxer_is(muxer, PROGRAM_STREAMS))
        return av_match_name(name,
                             "mpeg1video,mpeg2video,h264,mp2,mp3,ac3,dts,pcm_dvd,dvd_subtitle");
    if (muxer_is(muxer, "mxf"))
        return av_match_name(name, "pcm_s16le,pcm_s24le") && stream->codecpar->sample_rate == 48000;
    if (muxer_is(muxer, "ogg,ogv"))
        return av_match_name(name, "theora,vp8,vorbis,opus,flac,speex");
    if (muxer_is(muxer, "webm"))
        return av_match_name(name, "vp8,vp9,av1,vorbis,opus,webvtt");
    if (muxer_is(muxer, "avi") && (id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC))
        return !stream->codecpar->extradata_size || !stream->codecpar->extradata[0];
    if (muxer_is(muxer, "dash"))
        return av_match_name(name, "h264,hevc,av1,aac,ac3,eac3");
    /* Newer muxers take PCM in MP4, and few players do. */
    if (muxer_is(muxer, MP4_FAMILY) && !muxer_is(muxer, "mov") && is_pcm(id))
        return false;
    if (muxer_is(muxer, "mov") && id == AV_CODEC_ID_MOV_TEXT)
        return true;
    if (avformat_query_codec(muxer->container->oformat, id, FF_COMPLIANCE_NORMAL) != 1)
        return false;
    return !muxer_is(muxer, MP4_FAMILY ",matroska,flv") || passes_trial(muxer, stream);
}

const AVStream *find_misfit(const Muxer *muxer)
{
    const AVFormatContext *container = muxer->container;
    /* A muxer that opens files of its own would do so on trial too. */
    if (container->oformat->flags & AVFMT_NOFILE)
        return NULL;
    for (unsigned i = 0; i < container->nb_streams; i++) {
        const AVStream *stream = container->streams[i];
        if (!can_hold_copy(muxer, stream) && !is_cover(stream) &&
            stream->codecpar->codec_type != AVMEDIA_TYPE_ATTACHMENT && !passes_trial(muxer, stream))
            return stream;
    }
    return NULL;
}

bool has_room_for(const Muxer *muxer, const AVStream *stream)
{
    const AVFormatContext *container = muxer->container;
    /* Their only picture is a cover. */
    const bool is_for_sound = muxer_is(muxer, "mp3,flac,aiff");
    if (is_moving_picture(stream))
        return !is_for_sound;
    const bool holds_one =
        is_for_sound || muxer_is(muxer, "flv,wav,w64,caf,au") ||
        (container->oformat->flags & AVFMT_NOTIMESTAMPS && !muxer_is(muxer, SINKS));
    for (unsigned i = 0; holds_one && i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
            stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
            return false;
    return true;
}

bool can_hold_copy(const Muxer *muxer, const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    if (is_cover(stream))
        return stream->attached_pic.size > 0 &&
               (muxer_is(muxer, "matroska") ||
                (muxer_is(muxer, "mp4,ipod,mp3,flac") &&
                 (id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_PNG)));
    switch (stream->codecpar->codec_type) {
    case AVMEDIA_TYPE_ATTACHMENT:
        return muxer_is(muxer, "matroska") && av_dict_get(stream->metadata, "filename", NULL, 0);
    case AVMEDIA_TYPE_DATA:
        /* A GoPro's telemetry is the one kind of data that MP4 writes back whole. */
        if (muxer_is(muxer, "mp4,mov"))
            return stream->codecpar->codec_tag == MKTAG('g', 'p', 'm', 'd');
        return muxer_is(muxer, "mpegts") && can_hold_codec(muxer, stream);
    case AVMEDIA_TYPE_VIDEO:
        return !(muxer->container->oformat->flags & AVFMT_NOTIMESTAMPS) &&
               !muxer_is(muxer, "flv,yuv4mpegpipe,gif") && can_hold_codec(muxer, stream);
    default: return can_hold_codec(muxer, stream);
    }
}

static enum AVCodecID default_codec(const Muxer *muxer, const char *name, const AVStream *stream)
{
    const AVCodecParameters *in = stream->codecpar;
    if (in->codec_type == AVMEDIA_TYPE_SUBTITLE) {
        if (!is_text_subtitle(in->codec_id))
            return AV_CODEC_ID_NONE;
        return muxer_is(muxer, MP4_FAMILY) ? AV_CODEC_ID_MOV_TEXT
               : muxer_is(muxer, "hls")    ? AV_CODEC_ID_NONE
                                           : muxer->container->oformat->subtitle_codec;
    }
    /* A disc's PCM has framing of its own; its samples need lose nothing. */
    if (in->codec_type == AVMEDIA_TYPE_AUDIO &&
        (in->codec_id == AV_CODEC_ID_PCM_BLURAY || in->codec_id == AV_CODEC_ID_PCM_DVD) &&
        muxer_is(muxer, "matroska,mov"))
        return in->format == AV_SAMPLE_FMT_S16 ? AV_CODEC_ID_PCM_S16LE : AV_CODEC_ID_PCM_S24LE;
    /* Its usual MP3 cannot be at 48 kHz. */
    if (in->codec_type == AVMEDIA_TYPE_AUDIO && muxer_is(muxer, "flv"))
        return AV_CODEC_ID_AAC;
    return av_guess_codec(muxer->container->oformat, NULL, name, NULL, in->codec_type);
}

const AVCodec *default_encoder(const Muxer *muxer, const char *name, const AVStream *stream)
{
    if (is_cover(stream))
        return NULL;
    return avcodec_find_encoder(default_codec(muxer, name, stream));
}
