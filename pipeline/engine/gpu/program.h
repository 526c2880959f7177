/* What a group of stages keeps on the GPU, and its launches. Calls need gpu_enter(). */
#pragma once

#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/engine/gpu/shape.h"

/* What one stage keeps there. */
typedef struct GpuStage {
    const Stage *stage;
    LaunchList list;
    GpuKernel *kernels[MAX_LAUNCHES];
    GpuBatch batch;          /* all but the frames */
    bool writes[MAX_PLANES]; /* not where it passes the plane on, or is fused into the stage before
                              */
    AVBufferRef *tables, *state;
    FramePool pool; /* of its output */
    int capacity;   /* the most frames that it can have in a batch */
    int first;      /* of its entries in a batch's table of frames */
    int first_side; /* and of those for its side pass */
    size_t results; /* the offset of its results among a batch's */
} GpuStage;

typedef struct Program {
    Gpu *gpu;
    bool shares_frames;
    GpuStage *stages;
    int count;
    int batch_size; /* input frames */
    int entries;    /* in a batch's table of frames */
    int most_outputs;
    size_t results_size;
    int delay;            /* input frames before every stage gives output */
    AVBufferRef *scratch; /* shared, since stages run one after another */
} Program;

/* Its tables have been uploaded when this returns. Close it even after a failure. */
int program_open(Program *program, const Context *context, StepRange range, GpuStream *stream,
                 FlnError *error);
void program_close(Program *program);
/* Issues a stage's launches for a table on the GPU: its side pass over the batch's new `inputs`,
 * and then the rest over its `outputs`. */
int gpu_stage_launch(const Program *program, const GpuStage *gpu_stage, const GpuFrame *table,
                     int inputs, int outputs, GpuStream *stream, FlnError *error);

static inline size_t slice_size(size_t size)
{
    return FFALIGN(size, (size_t)256);
}
