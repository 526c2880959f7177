/* Opening an input by its name. */
#pragma once

#include <stdatomic.h>

#include "base/flags.h"

typedef struct Demuxer {
    AVFormatContext *container;
    AVIOContext *pipe;       /* our own reader, for an input that may stall */
    int descriptor;          /* of that */
    const atomic_bool *stop; /* ends a wait for data; may be NULL */
    const char *name;        /* for messages */
    int (*open_file)(AVFormatContext *, AVIOContext **, const char *, int, AVDictionary **);
    int64_t refused; /* addresses that it names, on a network */
} Demuxer;

/* A name is a local file's, whatever characters it has, or "-". Close it even after a failure. */
int demuxer_open(Demuxer *demuxer, const char *path, Flags *flags, const atomic_bool *stop,
                 FlnError *error);
void demuxer_close(Demuxer *demuxer);
