#include "decode/timeline.h"

#include <string.h>

/* A step further than these from where a stream should be is a new clock. */
enum { JUMP_FORWARD = 10 * AV_TIME_BASE, JUMP_BACK = AV_TIME_BASE / 5 };
/* A programme whose first packet comes this far into the input was not there at its start. */
enum { LATE_PROGRAM = 3 * AV_TIME_BASE };

static bool lists(const AVProgram *program, unsigned stream)
{
    for (unsigned i = 0; i < program->nb_stream_indexes; i++)
        if (program->stream_index[i] == stream)
            return true;
    return false;
}

static bool share_a_clock(const AVFormatContext *container, const AVProgram *a, const AVProgram *b)
{
    enum { NO_PID = 0x1fff };
    for (unsigned i = 0; i < a->nb_stream_indexes; i++)
        if (is_continuous(container->streams[a->stream_index[i]]) && lists(b, a->stream_index[i]))
            return true;
    return a == b || (a->pcr_pid == b->pcr_pid && a->pcr_pid != NO_PID);
}

/* The first programme with the stream's clock. A stream in no programme goes with the first. */
static unsigned clock_index(const AVFormatContext *container, unsigned stream)
{
    if (strcmp(container->iformat->name, "mpegts") != 0)
        return 0;
    for (unsigned own = 0; own < container->nb_programs; own++)
        for (unsigned first = 0; first <= own && lists(container->programs[own], stream); first++)
            if (share_a_clock(container, container->programs[first], container->programs[own]))
                return first;
    return 0;
}

static int64_t sane_origin(int64_t time)
{
    return time == AV_NOPTS_VALUE || FFABS(time) > ENDLESS / 16 ? 0 : time;
}

static int64_t origin_of(const Timeline *timeline, const AVFormatContext *container,
                         const ProgramClock *program)
{
    int64_t earliest = INT64_MAX;
    bool is_alone = true;
    for (unsigned i = 0; i < timeline->count; i++) {
        const AVStream *stream = container->streams[i];
        if (timeline->streams[i].program != program)
            is_alone = false;
        else if (is_continuous(stream) && stream->start_time != AV_NOPTS_VALUE)
            earliest = FFMIN(earliest, to_microseconds(stream->start_time, stream->time_base));
    }
    return sane_origin(is_alone || earliest == INT64_MAX ? container->start_time : earliest);
}

int timeline_open(Timeline *timeline, const AVFormatContext *container, int64_t start,
                  FlnError *error)
{
    *timeline = (Timeline){av_calloc(container->nb_streams + 1, sizeof *timeline->streams),
                           av_calloc(container->nb_programs + 1, sizeof *timeline->programs),
                           container->nb_streams, clock_may_jump(container), INT64_MIN};
    if (!timeline->streams || !timeline->programs)
        return fail_memory(error);
    for (unsigned i = 0; i < timeline->count; i++)
        timeline->streams[i].program = &timeline->programs[clock_index(container, i)];
    for (unsigned i = 0; i <= container->nb_programs; i++) {
        const int64_t origin = origin_of(timeline, container, &timeline->programs[i]);
        timeline->programs[i] = (ProgramClock){origin, -origin - start, INT64_MIN};
    }
    for (StreamClock *clock = timeline->streams; clock < timeline->streams + timeline->count;
         clock++)
        *clock = (StreamClock){clock->program, clock->program->offset, .last = -ENDLESS};
    return 0;
}

void timeline_close(Timeline *timeline)
{
    av_freep(&timeline->streams);
    av_freep(&timeline->programs);
}

/* A programme that begins mid-file starts where the others are: on their clock, if it fits. */
static void start_program(const Timeline *timeline, ProgramClock *program, int64_t raw)
{
    if (!timeline->leader)
        return;
    const int64_t behind = timeline->latest - (raw + program->offset);
    const bool is_first_packet = raw - program->origin < AV_TIME_BASE;
    if (FFABS(behind) <= (is_first_packet ? LATE_PROGRAM : 6 * JUMP_FORWARD))
        return;
    const bool fits = FFABS(raw + timeline->leader->offset - timeline->latest) <= LATE_PROGRAM;
    program->offset = fits ? timeline->leader->offset : timeline->latest - raw;
}

static void follow_jumps(StreamClock *clock, int64_t raw, int64_t expected)
{
    ProgramClock *program = clock->program;
    const int64_t step = raw + clock->offset - expected;
    if (clock->has_started && step >= -JUMP_BACK && step <= JUMP_FORWARD)
        return;
    /* The programme's offset is right if another stream has met this jump already, or if the others
     * went on while this one paused. */
    const bool may_be_right = clock->offset != program->offset || step > 0;
    if (clock->has_started &&
        !(may_be_right && FFABS(raw + program->offset - program->latest) <= JUMP_FORWARD)) {
        program->offset = expected - raw;
        program->jumps++;
    }
    clock->offset = program->offset;
}

/* Other containers may pause for any time, but run backwards only where recordings were joined. */
static bool has_restarted(const StreamClock *clock, const AVPacket *packet)
{
    return packet->pts != AV_NOPTS_VALUE && packet->flags & AV_PKT_FLAG_KEY &&
           !(packet->flags & AV_PKT_FLAG_DISCARD) &&
           to_microseconds(packet->pts, packet->time_base) + clock->offset <
               clock->last - AV_TIME_BASE;
}

void timeline_place(Timeline *timeline, const AVStream *stream, AVPacket *packet)
{
    StreamClock *clock = &timeline->streams[stream->index];
    const AVRational base = packet->time_base;
    ProgramClock *program = clock->program;
    if (!is_continuous(stream)) {
        clock->offset = program->offset;
    } else if (timeline->may_jump && packet->dts != AV_NOPTS_VALUE) {
        if (program->latest == INT64_MIN)
            start_program(timeline, program, to_microseconds(packet->dts, base));
        follow_jumps(clock, to_microseconds(packet->dts, base), clock->next);
    } else if (has_restarted(clock, packet)) {
        follow_jumps(clock, to_microseconds(packet->pts, base), clock->end);
    }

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
    if (!is_continuous(stream) || !clock->has_started)
        return;
    program->latest = FFMAX(program->latest, clock->next);
    if (program->latest > timeline->latest) {
        timeline->latest = program->latest;
        timeline->leader = program;
    }
}
