/* What a group of stages keeps on the card, and its launches. Calls need the context. */
#pragma once

#include "pipeline/gpu/card.h"

/* One stage's share. */
typedef struct Routine {
    const Stage *stage;
    LaunchList list;
    CUfunction kernels[MAX_LAUNCHES];
    GpuBatch batch;          /* all but the frames */
    bool writes[MAX_PLANES]; /* not where it passes the plane on, or is fused into the stage before
                              */
    AVBufferRef *tables, *state, *scratch;
    FramePool pool; /* of its output */
    int capacity;   /* the most frames that it can have in a batch */
    int first;      /* of its entries in a batch's table of frames */
    size_t results; /* the offset of its results among a batch's */
} Routine;

typedef struct Program {
    Gpu *gpu;
    Routine *routines;
    int count;
    int batch_size; /* input frames */
    int entries;    /* in a batch's table of frames */
    int most_outputs;
    size_t results_size;
} Program;

/* Its tables have been uploaded when this returns. Close it even after a failure. */
int program_open(Program *program, const Context *context, Stretch stretch, CUstream stream,
                 FlnError *error);
void program_close(Program *program);
/* Issues a routine's launches for `count` frames of a table on the card. */
int routine_launch(const Program *program, const Routine *routine, const GpuFrame *table, int count,
                   CUstream stream, FlnError *error);

static inline size_t slice_size(size_t size)
{
    return FFALIGN(size, (size_t)256);
}
