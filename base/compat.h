/* Every difference between FFmpeg 5.1 and the newest version. */
#pragma once

#include <stdbool.h>

#include <libavcodec/avcodec.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavformat/avformat.h>

#define FFMPEG_6_0 (LIBAVUTIL_VERSION_MAJOR >= 58)
#define FFMPEG_6_1 (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(58, 29, 100))
#define FFMPEG_7_0 (LIBAVUTIL_VERSION_MAJOR >= 59)
#define FFMPEG_7_1 (LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(59, 39, 100))
#define FFMPEG_8_0 (LIBAVUTIL_VERSION_MAJOR >= 60)

/* libswscale starts its dither again with each thread's slice when it only lowers the depth. Seen
 * in 6.1, and not in 5.1 or 9.0. */
#define DITHER_DEPENDS_ON_THREADS (FFMPEG_6_0 && !FFMPEG_8_0)

/* Earlier, the format filter gave limited range whenever it converted. */
#define CONVERSIONS_KEEP_FULL_RANGE FFMPEG_7_0

/* FFmpeg's command line converts to -colorspace and -color_range. Earlier, it only tagged. */
#define COLOUR_OPTIONS_CONVERT FFMPEG_7_1

#if FFMPEG_6_0
#define FRAME_DURATION(frame) ((frame)->duration)
#else
#define FRAME_DURATION(frame) ((frame)->pkt_duration)
#endif

/* Older filters pass a frame's duration on untouched, even when they change its clock. */
#define FILTERS_KEEP_DURATIONS_TRUE FFMPEG_6_0

/* Before 6.0, each frame from NVDEC holds one of the decoder's surfaces; later ones are copies. */
#define NVDEC_LENDS_SURFACES (!FFMPEG_6_0)

/* The MPEG-2 decoder starts afresh at a new picture size; up to 6.1, at a new aspect ratio too. */
#define MPEG2_RESTARTS_AT_NEW_ASPECT (!FFMPEG_7_0)

/* av_dict_iterate(), which 5.1 lacks. */
static inline const AVDictionaryEntry *next_entry(const AVDictionary *dictionary,
                                                  const AVDictionaryEntry *entry)
{
    return av_dict_get(dictionary, "", entry, AV_DICT_IGNORE_SUFFIX);
}

static inline bool frame_is_interlaced(const AVFrame *frame)
{
#if FFMPEG_6_1
    return frame->flags & AV_FRAME_FLAG_INTERLACED;
#else
    return frame->interlaced_frame;
#endif
}

static inline bool frame_is_key(const AVFrame *frame)
{
#if FFMPEG_6_1
    return frame->flags & AV_FRAME_FLAG_KEY;
#else
    return frame->key_frame;
#endif
}

static inline bool frame_is_top_first(const AVFrame *frame)
{
#if FFMPEG_6_1
    return frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
    return frame->top_field_first;
#endif
}

static inline void frame_set_fields(AVFrame *frame, bool interlaced, bool top_first)
{
#if FFMPEG_6_1
    frame->flags &= ~(AV_FRAME_FLAG_INTERLACED | AV_FRAME_FLAG_TOP_FIELD_FIRST);
    frame->flags |= (interlaced ? AV_FRAME_FLAG_INTERLACED : 0) |
                    (top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#endif
    /* While the deprecated fields exist, libavfilter and libavcodec OR them back into the flags. */
#if !FFMPEG_8_0
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    frame->interlaced_frame = interlaced;
    frame->top_field_first = top_first;
#pragma GCC diagnostic pop
#endif
}

/* Newer filter graphs negotiate colour, and must be told what comes in. */
static inline void buffersrc_describe_colour(AVBufferSrcParameters *parameters,
                                             enum AVColorSpace matrix, enum AVColorRange range)
{
#if FFMPEG_7_0
    parameters->color_space = matrix;
    parameters->color_range = range;
#else
    (void)parameters, (void)matrix, (void)range;
#endif
}

/* Newer graphs complain of a frame that says its alpha is straight, which is what they assume. */
static inline void frame_leave_alpha_unsaid(AVFrame *frame)
{
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(60, 26, 100)
    if (frame->alpha_mode == AVALPHA_MODE_STRAIGHT)
        frame->alpha_mode = AVALPHA_MODE_UNSPECIFIED;
#else
    (void)frame;
#endif
}

/* Leaves both alone where the graph does not negotiate colour. */
static inline void buffersink_read_colour(const AVFilterContext *sink, enum AVColorSpace *matrix,
                                          enum AVColorRange *range)
{
#if FFMPEG_7_0
    *matrix = av_buffersink_get_colorspace(sink);
    *range = av_buffersink_get_color_range(sink);
#else
    (void)sink, (void)matrix, (void)range;
#endif
}

typedef struct LinkColour {
    enum AVColorSpace matrix;
    enum AVColorRange range;
} LinkColour;

/* Both are unspecified where the graph does not negotiate colour. */
static inline LinkColour link_colour(const AVFilterLink *link)
{
#if FFMPEG_7_0
    return (LinkColour){link->colorspace, link->color_range};
#else
    (void)link;
    return (LinkColour){AVCOL_SPC_UNSPECIFIED, AVCOL_RANGE_UNSPECIFIED};
#endif
}

static inline void decoder_allow_threaded_callbacks(AVCodecContext *decoder)
{
#if FFMPEG_6_0
    (void)decoder;
#else
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    decoder->thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

/* What an encoder accepts. A NULL list means anything. */
typedef struct EncoderLimits {
    const enum AVPixelFormat *pix_fmts;
    const AVRational *frame_rates;
    const enum AVSampleFormat *sample_fmts;
    const int *sample_rates;
    const AVChannelLayout *layouts;
} EncoderLimits;

EncoderLimits encoder_limits(const AVCodec *codec);

const AVPacketSideData *stream_all_side_data(const AVStream *stream, int *count);
/* A stream's side data of one type, or NULL. */
const uint8_t *stream_side_data(const AVStream *stream, enum AVPacketSideDataType type,
                                size_t *size);
int stream_add_side_data(AVStream *stream, enum AVPacketSideDataType type, const uint8_t *data,
                         size_t size);
/* What the container crops: top, bottom, left, right. Before 7.1 it is not reported. */
bool stream_container_crop(const AVStream *stream, uint32_t edges[4]);
/* avcodec_parameters_copy(), with the side data in every version. */
int stream_copy_parameters(AVStream *to, const AVStream *from);

/* These three are for an encoder that is not yet open. */
/* Puts `text` before the user's own parameters in an option such as x264-params, so theirs win. */
int encoder_prepend_parameters(AVCodecContext *encoder, const char *option, const char *text);
/* Does nothing before 7.0. */
int encoder_add_side_data(AVCodecContext *encoder, const AVFrameSideData *data);
/* Gives it the static HDR data of its first frame. */
int encoder_describe_hdr(AVCodecContext *encoder, const AVFrame *frame);
