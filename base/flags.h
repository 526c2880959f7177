/* The FFmpeg-style options given for one file, such as -c:a:0 or -crf. Whoever takes one marks it,
 * so that those which nothing took can be reported. The text is borrowed. */
#pragma once

#include "base/compat.h"
#include "base/defaults.h"
#include "base/error.h"
#include "base/ticks.h"

enum { MAX_FLAGS = 1024, ALL_FILES = -1 };

typedef struct Flag {
    char name[48];
    const char *specifier; /* "" for every stream */
    const char *value;
    bool is_ours; /* handled by name; otherwise it is for a codec, demuxer or muxer */
    _Atomic bool is_used;
    int file; /* which input or output it is for, or ALL_FILES */
} Flag;

typedef struct Flags {
    Flag items[MAX_FLAGS];
    int count;
    Defaults defaults; /* of the job */
} Flags;

/* Whether it is -vf, by any of its names. */
bool flag_is_chain(const Flag *flag);

int flags_add(Flags *flags, const Flag *flag, FlnError *error);
/* The last value of this name, or NULL. With a stream, only flags whose specifier matches count. */
const char *flags_get(Flags *flags, const char *name, AVFormatContext *container, AVStream *stream);
/* Each sets the options that its context has, one by one, so that a bad value is named. */
int flags_apply_to_codec(Flags *flags, AVCodecContext *codec, AVFormatContext *container,
                         AVStream *stream, FlnError *error);
int flags_apply_to_muxer(Flags *flags, AVFormatContext *container, FlnError *error);
/* Fails on the first that nothing took. `takers` completes "is not an option of ...". */
int flags_check_used(const Flags *flags, const char *takers, const Log *log, FlnError *error);
/* Takes the usage error of an option that has no effect. Where those are ignored, warns instead. */
int flags_refuse_or_warn(const Flags *flags, const Log *log, const FlnError *error);

/* By -hwaccel: 0 if it does not. */
int flags_want_nvdec(Flags *flags, FlnError *error);
/* From -ss, -t and -to. */
int flags_cut(Flags *flags, Cut *cut, FlnError *error);
