/* Two-pass encoding: -pass and -passlogfile. */
#pragma once

#include "encode/track.h"

/* All zeros can be closed too. */
typedef struct Passes {
    char path[PATH_MAX]; /* of the first pass's notes; "" for a single pass */
    int pass;            /* 1 writes them, 2 reads them, and 3 does both */
    char *read;
    FILE *file; /* for an encoder that does not write its own */
} Passes;

/* Reads the options, and adds the notes to the job's files. Writes nothing. */
int passes_open(Passes *passes, const Track *track, const AVCodecContext *codec, FlnError *error);
/* For an encoder that is about to be opened. */
int passes_prepare(Passes *passes, const Track *track, AVCodecContext *codec, FlnError *error);
/* After each packet, and at the encoder's end. */
int passes_note(Passes *passes, AVCodecContext *codec, bool is_end, FlnError *error);
/* After the encoder. */
void passes_close(Passes *passes);
