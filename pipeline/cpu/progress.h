/* A count that one thread raises and one other may wait for. A short wait spins; a long one, as
 * when there are more threads than cores, sleeps. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "pipeline/cpu/workers.h"

typedef struct Progress {
    alignas(64) _Atomic int64_t reached;
    _Atomic int64_t wanted; /* by a sleeper; otherwise 0 */
    sem_t wake;
} Progress;

static inline void progress_publish(Progress *progress, int64_t reached)
{
    progress->reached = reached;
    int64_t wanted = progress->wanted;
    if (wanted && reached >= wanted &&
        atomic_compare_exchange_strong(&progress->wanted, &wanted, 0))
        sem_post(&progress->wake);
}

/* Returns whether there was anything to wait for. */
static inline bool progress_await(Progress *progress, int64_t wanted)
{
    enum { SPIN_NS = 60000 };
    if (progress->reached >= wanted)
        return false;
    for (const int64_t start = now_ns(); now_ns() - start < SPIN_NS;) {
        if (progress->reached >= wanted)
            return true;
#if FLN_X86
        __builtin_ia32_pause();
#endif
    }
    progress->wanted = wanted;
    /* Whoever clears `wanted` decides: if it was the publisher, a post is on its way. */
    if (progress->reached < wanted || !atomic_exchange(&progress->wanted, 0))
        semaphore_wait(&progress->wake);
    return true;
}
