/* Puts every stream's packets on one clock that starts at zero and never jumps. A broadcast or a
 * joined recording may reset its clock; all streams of that programme then move by the same amount,
 * and stay in sync. Times here are microseconds. */
#pragma once

#include "base/error.h"
#include "base/stream.h"
#include "base/ticks.h"

/* The clock that the streams of one programme share. Only MPEG-TS can have several. */
typedef struct ProgramClock {
    int64_t origin; /* its own time at the start of the input */
    int64_t offset; /* from its own time to the timeline's, since the last jump */
    int64_t latest; /* or INT64_MIN, before its first packet */
    int jumps;
} ProgramClock;

typedef struct StreamClock {
    ProgramClock *program;
    int64_t offset;
    int64_t last, next; /* where its last packet was, and where the next should be */
    int64_t end;        /* of the latest that it has shown */
    bool has_started;
} StreamClock;

typedef struct Timeline {
    StreamClock *streams;
    ProgramClock *programs;
    unsigned count;
    bool may_jump;
    int64_t latest;             /* of all programmes */
    const ProgramClock *leader; /* the programme that has reached it, or NULL */
} Timeline;

static inline bool clock_may_jump(const AVFormatContext *container)
{
    return container->iformat->flags & AVFMT_TS_DISCONT;
}

/* `start` is how long after the input's start the timeline's zero is. */
int timeline_open(Timeline *timeline, const AVFormatContext *container, int64_t start,
                  FlnError *error);
void timeline_close(Timeline *timeline);
/* For a packet from the reader. */
void timeline_place(Timeline *timeline, const AVStream *stream, AVPacket *packet);

/* The stream's own time at the start of the input. */
static inline int64_t timeline_origin(const Timeline *timeline, const AVStream *stream)
{
    return timeline->streams[stream->index].program->origin;
}
