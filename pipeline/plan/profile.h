/* What a machine costs, as measured or as modelled. Times are seconds and rates are bytes a second.
 * docs/planning.md describes the saved form. */
#pragma once

#include "base/json.h"
#include "pipeline/engine/gpu/ceilings.h"
#include "pipeline/engine/gpu/shape.h"
#include "pipeline/plan/workload.h"

enum {
    MAX_STAGE_COSTS = 256,
    MAX_LAVFI_COSTS = 128,
    MAX_SCALING = 16,
    MAX_PASSES = 5, /* of a calibration */
    KEY_SIZE = 32,
};

/* Stages are timed at two sizes. */
enum {
    SMALL_WIDTH = 352,
    SMALL_HEIGHT = 288,
    SMALL_PIXELS = SMALL_WIDTH * SMALL_HEIGHT,
    LARGE_WIDTH = 1920,
    LARGE_HEIGHT = 1080,
    LARGE_PIXELS = LARGE_WIDTH * LARGE_HEIGHT,
};

/* One of a stage's typical settings. Costs are for one of stage_operations(). */
typedef struct StageCost {
    char name[32];
    double depth;     /* 8 or 10 */
    double intensity; /* operations for each sample that it computes */
    /* On one thread, and within its cache: a small frame, and a band of a large one. */
    double cpu_small, cpu_cached;
    double gpu_small, gpu_large; /* in batches */
    double gpu_alone;            /* one large frame at a time */
} StageCost;

/* One of libavfilter's, with the options that it was given. Costs are for an input pixel. */
typedef struct LavfiCost {
    char key[KEY_SIZE];
    double elapsed, processor;
    /* 1 or 0: whether a picture stays in its memory, and so stays pinned. Some filters only pass
     * frames on, and some work in place on a frame that nobody else holds. */
    double passes_on, in_place;
    /* 1 or 0: whether the frames that it makes have the padding that our stages read. Optional. */
    double pads;
} LavfiCost;

/* How much more gets done with this many threads than with one. */
typedef struct Scaling {
    double threads, computing, streaming;
} Scaling;

typedef struct CpuProfile {
    char name[128], isa[16];
    double threads;
    double frame_overhead; /* a group's bookkeeping for one frame */
    double handover;       /* what waking a worker costs the thread that does it */
    double cache_bytes;    /* the largest cache; 0 if unknown */
    /* One core, reading and writing frames: a dozen large ones; small ones that the cores share
     * through their cache (optional); and large ones that the GPU has just written (optional). */
    double stream_rate, cached_rate, cold_rate;
} CpuProfile;

typedef struct GpuProfile {
    char name[128]; /* "" if there is none */
    double startup;
    /* The host's bookkeeping and calls for one frame: in a group, in each of its stages, and for
     * each plane that goes up or down. */
    double group_overhead, stage_overhead, copy_overhead;
    Ceilings ceilings;
    /* How much longer bytes take in a running chain than at the pinned ceilings, which are the
     * link's best moments: 0.3 is 30%. Other GPUs may share the link. Optional. */
    double link_contention;
    double shares_memory; /* 1 or 0: whether it works on the host's frames in place. Optional. */
} GpuProfile;

typedef struct Profile {
    char name[128];
    char derivation[1024]; /* how a modelled profile was made; "" for a measured one */
    CpuProfile cpu;
    GpuProfile gpu;
    Scaling scaling[MAX_SCALING];
    StageCost stages[MAX_STAGE_COSTS];
    LavfiCost lavfi[MAX_LAVFI_COSTS];
    int scaling_count, stage_count, lavfi_count;

    /* Not saved. */
    const char *stand_in; /* the stage that prices any which it lacks, or NULL */
    double codec_speedup; /* beyond 1, against a workload's figures */
} Profile;

json_t *profile_to_json(const Profile *profile);
int profile_from_json(Profile *profile, const json_t *document, FlnError *error);
/* Warns of whatever the file has that no prediction reads, unless `log` is NULL. */
int profile_load(Profile *profile, const char *path, const Log *log, FlnError *error);
int profile_save(const Profile *profile, const char *path, FlnError *error);

/* Of profiles that have the same entries: each figure's median, or for arithmetic its best. */
void profile_combine(Profile *agreed, const Profile passes[MAX_PASSES], int count);

/* Arithmetic goes on scaling as it did at the last entry, and memory does not. */
void profile_set_threads(Profile *profile, int threads);
/* Between the entries on either side. */
Scaling profile_scaling(const Profile *profile, double threads);
/* The stage's cost, between the entries on either side of its intensity. False if there is none. */
bool profile_stage(const Profile *profile, const Stage *stage, StageCost *cost);
const LavfiCost *profile_lavfi(const Profile *profile, const Step *step, int threads);
void lavfi_cost_key(const Step *step, int threads, char key[KEY_SIZE]);

double stage_intensity(const Stage *stage);
