#include "decode/frame_clock.h"

#include "base/text.h"
#include "base/ticks.h"
#include "decode/seek.h"
#include "decode/timeline.h"

static bool has_no_times(const FrameClock *clock)
{
    return clock->container->iformat->flags & AVFMT_NOTIMESTAMPS;
}

static int64_t nominal_length(const FrameClock *clock)
{
    return ticks_per_frame(clock->frame_rate, clock->time_base);
}

int frame_clock_init(FrameClock *clock, AVFormatContext *container, AVStream *stream,
                     const AVCodecContext *codec, Flags *flags, FlnError *error)
{
    const char *forced_rate = flags_get(flags, "r", container, stream);
    *clock = (FrameClock){container,
                          stream,
                          codec,
                          .rate_is_forced = forced_rate,
                          .last_pts = AV_NOPTS_VALUE,
                          .coded_pts.last = AV_NOPTS_VALUE};
    if (forced_rate) {
        TRY(parse_rate(forced_rate, &clock->frame_rate, error));
        clock->time_base = av_inv_q(clock->frame_rate);
        return 0;
    }
    AVRational rate = av_guess_frame_rate(container, stream, NULL);
    if (has_no_times(clock) && stream->avg_frame_rate.num > 0)
        rate = stream->avg_frame_rate;
    /* A variable rate's common divisor, such as 1000 a second, is no use as a nominal one. */
    if (rate.num <= 0 || rate.den <= 0 || av_q2d(rate) >= 1000)
        rate = (AVRational){25, 1};
    clock->grid = (FrameGrid){stream->time_base, rate};
    if (!flags->defaults.fits_frame_rate)
        frame_grid_init(&clock->grid, stream->time_base, rate);
    clock->time_base = clock->grid.time_base;
    clock->frame_rate = clock->grid.frame_rate;
    return 0;
}

void frame_clock_start(FrameClock *clock, int64_t origin, int64_t cut_start)
{
    const AVStream *stream = clock->stream;
    clock->starts_at_zero = !cut_start;
    /* Where frames that have no times of their own start counting. */
    clock->next_pts = -to_ticks(cut_start, clock->time_base);
    /* By the stream's first frame and not the first that is decoded, so that all parts agree. */
    const bool has_start =
        stream->start_time != AV_NOPTS_VALUE && FFABS(stream->start_time) < ENDLESS / AV_TIME_BASE;
    frame_grid_anchor(&clock->grid, (has_start ? stream->start_time : 0) -
                                        to_ticks(origin + cut_start, stream->time_base));
}

/* Soft telecine shows some frames for three fields, and so averages less than its coded rate. */
static int64_t length_by_fields(const FrameClock *clock, const AVFrame *frame)
{
    const AVRational coded = clock->codec->framerate;
    const AVRational rate =
        coded.num > 0 && coded.den > 0 && (frame->repeat_pict || has_no_times(clock))
            ? coded
            : clock->frame_rate;
    return FFMAX(1, av_rescale_q(2 + av_clip(frame->repeat_pict, 0, 4),
                                 av_inv_q(av_mul_q(rate, (AVRational){2, 1})), clock->time_base));
}

/* After one pts that steps back, libavcodec's best effort is the dts for good, and outside MPEG
 * streams that may be a frame or two out. Here the pts are given up only if steps back come close
 * together, as they do where B-frames are stamped in coding order. */
static int64_t container_time(FrameClock *clock, const AVFrame *frame)
{
    enum { LONGEST_REORDERING = 17 };
    if (frame->pts == AV_NOPTS_VALUE || clock_may_jump(clock->container) ||
        has_only_decoding_times(clock->container))
        return frame->best_effort_timestamp;
    const bool steps_back = frame->pts <= clock->coded_pts.last;
    clock->coded_pts.are_doubted |= steps_back && clock->coded_pts.in_order < LONGEST_REORDERING;
    clock->coded_pts.in_order =
        steps_back ? 0 : FFMIN(clock->coded_pts.in_order + 1, LONGEST_REORDERING);
    clock->coded_pts.last = frame->pts;
    return clock->coded_pts.are_doubted ? frame->best_effort_timestamp : frame->pts;
}

void frame_clock_read(FrameClock *clock, AVFrame *frame)
{
    const int64_t nominal = nominal_length(clock);
    frame->pts = has_no_times(clock) || clock->rate_is_forced
                     ? AV_NOPTS_VALUE
                     : frame_grid_time(&clock->grid, container_time(clock, frame));
    /* The time is that of the packet which pushed this frame out of the decoder. */
    if (frame->pts != AV_NOPTS_VALUE && has_only_decoding_times(clock->container))
        frame->pts -= clock->stream->codecpar->video_delay * nominal;
    int64_t length = frame_grid_duration(&clock->grid, FRAME_DURATION(frame));
    /* A frame that was coded as two fields may have only the first one's length. */
    const bool is_halved = frame_is_interlaced(frame) &&
                           FFABS(2 * length - nominal) <= FFMAX(1, 2 * clock->grid.millisecond);
    if (!clock->rate_is_forced && (frame->pts == AV_NOPTS_VALUE || length <= 0))
        length = length_by_fields(clock, frame);
    else if (clock->rate_is_forced || is_halved)
        length = nominal;
    FRAME_DURATION(frame) = length;
}

bool frame_clock_expects(const FrameClock *clock, const AVFrame *frame)
{
    return frame->pts == AV_NOPTS_VALUE ||
           FFABS(frame->pts - clock->next_pts) <= nominal_length(clock) / 2;
}

/* A time that is not between those of its neighbours is wrong, if theirs are in order. */
static int64_t time_between_neighbours(const FrameClock *clock, const AVFrame *frame, int64_t next)
{
    const int64_t last = clock->last_pts;
    if (last == AV_NOPTS_VALUE)
        return frame->pts > next ? next - FRAME_DURATION(frame) : frame->pts;
    if (next <= last || (frame->pts > last && frame->pts <= next))
        return frame->pts;
    return clock->next_pts < next ? clock->next_pts : last + (next - last) / 2;
}

void frame_clock_stamp(FrameClock *clock, AVFrame *frame, const AVFrame *next)
{
    const int64_t nominal = nominal_length(clock);
    int64_t pts = frame->pts == AV_NOPTS_VALUE ? clock->next_pts : frame->pts;
    if (frame->pts != AV_NOPTS_VALUE && next && next->pts != AV_NOPTS_VALUE) {
        pts = time_between_neighbours(clock, frame, next->pts);
        clock->repaired +=
            FFABS(pts - frame->pts) >= FFMAX(to_ticks(AV_TIME_BASE, clock->time_base), 2 * nominal);
    }
    /* An open GOP's first frames come before the time at which the input says that it starts. */
    if (clock->last_pts == AV_NOPTS_VALUE && pts > -8 * nominal && clock->starts_at_zero)
        pts = FFMAX(pts, 0);
    /* Half a frame on, so that the frames after it can keep their own times. */
    if (clock->last_pts != AV_NOPTS_VALUE && pts <= clock->last_pts)
        pts = clock->last_pts + FFMAX(1, nominal / 2);
    frame->pts = clock->last_pts = pts;
    clock->next_pts = pts + FRAME_DURATION(frame);
}
