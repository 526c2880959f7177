/* Turns a stream of frames into what one stage needs for each of its outputs: the neighbouring
 * frames, which field it is, and when it is shown. Both engines use it. */
#pragma once

#include "filters/stage.h"

enum { MAX_SHOTS = 2 }; /* from one input */

/* Everything for one output frame. It owns its references. */
typedef struct Shot {
    AVFrame *current;
    AVFrame *previous, *next; /* NULL where `current` stands in */
    AVFrame *out;             /* properties, and no planes yet */
    FrameFacts facts;
} Shot;

/* Start from {.stage = ...}. */
typedef struct Window {
    const Stage *stage;
    AVFrame *previous, *current;
    bool started, has_unskipped;
} Window;

/* Owns the frame; NULL ends the stream. Returns how many shots are ready. */
int window_push(Window *window, AVFrame *frame, Shot shots[MAX_SHOTS], FlnError *error);
void window_close(Window *window);
void shot_free(Shot *shot);
