/* Puts every stream's packets on one clock that starts at zero and never jumps. A broadcast or a
 * joined recording may reset its clock; all streams then move by the same amount, and stay in sync.
 */
#pragma once

#include <libavformat/avformat.h>

#include "base/error.h"

typedef struct StreamClock {
    int64_t offset, next; /* microseconds; `next` is where its next packet should be */
    int64_t last;         /* where the packet before was */
    int64_t end;          /* the latest that it has shown */
    bool has_started;
} StreamClock;

typedef struct Timeline {
    StreamClock *streams;
    unsigned count;
    bool may_jump;
    int64_t offset; /* the newest */
    int64_t latest;
} Timeline;

/* `zero` is the input's own time that becomes 0. */
int timeline_open(Timeline *timeline, const AVFormatContext *container, int64_t zero,
                  FlnError *error);
void timeline_close(Timeline *timeline);
/* For a packet whose time_base is set, of a stream that was there at the start. */
void timeline_place(Timeline *timeline, const AVStream *stream, AVPacket *packet);
