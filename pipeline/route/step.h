/* A route's steps, with the formats that go in and come out. */
#pragma once

#include "base/defaults.h"
#include "base/spec.h"
#include "base/text.h"
#include "filters/combing/cadence.h"
#include "filters/stage.h"

enum { MAX_STEPS = 2 * MAX_STAGES + 16, IMPLIED = -1, AGREED_TEXT = 96 };

typedef enum StepKind {
    STEP_STAGE,       /* ours, on either device */
    STEP_LAVFI,       /* one of libavfilter's */
    STEP_CONVERT,     /* to another pixel format, by libswscale */
    STEP_FIELD_ORDER, /* corrects the field flags for `deinterlace` */
} StepKind;

/* What a libavfilter filter has agreed with its neighbours. */
typedef struct Agreed {
    char in[AGREED_TEXT], out[AGREED_TEXT]; /* options of the format filter, or "" for any */
    enum AVPixelFormat taken; /* the step's input, after any conversion that libavfilter adds */
} Agreed;

typedef struct Step {
    StepKind kind;
    char name[32];
    char *arguments;
    const char *plain_name; /* what the user wrote, if it was one; else NULL */
    int position;           /* in the user's chain, or IMPLIED */
    bool is_helper; /* another step of the same position has the letter, and this one goes along */
    Device pin;
    bool passes_frames; /* it touches no pixel, and so runs wherever the frames are */
    Stage *stage;       /* for STEP_STAGE */
    VideoFormat in, out;
    Agreed agreed; /* for STEP_LAVFI */
    /* For a stage that follows the cadence: what a still scene is taken for, unless that is
     * SCAN_UNKNOWN, and whether a survey of the file said so. */
    Verdict expected;
    bool is_surveyed;
} Step;

typedef struct Route {
    Step steps[MAX_STEPS];
    int count;
    VideoFormat in, out;
    bool from_gpu; /* the input is FFmpeg's CUDA frames, and `in` their planar equal */
    bool to_gpu;   /* so must the output be */
    /* Another chain is on that side, so frames on the GPU are our own planar ones instead. */
    bool from_chain, to_chain;
    Defaults defaults;
    bool rate_is_guessed; /* out.frame_rate depends on a cadence that nobody has looked at */
} Route;

static inline bool route_imports(const Route *route)
{
    return route->from_gpu && !route->from_chain;
}

/* Whether there is a step at `index`, and its stage does. */
static inline bool route_follows_cadence(const Route *route, int index)
{
    return index < route->count && route->steps[index].stage &&
           route->steps[index].stage->reach.follows_cadence;
}
