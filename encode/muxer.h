/* Writes packets from any thread. They wait until every track is described, since the header needs
 * each encoder's first frame. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "encode/capacity.h"
#include "encode/destination.h"
#include "encode/packet_fifo.h"

enum { MAX_TRACKS = 1024 };

typedef struct Muxer {
    AVFormatContext *container;
    Destination destination;
    _Atomic int64_t bytes, position; /* so far; microseconds */
    _Atomic int64_t end;             /* where -frames, -shortest or -fs has ended it, or ENDLESS */
    bool ends_with_shortest, ends_with_frames;
    int64_t most_bytes;
    /* Recursive. Held to change a stream before the header, and to match a specifier. */
    pthread_mutex_t setup;

    pthread_mutex_t lock; /* for the rest */
    int unready;          /* calls of muxer_start() that the header waits for */
    bool has_started, is_full, is_abandoned, has_late_chapters;
    PacketFifo waiting;
    int64_t waiting_count[MAX_TRACKS]; /* by stream */
    int64_t bytes_since_picture;
    int64_t horizon;             /* packets from this time on wait */
    int64_t reached[MAX_TRACKS]; /* by stream: the end of the latest packet that has come */
    int64_t *last_dts;           /* by stream */
    int64_t packets;
} Muxer;

/* Close it even after a failure. */
int muxer_open(Muxer *muxer, const char *name, Flags *flags, FlnError *error);
/* Before any thread runs: the header is to wait for one more call of muxer_start(). */
void muxer_expect_start(Muxer *muxer);
int muxer_start(Muxer *muxer, FlnError *error);
/* Any thread. The earliest end counts. */
void muxer_end_at(Muxer *muxer, int64_t time);
/* Takes the packet's reference. Its time_base and stream_index must be set. */
int muxer_write(Muxer *muxer, AVPacket *packet, FlnError *error);
/* Holds back the packets at or after `time` of every stream but video, until it is moved on. What
 * is still held at the end is dropped: this is how sound and chapters end with a video cut by
 * -frames. */
int muxer_set_horizon(Muxer *muxer, int64_t time, FlnError *error);
/* Writes the trailer. The file gets its name only with muxer_commit(). */
int muxer_finish(Muxer *muxer, FlnError *error);
int muxer_commit(Muxer *muxer, FlnError *error);
/* Ends an interrupted output now, even while other threads write; they get AVERROR_EXIT from here
 * on. Returns that too, with a message that says what was kept. */
int muxer_abandon(Muxer *muxer, bool keeps_partial, FlnError *error);
void muxer_close(Muxer *muxer);

bool muxer_is(const Muxer *muxer, const char *names);
