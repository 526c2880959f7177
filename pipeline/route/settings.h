/* How a chain runs. None of this changes a pixel. */
#pragma once

#include "base/host.h"
#include "base/spec.h"

enum { MAX_THREADS = 256 };

typedef enum Optimisation {
    OPT_FUSE = 1 << 0,     /* neighbouring stages share a pass over memory */
    OPT_RESIDENT = 1 << 1, /* frames stay on the GPU between stages */
    OPT_PINNED = 1 << 2,   /* transfers use page-locked memory */
    OPT_OVERLAP = 1 << 3,  /* batches of frames; upload, compute and download at once */
    OPT_GRAPH = 1 << 4,    /* a batch's launches are replayed as one */
    OPT_ALL = (1 << 5) - 1,
} Optimisation;

/* By bit; ends with NULL. */
extern const char *const optimisation_names[];

typedef struct Settings {
    char place[MAX_STAGES + 1]; /* auto, cpu, gpu, or a letter for each stage */
    int gpu;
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

bool settings_place_is_letters(const Settings *settings);
