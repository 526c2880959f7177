/* What the reading and the writing side both ask of a stream. */
#pragma once

#include <stdbool.h>

#include <libavformat/avformat.h>

static inline bool is_cover(const AVStream *stream)
{
    return stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
}

static inline bool is_moving_picture(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover(stream);
}

/* Sound and video, whose packets follow each other; subtitles and data come when they like. */
static inline bool is_continuous(const AVStream *stream)
{
    return is_moving_picture(stream) || stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
}

/* The first video that is not a cover picture, or NULL. */
AVStream *first_video(const AVFormatContext *container);

/* When it is shown, or else decoded; AV_NOPTS_VALUE if it says neither. */
static inline int64_t packet_time(const AVPacket *packet)
{
    return packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts;
}

/* What describes a whole stream, and may come with the container or with the frames. */
enum { STATIC_SIDE_DATA_COUNT = 6 };

extern const struct StaticSideData {
    enum AVPacketSideDataType in_stream;
    enum AVFrameSideDataType in_frame;
} static_side_data[STATIC_SIDE_DATA_COUNT];
