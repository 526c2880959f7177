/* The FFmpeg-style options given for one file, such as -c:a:0 or -crf. Whoever takes one marks it,
 * so that those which nothing took can be reported. The text is borrowed. */
#pragma once

#include "base/compat.h"
#include "base/error.h"

enum { MAX_FLAGS = 256 };

typedef struct Flag {
    char name[48];
    const char *specifier; /* "" for every stream */
    const char *value;
    bool is_ours; /* handled by name; otherwise it is for a codec, demuxer or muxer */
    bool is_used;
} Flag;

typedef struct Flags {
    Flag items[MAX_FLAGS];
    int count;
} Flags;

int flags_add(Flags *flags, const Flag *flag, FlnError *error);
/* The last value of this name, or NULL. With a stream, only flags whose specifier matches count. */
const char *flags_get(Flags *flags, const char *name, AVFormatContext *container, AVStream *stream);
/* The options that this codec, or this format, has. */
int flags_for_codec(Flags *flags, const AVCodec *codec, AVFormatContext *container,
                    AVStream *stream, AVDictionary **options, FlnError *error);
int flags_for_format(Flags *flags, const AVClass *format_class, AVDictionary **options,
                     FlnError *error);
/* Sets options one by one, so that a bad value is reported by name. */
int options_apply(void *object, const AVDictionary *options, FlnError *error);
/* Fails on the first that nothing took. `takers` completes "is not an option of ...". */
int flags_check_used(const Flags *flags, const char *takers, FlnError *error);

/* A stretch of time in microseconds. */
typedef struct Cut {
    int64_t start, end;
} Cut;

#define ENDLESS (INT64_MAX / 4)

/* From -ss, -t and -to. */
int flags_cut(Flags *flags, Cut *cut, FlnError *error);

static inline int64_t to_microseconds(int64_t ticks, AVRational time_base)
{
    return av_rescale_q(ticks, time_base, AV_TIME_BASE_Q);
}

static inline int64_t to_ticks(int64_t microseconds, AVRational time_base)
{
    return microseconds >= ENDLESS / 2 ? ENDLESS
                                       : av_rescale_q(microseconds, AV_TIME_BASE_Q, time_base);
}

static inline bool is_moving_picture(const AVStream *stream)
{
    return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
}
