/* Where the time goes. Threads and the GPU work at once, so the parts can exceed the whole. */
#pragma once

#include <jansson.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/spec.h"
#include "pipeline/engine/trace.h"

typedef enum Activity {
    ACTIVITY_CPU_STAGES, /* summed over threads */
    ACTIVITY_KERNELS,    /* on the GPU */
    ACTIVITY_LAUNCHES,   /* on the host, issuing them */
    ACTIVITY_UPLOAD,
    ACTIVITY_DOWNLOAD,
    ACTIVITY_HOST_COPIES, /* into pinned or padded memory */
    ACTIVITY_WAITING,     /* the host, for the GPU */
    ACTIVITY_COUNT,
} Activity;

typedef struct Account {
    _Atomic int64_t ns;
    _Atomic int64_t count; /* frames; for launches, calls of the driver */
} Account;

typedef struct StageAccount {
    char name[32];
    int key; /* tells stages of the same name apart */
    Device device;
    bool is_ours; /* a stage, not one of libavfilter's filters */
    Account account;
} StageAccount;

enum { MAX_STAGE_ACCOUNTS = 256 };

/* All zeros is a valid start. Any thread may charge an account; the rest is for the chain's own. */
typedef struct Timings {
    Account activities[ACTIVITY_COUNT]; /* the first two stay empty: stages[] has them */
    StageAccount stages[MAX_STAGE_ACCOUNTS];
    int stage_count;
    bool time_every_batch; /* rather than a sample of them, which is cheaper */
    Trace *trace;          /* or NULL */
} Timings;

extern const char *const activity_keys[ACTIVITY_COUNT];

static inline void account_charge(Account *account, int64_t ns, int64_t count)
{
    atomic_fetch_add_explicit(&account->ns, ns, memory_order_relaxed);
    atomic_fetch_add_explicit(&account->count, count, memory_order_relaxed);
}

Account *timings_stage(Timings *timings, const char *name, int key, Device device, bool is_ours);
double timings_seconds(const Timings *timings, Activity activity);
/* Adds another chain's. Their stages stay apart if `chain` differs. */
void timings_add(Timings *sum, const Timings *more, int chain);
void timings_reset(Timings *timings);
/* {"stages": [...], "split": {...}}, in seconds divided by `divisor`. NULL if out of memory. */
json_t *timings_json(const Timings *timings, double divisor);
