/* The FFmpeg-style options given for one file, such as -c:a:0 or -crf. Whoever takes one marks it,
 * so that those which nothing took can be reported. The text is borrowed. */
#pragma once

#include "base/compat.h"
#include "base/error.h"
#include "base/ticks.h"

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

/* Whether it is -vf, by any of its names. */
bool flag_is_chain(const Flag *flag);
/* For a -filter that is not the chain, and is aimed at something other than sound. */
int fail_stray_filter(const Flag *flag, FlnError *error);

int flags_add(Flags *flags, const Flag *flag, FlnError *error);
/* The last value of this name, or NULL. With a stream, only flags whose specifier matches count. */
const char *flags_get(Flags *flags, const char *name, AVFormatContext *container, AVStream *stream);
/* Each sets the options that its context has, one by one, so that a bad value is named. */
int flags_apply_to_codec(Flags *flags, AVCodecContext *codec, AVFormatContext *container,
                         AVStream *stream, FlnError *error);
int flags_apply_to_muxer(Flags *flags, AVFormatContext *container, FlnError *error);
/* Fails on the first that nothing took. `takers` completes "is not an option of ...". */
int flags_check_used(const Flags *flags, const char *takers, FlnError *error);

/* From -ss, -t and -to. */
int flags_cut(Flags *flags, Cut *cut, FlnError *error);
