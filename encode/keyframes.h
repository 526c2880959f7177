/* -force_key_frames. */
#pragma once

#include <libavutil/eval.h>

#include "encode/track.h"

/* All zeros forces none. */
typedef struct Keyframes {
    bool follows_source, follows_chapters;
    int64_t *times; /* microseconds, in order */
    int count, next;
    int64_t chapter_offset;
    AVExpr *expression;
    double values[5]; /* its variables */
    int64_t origin;
} Keyframes;

/* Close it even after a failure. */
int keyframes_open(Keyframes *keyframes, const Track *track, FlnError *error);
/* For each frame, in order, with its time_base set. */
bool keyframes_force(Keyframes *keyframes, const Track *track, const AVFrame *frame);
void keyframes_close(Keyframes *keyframes);
