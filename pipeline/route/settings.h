/* How a chain runs. None of this changes a pixel. */
#pragma once

#include "base/host.h"
#include "base/spec.h"

enum { MAX_THREADS = 256 };

typedef enum Optimisation {
    OPT_FUSE = 1 << 0,     /* neighbouring stages share a pass over memory */
    OPT_RESIDENT = 1 << 1, /* frames stay on the GPU between stages */
    OPT_PINNED = 1 << 2,   /* transfers use page-locked memory */
    OPT_STREAMS = 1 << 3,  /* upload, compute and download at once */
    OPT_GRAPH = 1 << 4,    /* a batch's launches are replayed as one */
    OPT_BATCH = 1 << 5,    /* one launch serves several frames */
    OPT_SHARED = 1 << 6,   /* a GPU that shares the host's memory works on pinned frames in place */
    OPT_OVERLAP = OPT_STREAMS | OPT_BATCH,
    OPT_ALL = (1 << 7) - 1,
} Optimisation;

typedef enum GpuApi { GPU_API_AUTO, GPU_API_CUDA, GPU_API_VULKAN, GPU_APIS } GpuApi;

/* Ends with NULL. */
extern const char *const gpu_api_names[];

typedef struct GpuChoice {
    GpuApi api;
    int index; /* among that API's */
} GpuChoice;

typedef struct Settings {
    char place[MAX_STAGES + 1]; /* auto, cpu, gpu, or a letter for each stage */
    GpuChoice gpu;
    int threads;
    Isa isa;
    unsigned without;         /* Optimisation bits */
    const char *place_option; /* what messages call `place`; NULL for --place */
} Settings;

Settings settings_default(void);
/* By the command line's name without its dashes. AVERROR_OPTION_NOT_FOUND for any other name. */
int settings_set(Settings *settings, const char *name, const char *value, FlnError *error);
/* "fuse,graph", or "" */
void settings_describe_without(unsigned without, char *text, size_t size);

static inline bool settings_use(const Settings *settings, Optimisation optimisation)
{
    return !(settings->without & optimisation);
}

static inline bool settings_share_memory(const Settings *settings)
{
    return settings_use(settings, OPT_PINNED | OPT_SHARED);
}

bool settings_place_is_letters(const Settings *settings);
