/* Turns a stream of frames into what one stage needs for each of its outputs: the frames within its
 * reach, which field it is, and when it is shown. Both engines use it, from the engine's thread.
 * Its functions fail only for want of memory. */
#pragma once

#include "filters/stage.h"

enum { MAX_FRAME_WORK = 2 }; /* from one input */

typedef enum PictureWay {
    PICTURE_COPY,
    PICTURE_INTERLACED,   /* a copy, flagged with its field order */
    PICTURE_WOVEN,        /* from this field and the next frame's first */
    PICTURE_DEINTERLACED, /* from this field of video */
    PICTURE_LONE_FIELD, /* likewise, from a field of film that an edit has left without a partner */
} PictureWay;

typedef struct Picture {
    PictureWay way;
    bool second_field, top_first;
    int64_t time, length; /* in the output's time base */
} Picture;

/* The note on each input frame of a stage that follows the cadence: its outputs. */
typedef struct PicturePlan {
    Picture pictures[MAX_FRAME_WORK];
    int count;
} PicturePlan;

/* An input frame and its side data, shared by the window and by the outputs that read it. */
typedef struct HeldFrame {
    AVFrame *frame;
    uint8_t *side;  /* or NULL */
    int64_t number; /* in the stream */
    AVBufferRef *side_buffer;
    int references;
} HeldFrame;

/* Everything for one output frame. It owns its references. */
typedef struct FrameWork {
    HeldFrame *inputs[MAX_INPUTS]; /* read them with work_input() */
    AVFrame *out;                  /* properties, and no planes yet */
    FrameFacts facts;
} FrameWork;

/* Start from {stage}. */
typedef struct Window {
    const Stage *stage;
    HeldFrame *held[MAX_INPUTS]; /* by number, modulo its length */
    int64_t added, released; /* input frames, and those of them whose outputs have been described */
    bool has_output, has_unskipped;
} Window;

void window_close(Window *window);
/* Owns the frame. The caller is to fill the side data of `held`, which comes from `sides` unless
 * that is NULL, and then call window_release(). */
int window_add(Window *window, AVFrame *frame, AVBufferPool *sides, const HeldFrame **held);
/* Describes the outputs of the next input frame, if the frames after it have come or the stream
 * has ended. Returns how many there are, which may be none. */
int window_release(Window *window, bool has_ended, FrameWork works[MAX_FRAME_WORK]);
/* In place of those two, for a stage that reads one frame and gives one: turns the properties of
 * its input into those of its output. */
FrameFacts window_pass(Window *window, AVFrame *frame);
/* The frames that it holds, from index 0, the oldest, until NULL. */
HeldFrame *window_held(const Window *window, int index);
/* Replaces the frame's side data by memory from `sides`, or with NULL by none. */
int held_frame_renew_side(HeldFrame *held, AVBufferPool *sides);
void frame_work_free(FrameWork *work);

static inline bool window_is_drained(const Window *window)
{
    return window->released == window->added;
}

/* Past the stream's ends, the nearest frame stands in. */
static inline const HeldFrame *work_input(const FrameWork *work, int offset)
{
    return work->inputs[MAX_REACH + fln_clamp(offset, -work->facts.before, work->facts.after)];
}

static inline AVFrame *work_current(const FrameWork *work)
{
    return work->inputs[MAX_REACH]->frame;
}
