#include "decode/timeline.h"

#include "base/stream.h"
#include "base/ticks.h"

/* A step further than these from where a stream should be is a new clock. */
enum { JUMP_FORWARD = 10 * AV_TIME_BASE, JUMP_BACK = AV_TIME_BASE / 5 };

int timeline_open(Timeline *timeline, const AVFormatContext *container, int64_t zero,
                  FlnError *error)
{
    *timeline = (Timeline){av_calloc(container->nb_streams + 1, sizeof *timeline->streams),
                           container->nb_streams, container->iformat->flags & AVFMT_TS_DISCONT,
                           .offset = -zero, .latest = INT64_MIN};
    if (!timeline->streams)
        return fail_memory(error);
    for (unsigned i = 0; i < timeline->count; i++)
        timeline->streams[i] = (StreamClock){-zero, .last = -ENDLESS};
    return 0;
}

void timeline_close(Timeline *timeline)
{
    av_freep(&timeline->streams);
}

static void follow_jumps(Timeline *timeline, StreamClock *clock, int64_t raw, int64_t expected)
{
    const int64_t step = raw + clock->offset - expected;
    if (clock->has_started && step >= -JUMP_BACK && step <= JUMP_FORWARD)
        return;
    /* Another stream has met this jump already; or the others went on while this one paused. */
    const int64_t shared = raw + timeline->offset;
    const bool has_news = clock->offset != timeline->offset || step > 0;
    if (clock->has_started && !(has_news && FFABS(shared - timeline->latest) <= JUMP_FORWARD))
        timeline->offset = expected - raw;
    clock->offset = timeline->offset;
}

/* Other containers may pause for any time, but run backwards only where recordings were joined. */
static bool has_restarted(const StreamClock *clock, const AVPacket *packet)
{
    return packet->pts != AV_NOPTS_VALUE && packet->flags & AV_PKT_FLAG_KEY &&
           !(packet->flags & AV_PKT_FLAG_DISCARD) &&
           to_microseconds(packet->pts, packet->time_base) + clock->offset <
               clock->last - AV_TIME_BASE;
}

static bool is_sane(int64_t ticks, AVRational time_base)
{
    return ticks != AV_NOPTS_VALUE &&
           FFABS((double)ticks) * FFMAX(av_q2d(time_base) * AV_TIME_BASE, 1) < 1e17;
}

void timeline_place(Timeline *timeline, const AVStream *stream, AVPacket *packet)
{
    StreamClock *clock = &timeline->streams[stream->index];
    const AVRational base = packet->time_base;
    if (!is_sane(packet->pts, base))
        packet->pts = AV_NOPTS_VALUE;
    if (!is_sane(packet->dts, base))
        packet->dts = AV_NOPTS_VALUE;
    if (!is_sane(packet->duration, base) || packet->duration < 0)
        packet->duration = 0;

    const bool is_steady =
        is_moving_picture(stream) || stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
    if (!is_steady)
        clock->offset = timeline->offset;
    else if (timeline->may_jump && packet->dts != AV_NOPTS_VALUE)
        follow_jumps(timeline, clock, to_microseconds(packet->dts, base), clock->next);
    else if (has_restarted(clock, packet))
        follow_jumps(timeline, clock, to_microseconds(packet->pts, base), clock->end);

    const int64_t shift = av_rescale_q(clock->offset, AV_TIME_BASE_Q, base);
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts += shift;
    if (packet->dts != AV_NOPTS_VALUE) {
        packet->dts += shift;
        clock->next = to_microseconds(packet->dts, base);
        if (!(packet->flags & AV_PKT_FLAG_DISCARD))
            clock->last = clock->next;
        clock->has_started = true;
    }
    const int64_t length = to_microseconds(packet->duration, base);
    clock->end =
        FFMAX(clock->end,
              (packet->pts != AV_NOPTS_VALUE ? to_microseconds(packet->pts, base) : clock->next) +
                  length);
    clock->next += length;
    if (is_steady && clock->has_started)
        timeline->latest = FFMAX(timeline->latest, clock->next);
}
