/* What an experiment works with. It lists entries, which are then timed in turns on the product's
 * own engine, and each becomes a row of its results. */
#pragma once

#include "base/json.h"
#include "pipeline/bench/comparison.h"
#include "pipeline/engine/gpu/starter.h"
#include "study/meters.h"
#include "study/variants.h"

#define REFERENCE_CHAIN "bwdif=0,hqdn3d,unsharp,eq=contrast=1.1:saturation=1.2,scale=iw*2/3:-2"

typedef struct Size {
    int width, height;
} Size;

typedef struct Format {
    const char *label;
    Size size;
} Format;

enum { FORMAT_SD, FORMAT_HD, FORMAT_COUNT };
extern const Format study_formats[FORMAT_COUNT];

enum { MAX_ENTRIES = 160, CHAIN_TEXT = 1024 };

/* Entries of one panel and label must give the same result, and are checked for it. */
typedef struct LabEntry {
    const char *panel;
    char label[48]; /* by default the size */
    double x;       /* its place on a chart's axis; by default the pixels */
    char chain[CHAIN_TEXT];
    Size size;
    bool is_grey;
    bool is_interlaced; /* as it is anyway for a chain with bwdif or yadif */
    bool times_kernels; /* every batch, for experiments that are about the kernels alone */
    bool reads_meters;
    Variant variant;
    char series[64]; /* what variant.series points to, once it has been added */
} LabEntry;

/* In the scratch folder. */
#define SCRATCH_CLIP   "clip.mkv"
#define SCRATCH_OUTPUT "out.mkv"

typedef struct Lab {
    bool is_quick;
    int cores;
    const char *chain; /* the user's, or the reference */
    Settings settings;
    const Log *log;
    GpuStarter starter;
    Gpu *gpu;   /* NULL if there is none */
    Gpu *other; /* the same one through its other API, while `apis` runs; or NULL */
    Meters meters;
    FrameLoop own_frame_loop;                                   /* the user's; may be empty */
    const char *scratch;                                        /* a folder for clips */
    int (*between)(void *opaque, double done, FlnError *error); /* as in Comparison */
    void *opaque;

    json_t *rows;    /* of the running experiment */
    int comparisons; /* so far; the rounds of rows from the same one are pairs */
    LabEntry entries[MAX_ENTRIES];
    int entry_count;
} Lab;

/* With fewer than six, no interval has 95%. */
static inline int lab_rounds(const Lab *lab, int full)
{
    return lab->is_quick ? 3 : full;
}

/* An entry at one of study_formats[]. */
LabEntry lab_entry_at(const char *panel, int format, const char *chain);
/* Adds the entry once for each variant. */
void lab_add(Lab *lab, const LabEntry *entry, const Variant *variants, int count);

/* The user's clip at this size, or generated frames. */
int lab_frame_loop(const Lab *lab, Size size, bool is_grey, bool interlaced, FrameLoop *frame_loop,
                   FlnError *error);
/* The entry's chain for such frames, and where its variant puts the stages. */
int lab_route(const Lab *lab, const LabEntry *entry, const VideoFormat *format, Route **route,
              Placement *placement, FlnError *error);
Settings lab_settings(const Lab *lab, const Variant *variant);
/* NULL for the CPU, or if there is none. */
Gpu *lab_gpu(const Lab *lab, const Variant *variant);
bool lab_can_run(const Lab *lab, const LabEntry *entry);
