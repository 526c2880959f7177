/* What an experiment works with. It lists entries, which are then timed in turns on the product's
 * own engine, and each becomes a row of its results. */
#pragma once

#include "base/json.h"
#include "pipeline/bench/comparison.h"
#include "pipeline/engine/gpu/starter.h"
#include "study/variants.h"

#define REFERENCE_CHAIN "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=iw*2/3:-2"

typedef struct Size {
    int width, height;
} Size;

/* Entries of one panel and label must give the same result, and are checked for it. */
typedef struct LabEntry {
    const char *panel;
    char label[48]; /* by default the size */
    double x;       /* its place on a chart's axis; by default the pixels */
    char chain[256];
    Size size;
    bool is_grey;
    bool times_kernels; /* every batch, for experiments that are about the kernels alone */
    Variant variant;
} LabEntry;

enum { MAX_ENTRIES = 160 };

/* In the scratch folder. */
#define SCRATCH_CLIP   "clip.mkv"
#define SCRATCH_OUTPUT "out.mkv"

typedef struct Lab {
    bool is_quick;
    int cores;
    Settings settings;
    GpuStarter starter;
    Gpu *gpu;                                                   /* NULL if there is none */
    FrameLoop own_frame_loop;                                   /* the user's; may be empty */
    const char *scratch;                                        /* a folder for clips */
    int (*between)(void *opaque, double done, FlnError *error); /* as in Comparison */
    void *opaque;

    json_t *rows; /* of the running experiment */
    LabEntry entries[MAX_ENTRIES];
    int entry_count;
} Lab;

/* Adds the entry once for each variant. */
void lab_add(Lab *lab, const LabEntry *entry, const Variant *variants, int count);
/* Times the entries, for `weight` times the usual time each, and adds their rows. */
int lab_run(Lab *lab, double weight, FlnError *error);

/* The user's clip at this size, or generated frames. */
int lab_frame_loop(const Lab *lab, Size size, bool is_grey, bool interlaced, FrameLoop *frame_loop,
                   FlnError *error);
Settings lab_settings(const Lab *lab, const Variant *variant);
bool lab_can_run(const Lab *lab, const LabEntry *entry);
/* A row with the entry's description, and these times in seconds; with none, it is not measured. */
json_t *lab_row(const LabEntry *entry, const Samples *seconds);
