#include "base/flow.h"

#include "base/clock.h"
#include "base/ticks.h"

enum { USUAL_LEAD = AV_TIME_BASE };
/* A strict pace gives way before this many frames would pile up behind it. */
enum { MOST_FOR_STRICTNESS = 64 };

void flow_add(Flow *flow, Actor *actor)
{
    *actor = (Actor){flow, flow->actors, PTHREAD_COND_INITIALIZER};
    flow->actors = actor;
}

static void wake(Actor *actor)
{
    if (!actor->waits_for)
        return;
    actor->waits_for = NULL;
    pthread_cond_signal(&actor->woken);
}

void flow_stop(Flow *flow)
{
    pthread_mutex_lock(&flow->lock);
    flow->is_stopped = true;
    for (Actor *actor = flow->actors; actor; actor = actor->next)
        wake(actor);
    pthread_mutex_unlock(&flow->lock);
}

/* Letting a track run ahead costs least, since the muxer keeps only packets. */
static void open_circle(Actor *start)
{
    Actor *paced = NULL, *tightest = NULL, *actor = start;
    do {
        if (actor->ahead && (!paced || paced->ahead->pacing->is_strict))
            paced = actor;
        if (actor->full && (!tightest || actor->full->capacity < tightest->full->capacity))
            tightest = actor;
    } while ((actor = actor->waits_for) != start);
    const bool holds_frames = tightest && tightest->full->release == queue_release_frame;
    if (paced && (!paced->ahead->pacing->is_strict || !tightest ||
                  (holds_frames && tightest->full->capacity >= MOST_FOR_STRICTNESS))) {
        paced->ahead->lead = FFMIN(FFMAX(2 * paced->ahead->lead, USUAL_LEAD), ENDLESS);
        wake(paced);
    } else if (tightest) {
        tightest->full->capacity *= 2;
        wake(tightest);
    }
}

/* With the lock. The caller looks again at what it is waiting for. */
static void wait_for(Actor *actor, Actor *other, Queue *full, PacedTrack *ahead)
{
    const int64_t start = now_ns();
    actor->waits_for = other;
    actor->full = full;
    actor->ahead = ahead;
    while (other && other != actor)
        other = other->waits_for;
    if (other)
        open_circle(actor);
    while (actor->waits_for)
        pthread_cond_wait(&actor->woken, &actor->flow->lock);
    actor->waited_ns += now_ns() - start;
}

static void wake_if_waiting_for(Actor *actor, const Actor *other)
{
    if (actor->waits_for == other)
        wake(actor);
}

/* ---- Queues ---- */

void queue_release_frame(void *frame)
{
    av_frame_free(frame);
}

int queue_open(Queue *queue, FlnError *error)
{
    if (!(queue->items = av_fifo_alloc2(queue->capacity, sizeof(void *), AV_FIFO_FLAG_AUTO_GROW)))
        return fail_memory(error);
    av_fifo_auto_grow_limit(queue->items, SIZE_MAX);
    return 0;
}

static void empty(Queue *queue)
{
    for (void *item; av_fifo_read(queue->items, &item, 1) >= 0;)
        queue->release(&item);
}

void queue_close(Queue *queue)
{
    if (queue->items)
        empty(queue);
    av_fifo_freep2(&queue->items);
}

static Flow *lock(const Queue *queue)
{
    Flow *flow = queue->consumer->flow;
    pthread_mutex_lock(&flow->lock);
    return flow;
}

int queue_put(Queue *queue, void *item, FlnError *error)
{
    Flow *flow = lock(queue);
    while (!queue->is_shut && !flow->is_stopped &&
           av_fifo_can_read(queue->items) >= queue->capacity)
        wait_for(queue->producer, queue->consumer, queue, NULL);
    int status = !queue->is_shut && !flow->is_stopped;
    if (status && av_fifo_write(queue->items, &item, 1) < 0)
        status = fail_memory(error);
    wake_if_waiting_for(queue->consumer, queue->producer);
    pthread_mutex_unlock(&flow->lock);
    if (status <= 0)
        queue->release(&item);
    return status;
}

void *queue_get(Queue *queue)
{
    Flow *flow = lock(queue);
    void *item = NULL;
    while (!flow->is_stopped && av_fifo_read(queue->items, &item, 1) < 0 && !queue->has_ended &&
           !queue->is_shut)
        wait_for(queue->consumer, queue->producer, NULL, NULL);
    wake_if_waiting_for(queue->producer, queue->consumer);
    pthread_mutex_unlock(&flow->lock);
    return item;
}

bool queue_has_item(Queue *queue)
{
    Flow *flow = lock(queue);
    const bool has_item = av_fifo_can_read(queue->items);
    pthread_mutex_unlock(&flow->lock);
    return has_item;
}

void queue_end(Queue *queue)
{
    Flow *flow = lock(queue);
    queue->has_ended = true;
    wake_if_waiting_for(queue->consumer, queue->producer);
    pthread_mutex_unlock(&flow->lock);
}

void queue_shut(Queue *queue)
{
    Flow *flow = lock(queue);
    queue->is_shut = true;
    wake_if_waiting_for(queue->producer, queue->consumer);
    pthread_mutex_unlock(&flow->lock);
    empty(queue);
}

/* ---- Pacing ---- */

void pacing_add(Pacing *pacing, PacedTrack *track, Actor *writer)
{
    *track = (PacedTrack){pacing, writer, pacing->tracks, -ENDLESS,
                          .lead = pacing->is_strict ? 0 : USUAL_LEAD};
    pacing->tracks = track;
}

/* One that the same thread writes cannot be waited for. */
static const PacedTrack *find_laggard(const PacedTrack *track)
{
    for (const PacedTrack *other = track->pacing->tracks; other; other = other->next)
        if (other->writer != track->writer && !other->has_ended &&
            other->time < track->time - track->lead)
            return other;
    return NULL;
}

static void wake_followers(const PacedTrack *track)
{
    for (const PacedTrack *other = track->pacing->tracks; other; other = other->next)
        if (other->writer->ahead == other)
            wake_if_waiting_for(other->writer, track->writer);
}

void pacing_wait(PacedTrack *track, int64_t time)
{
    Flow *flow = track->writer->flow;
    pthread_mutex_lock(&flow->lock);
    track->time = FFMAX(track->time, FFMIN(time, ENDLESS / 2));
    wake_followers(track);
    for (const PacedTrack *laggard; !flow->is_stopped && (laggard = find_laggard(track));)
        wait_for(track->writer, laggard->writer, NULL, track);
    pthread_mutex_unlock(&flow->lock);
}

void pacing_end(PacedTrack *track)
{
    pthread_mutex_lock(&track->writer->flow->lock);
    track->has_ended = true;
    wake_followers(track);
    pthread_mutex_unlock(&track->writer->flow->lock);
}
