/* Threads that pass frames and packets through bounded queues, and keep their tracks in step.
 *
 * A thread that waits does so for exactly one other. Where that would close a circle, as when one
 * branch of a graph needs the end of the video before it gives a frame, one bound in the circle is
 * doubled. So nothing hangs, and nothing is buffered that need not be. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include <libavutil/fifo.h>

#include "base/error.h"

typedef struct Actor Actor;
typedef struct Queue Queue;
typedef struct PacedTrack PacedTrack;

/* Start from FLOW_INIT. One lock guards all that belongs to it. */
typedef struct Flow {
    pthread_mutex_t lock;
    Actor *actors;
    bool is_stopped;
} Flow;

#define FLOW_INIT ((Flow){PTHREAD_MUTEX_INITIALIZER})

/* One thread's place in a flow. */
struct Actor {
    Flow *flow;
    Actor *next;
    pthread_cond_t woken;
    Actor *waits_for;
    Queue *full;       /* if it waits for room there */
    PacedTrack *ahead; /* if it waits with this track for another */
    int64_t waited_ns;
};

/* Before any thread runs. */
void flow_add(Flow *flow, Actor *actor);
/* From any thread: every queue is shut, and every wait ends. */
void flow_stop(Flow *flow);

/* Pointers to frames or packets, from one thread to one other. */
struct Queue {
    Actor *producer, *consumer;
    size_t capacity;
    void (*release)(void *item); /* is given the pointer's address, as av_frame_free() is */
    AVFifo *items;
    bool has_ended, is_shut;
};

void queue_release_frame(void *frame);

/* Start from the members up to `release`. A queue that is all zeros can be closed too. */
int queue_open(Queue *queue, FlnError *error);
void queue_close(Queue *queue);
/* Owns the item. Returns whether the consumer still wants any. */
int queue_put(Queue *queue, void *item, FlnError *error);
/* NULL after the end, or once the queue is shut. */
void *queue_get(Queue *queue);
bool queue_has_item(Queue *queue);
/* No more will be put. */
void queue_end(Queue *queue);
/* No more is wanted. */
void queue_shut(Queue *queue);

/* The tracks of one output. Times are microseconds. */
typedef struct Pacing {
    PacedTrack *tracks;
    bool is_strict; /* no track may pass another at all, since any may be the first to end */
} Pacing;

struct PacedTrack {
    Pacing *pacing;
    Actor *writer;
    PacedTrack *next;
    int64_t time; /* of what it is about to write */
    int64_t lead; /* that it may have over the others */
    bool has_ended;
};

/* Before any thread runs. */
void pacing_add(Pacing *pacing, PacedTrack *track, Actor *writer);
/* Waits until the other tracks have come near `time`. */
void pacing_wait(PacedTrack *track, int64_t time);
void pacing_end(PacedTrack *track);
