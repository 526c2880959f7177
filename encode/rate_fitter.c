#include "encode/rate_fitter.h"

#include <math.h>

#include "base/text.h"

/* In slots. A frame may end this far from where it should before one is dropped or repeated. */
static const double CONSTANT_SLACK = 1.1, VARIABLE_SLACK = 0.6;
/* A gap of more slots than this is a broken time. */
static const double LONGEST_GAP = 3e6;

int track_rate_mode(const Track *track, FlnError *error)
{
    static const char *const names[] = {"passthrough", "0",    "cfr", "1", "vfr",
                                        "2",           "auto", "-1",  NULL};
    const char *mode = track_flag(track, "fps_mode");
    const int index = mode ? parse_choice("-fps_mode", mode, names, error) : 2 * RATE_AUTO;
    return index < 0 ? index : index / 2;
}

static RateMode usual_mode(const Track *track)
{
    const int flags = track->muxer->container->oformat->flags;
    if (muxer_is(track->muxer, "avi"))
        return RATE_VARIABLE;
    if (!(flags & AVFMT_VARIABLE_FPS))
        return RATE_CONSTANT;
    return flags & AVFMT_NOTIMESTAMPS ? RATE_PASSTHROUGH : RATE_VARIABLE;
}

int rate_fitter_open(RateFitter *fitter, const Track *track, FlnError *error)
{
    if (!track->flags->defaults.fits_frame_rate)
        return 0;
    const char *rate = track_flag(track, "r"), *highest = track_flag(track, "fpsmax");
    const int mode = track_rate_mode(track, error);
    TRY(mode);
    TRY(rate ? parse_rate(rate, &fitter->asked, error) : 0);
    TRY(highest ? parse_rate(highest, &fitter->highest, error) : 0);
    fitter->mode = mode != RATE_AUTO ? (RateMode)mode
                   : rate || highest ? RATE_CONSTANT
                                     : usual_mode(track);
    fitter->may_start_late =
        mode == RATE_AUTO &&
        (track_flag(track, "copyts") || (track->is_alone_in_input && !track->before.start));
    return 0;
}

AVRational rate_fitter_rate(const RateFitter *fitter, AVRational given)
{
    if (fitter->asked.num)
        return fitter->asked;
    return fitter->highest.num && (!given.num || av_cmp_q(given, fitter->highest) > 0)
               ? fitter->highest
               : given;
}

static int fill_slots(RateFitter *fitter, const AVFrame *frame, int64_t count, FrameTaker *take,
                      void *opaque, FlnError *error)
{
    for (int64_t i = 0; i < count; i++) {
        AVFrame *copy = av_frame_clone(frame);
        if (!copy)
            return fail_memory(error);
        /* Captions belong to the frame, and must not be shown twice. */
        if (i || frame == fitter->last)
            av_frame_remove_side_data(copy, AV_FRAME_DATA_A53_CC);
        copy->time_base = av_inv_q(fitter->rate);
        copy->pts = fitter->next++;
        FRAME_DURATION(copy) =
            fitter->mode == RATE_CONSTANT
                ? 1
                : FFMAX(av_rescale_q(FRAME_DURATION(frame), frame->time_base, copy->time_base), 1);
        const int status = take(opaque, copy, error);
        av_frame_free(&copy);
        TRY(status);
    }
    return 0;
}

typedef struct Slots {
    int64_t of_last, of_this;
} Slots;

static Slots count_slots(RateFitter *fitter, double start, double length)
{
    if (fitter->may_start_late && !fitter->last && start >= 0.5)
        fitter->next = llrint(start);
    const double early = start - (double)fitter->next, end = early + length;
    if (fitter->mode == RATE_VARIABLE) {
        if (end > VARIABLE_SLACK && early > 0)
            fitter->next = llrint(start);
        return (Slots){0, end > -VARIABLE_SLACK};
    }
    if (end <= CONSTANT_SLACK)
        return (Slots){0, end >= -CONSTANT_SLACK};
    if (end > LONGEST_GAP)
        return (Slots){0};
    const int64_t all = llrint(end),
                  gap = fitter->last && early > CONSTANT_SLACK ? llrint(early - VARIABLE_SLACK) : 0;
    return (Slots){FFMIN(gap, all), all - FFMIN(gap, all)};
}

static int fit(RateFitter *fitter, const AVFrame *frame, FrameTaker *take, void *opaque,
               FlnError *error)
{
    int *gaps = fitter->gaps;
    /* The last frame stays up for as long as those before it usually did. */
    if (!frame)
        return fill_slots(fitter, fitter->last,
                          av_clip(gaps[0], FFMIN(gaps[1], gaps[2]), FFMAX(gaps[1], gaps[2])), take,
                          opaque, error);
    const AVRational slots_a_tick = av_mul_q(frame->time_base, fitter->rate);
    const double exact = (double)frame->pts * slots_a_tick.num / slots_a_tick.den;
    /* A frame that is exactly between two slots takes the later one. */
    const double start = exact == floor(exact) ? exact : exact + 1e-6,
                 length = (double)FRAME_DURATION(frame) * slots_a_tick.num / slots_a_tick.den;
    const Slots slots = count_slots(fitter, start, length);
    gaps[2] = gaps[1];
    gaps[1] = gaps[0];
    gaps[0] = (int)slots.of_last;
    fitter->dropped += !slots.of_this;
    fitter->repeated += slots.of_last + FFMAX(slots.of_this - 1, 0);
    TRY(fill_slots(fitter, fitter->last, slots.of_last, take, opaque, error));
    TRY(fill_slots(fitter, frame, slots.of_this, take, opaque, error));
    av_frame_free(&fitter->last);
    return (fitter->last = av_frame_clone(frame)) ? 0 : fail_memory(error);
}

int rate_fitter_put(RateFitter *fitter, const AVFrame *frame, FrameTaker *take, void *opaque,
                    FlnError *error)
{
    const int status = fit(fitter, frame, take, opaque, error);
    return status == AVERROR_EOF ? 0 : status;
}

void rate_fitter_close(RateFitter *fitter)
{
    av_frame_free(&fitter->last);
}
