#include "pipeline/window.h"

#include "base/compat.h"
#include "base/ticks.h"

void shot_free(Shot *shot)
{
    av_frame_free(&shot->current);
    av_frame_free(&shot->previous);
    av_frame_free(&shot->next);
    av_frame_free(&shot->out);
}

static int describe(Window *window, Shot *shot)
{
    if (!shot->current || !(shot->out = av_frame_alloc()))
        return AVERROR(ENOMEM);
    TRY(av_frame_copy_props(shot->out, shot->current));
    shot->facts = stage_describe_output(window->stage, shot->out);
    shot->facts.first = !window->started;
    window->started = true;
    return 0;
}

/* Until the next frame, in the input's time base. */
static int64_t frame_length(const Stage *stage, const Shot *shot)
{
    const int64_t pts = shot->current->pts;
    if (shot->next && shot->next->pts > pts)
        return av_sat_sub64(shot->next->pts, pts);
    if (FRAME_DURATION(shot->current) > 0)
        return FRAME_DURATION(shot->current);
    if (shot->previous && shot->previous->pts < pts)
        return av_sat_sub64(pts, shot->previous->pts);
    return ticks_per_frame(stage->in.frame_rate, stage->in.time_base);
}

/* The output's time base is half the input's, so half a frame there is frame_length() ticks. */
static void retime(const Stage *stage, Shot *shot, int outputs)
{
    if (shot->current->pts == AV_NOPTS_VALUE)
        return;
    const int64_t half = frame_length(stage, shot);
    const int64_t start = av_sat_add64(shot->current->pts, shot->current->pts);
    shot->out->pts = av_sat_add64(start, shot->facts.second_field ? half : 0);
    FRAME_DURATION(shot->out) = outputs == 2 ? half : av_sat_add64(half, half);
    /* Captions belong to the frame, and must not be shown twice. */
    if (shot->facts.second_field)
        av_frame_remove_side_data(shot->out, AV_FRAME_DATA_A53_CC);
}

static int shoot_with_neighbours(Window *window, const AVFrame *next, Shot shots[MAX_SHOTS])
{
    const Stage *stage = window->stage;
    const bool is_skipped = stage->skips_progressive && !frame_is_interlaced(window->current);
    const int outputs = stage->doubles_rate && !is_skipped ? 2 : 1;
    for (int i = 0; i < outputs; i++) {
        Shot *shot = &shots[i];
        shot->current = av_frame_clone(window->current);
        if ((window->previous && !(shot->previous = av_frame_clone(window->previous))) ||
            (next && !(shot->next = av_frame_clone(next))))
            return AVERROR(ENOMEM);
        TRY(describe(window, shot));
        shot->facts.second_field = i == 1;
        shot->facts.last = !next;
        shot->facts.first_unskipped = !is_skipped && !window->has_unskipped;
        window->has_unskipped |= !is_skipped;
        if (stage->doubles_rate)
            retime(stage, shot, outputs);
    }
    return outputs;
}

int window_push(Window *window, AVFrame *frame, Shot shots[MAX_SHOTS], FlnError *error)
{
    shots[0] = shots[1] = (Shot){0};
    int count = 0;
    if (window->stage->reads_neighbours) {
        if (window->current)
            count = shoot_with_neighbours(window, frame, shots);
        av_frame_free(&window->previous);
        window->previous = window->current;
        window->current = frame;
    } else if (frame) {
        shots[0].current = frame;
        count = describe(window, &shots[0]) < 0 ? -1 : 1;
    }
    if (count >= 0)
        return count;
    shot_free(&shots[0]);
    shot_free(&shots[1]);
    return fail_memory(error);
}

void window_close(Window *window)
{
    av_frame_free(&window->previous);
    av_frame_free(&window->current);
}
