/* -stream_loop: reads an input again, with its times carried on from where it ended. */
#pragma once

#include "decode/demux.h"

/* All zeros reads it once. Times are microseconds. */
typedef struct Loop {
    int count;            /* of repeats; -1 for ever */
    bool repeats_priming; /* as part of its length */
    int64_t done;
    int64_t priming, length; /* of the first pass */
    bool has_read;           /* in this pass */
} Loop;

/* For every packet, once it has its time_base. */
void loop_place(Loop *loop, const AVFormatContext *container, AVPacket *packet);
/* At the end of the input. */
bool loop_has_more(const Loop *loop);
int loop_rewind(Loop *loop, const Demuxer *demuxer, FlnError *error);
