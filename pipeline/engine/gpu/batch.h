/* Some frames that cross the GPU together: uploaded on one stream, computed on a second and
 * downloaded on a third. A batch holds every frame that the GPU may touch until it is done, so no
 * memory is reused under running work. Calls need gpu_enter(). */
#pragma once

#include "pipeline/engine/gpu/program.h"
#include "pipeline/engine/gpu/transfer.h"

/* What the batches of one group share. Without overlap, the three streams are one. */
typedef struct Streams {
    const Context *context;
    StepRange range;
    int ordinal; /* as in SegmentPlan */
    Program program;
    GpuStream *upload, *compute, *download;
} Streams;

/* Moments on the GPU, recorded in a batch that is timed. One for each stage's end follows. */
enum { MARK_UPLOAD, MARK_UPLOADED, MARK_DOWNLOAD, MARK_DOWNLOADED, MARK_COMPUTE };

typedef struct FrameBatch {
    Transfer *inputs, *outputs;
    int input_count, output_count;
    FrameWork *works;           /* like the table */
    int counts[MAX_STEPS];      /* of each stage's outputs */
    int side_counts[MAX_STEPS]; /* and of the inputs for its side pass */
    bool is_steady;        /* full, and from the middle of the stream: it has the usual counts */
    AVBufferRef *table[2]; /* GpuFrames, by Memory */
    AVBufferRef *results[2];

    GpuEvent *uploaded, *computed, *done;
    GpuGraph *graph;
    bool has_captured;
    int graph_counts[MAX_STEPS]; /* what the graph was captured for */

    bool is_timed;
    GpuEvent *marks[MARK_COMPUTE + 1 + MAX_STEPS];
} FrameBatch;

/* Close it even after a failure, once the streams are idle. */
int batch_open(FrameBatch *batch, const Streams *streams, FlnError *error);
void batch_close(FrameBatch *batch, const Streams *streams);
/* Enters a stage's new input frame for its side pass. The window keeps the frame alive. */
void batch_add_side(FrameBatch *batch, const Streams *streams, int index, const HeldFrame *held);
/* Takes the work, whose output has its planes, as the stage's next frame. */
void batch_add_work(FrameBatch *batch, const Streams *streams, int index, FrameWork *work);
/* Queues all of its work. */
int batch_submit(FrameBatch *batch, const Streams *streams, FlnError *error);
/* Once it is done: hands its results over, and releases all but its outputs. */
int batch_retire(FrameBatch *batch, const Streams *streams, FlnError *error);
