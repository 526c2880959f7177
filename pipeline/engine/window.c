#include "pipeline/engine/window.h"

#include "base/compat.h"
#include "base/frame_note.h"
#include "base/ticks.h"

static void let_go(HeldFrame **reference)
{
    HeldFrame *held = *reference;
    *reference = NULL;
    if (!held || --held->references)
        return;
    av_frame_free(&held->frame);
    av_buffer_unref(&held->side_buffer);
    av_free(held);
}

void frame_work_free(FrameWork *work)
{
    for (int i = 0; i < MAX_INPUTS; i++)
        let_go(&work->inputs[i]);
    av_frame_free(&work->out);
}

void window_close(Window *window)
{
    for (int i = 0; i < MAX_INPUTS; i++)
        let_go(&window->held[i]);
}

int held_frame_renew_side(HeldFrame *held, AVBufferPool *sides)
{
    av_buffer_unref(&held->side_buffer);
    held->side_buffer = sides ? av_buffer_pool_get(sides) : NULL;
    held->side = held->side_buffer ? held->side_buffer->data : NULL;
    return sides && !held->side ? AVERROR(ENOMEM) : 0;
}

int window_add(Window *window, AVFrame *frame, AVBufferPool *sides, const HeldFrame **added)
{
    HeldFrame *held = av_malloc(sizeof *held);
    if (held)
        *held = (HeldFrame){frame, .number = window->added, .references = 1};
    if (!held || held_frame_renew_side(held, sides) < 0) {
        av_free(held);
        av_frame_free(&frame);
        return AVERROR(ENOMEM);
    }
    *added = window->held[window->added++ % MAX_INPUTS] = held;
    return 0;
}

HeldFrame *window_held(const Window *window, int index)
{
    const int64_t number = FFMAX(window->released - window->stage->reach.before, 0) + index;
    return number < window->added ? window->held[number % MAX_INPUTS] : NULL;
}

FrameFacts window_pass(Window *window, AVFrame *frame)
{
    FrameFacts facts = stage_describe_output(window->stage, window->added, frame);
    facts.first = facts.first_unskipped = !window->has_output;
    window->has_output = window->has_unskipped = true;
    window->released = ++window->added;
    return facts;
}

/* Until the next frame, in the input's time base. */
static int64_t frame_length(const Stage *stage, const FrameWork *work)
{
    const AVFrame *current = work_current(work);
    const int64_t previous = work_input(work, -1)->frame->pts,
                  next = work_input(work, 1)->frame->pts;
    if (next > current->pts)
        return av_sat_sub64(next, current->pts);
    if (FRAME_DURATION(current) > 0)
        return FRAME_DURATION(current);
    if (previous < current->pts)
        return av_sat_sub64(current->pts, previous);
    return ticks_per_frame(stage->in.frame_rate, stage->in.time_base);
}

/* The output's time base is half the input's, so half a frame there is frame_length() ticks. */
static void retime(const Stage *stage, FrameWork *work, int outputs)
{
    const int64_t pts = work_current(work)->pts;
    if (pts == AV_NOPTS_VALUE)
        return;
    const int64_t half = frame_length(stage, work);
    work->out->pts = av_sat_add64(av_sat_add64(pts, pts), work->facts.second_field ? half : 0);
    FRAME_DURATION(work->out) = outputs == 2 ? half : av_sat_add64(half, half);
}

/* Gives an output of the next frame to be released its inputs, its properties and its facts. */
static int describe(const Window *window, FrameWork *work)
{
    const Reach reach = window->stage->reach;
    const int64_t number = window->released;
    const int before = (int)FFMIN(number, reach.before),
              after = (int)FFMIN(window->added - 1 - number, reach.after);
    for (int offset = -before; offset <= after; offset++) {
        work->inputs[MAX_REACH + offset] = window->held[(number + offset) % MAX_INPUTS];
        work->inputs[MAX_REACH + offset]->references++;
    }
    if (!(work->out = av_frame_alloc()))
        return AVERROR(ENOMEM);
    TRY(av_frame_copy_props(work->out, window->held[number % MAX_INPUTS]->frame));
    work->facts = stage_describe_output(window->stage, number, work->out);
    work->facts.before = (uint8_t)before;
    work->facts.after = (uint8_t)after;
    return 0;
}

static int follow_plan(FrameWork *work, const Picture *picture)
{
    FrameFacts *facts = &work->facts;
    facts->interlaced = picture->way == PICTURE_DEINTERLACED || picture->way == PICTURE_LONE_FIELD;
    facts->top_first = picture->top_first;
    facts->second_field = picture->second_field;
    facts->takes_next_field = picture->way == PICTURE_WOVEN;
    facts->first_unskipped = !facts->before && !picture->second_field;
    const bool is_interlaced = picture->way == PICTURE_INTERLACED;
    frame_set_fields(work->out, is_interlaced, is_interlaced && picture->top_first);
    work->out->repeat_pict = 0;
    work->out->pts = picture->time;
    FRAME_DURATION(work->out) = picture->length;
    return frame_note_remove(work->out);
}

int window_release(Window *window, bool has_ended, FrameWork works[MAX_FRAME_WORK])
{
    const Reach reach = window->stage->reach;
    if (window->added - window->released <= (has_ended ? 0 : reach.after))
        return 0;
    const AVFrame *current = window->held[window->released % MAX_INPUTS]->frame;
    const bool is_skipped = reach.skips_progressive && !frame_is_interlaced(current);
    const PicturePlan *plan = reach.follows_cadence ? frame_note(current) : NULL;
    const int outputs = plan ? plan->count : reach.outputs == 2 && !is_skipped ? 2 : 1;
    works[0] = works[1] = (FrameWork){0};
    for (FrameWork *work = works; work < works + outputs; work++) {
        if (describe(window, work) < 0 ||
            (plan && follow_plan(work, &plan->pictures[work - works]) < 0)) {
            frame_work_free(&works[0]);
            frame_work_free(&works[1]);
            return AVERROR(ENOMEM);
        }
        /* Captions belong to the frame, and must not be shown twice. */
        if (work > works)
            av_frame_remove_side_data(work->out, AV_FRAME_DATA_A53_CC);
        work->facts.first = !window->has_output;
        window->has_output = true;
        if (plan)
            continue;
        work->facts.second_field = work > works;
        work->facts.first_unskipped = !is_skipped && !window->has_unskipped;
        window->has_unskipped |= !is_skipped;
        if (reach.outputs == 2)
            retime(window->stage, work, outputs);
    }
    if (window->released >= reach.before)
        let_go(&window->held[(window->released - reach.before) % MAX_INPUTS]);
    window->released++;
    return outputs;
}
