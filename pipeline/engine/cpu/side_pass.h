/* Makes the side data of a stage's input frames on the workers. */
#pragma once

#include "pipeline/engine/cpu/workers.h"
#include "pipeline/engine/segment.h"

typedef struct SideTask SideTask;

/* A zeroed struct is safe to close. */
typedef struct SidePass {
    const Context *context;
    const Stage *stage;
    Account *account; /* the caller sets it before the first task */
    SideTask *tasks;  /* by frame number, modulo `count` */
    int count;
} SidePass;

/* `depth` is the most outputs that the stage has in flight. Returns false if out of memory. */
bool side_pass_open(SidePass *pass, const Context *context, const Stage *stage, int depth);
/* Both wait for its tasks, so call one before their frames are freed. */
void side_pass_finish(const SidePass *pass);
void side_pass_close(SidePass *pass);
/* Without `workers`, does the work here. */
void side_pass_submit(SidePass *pass, const HeldFrame *held, Workers *workers);
/* Waits until every input of `work` has its side data. Any thread may call it. */
void side_pass_await(const SidePass *pass, const FrameWork *work);

static inline Rows whole_plane(const AVFrame *frame, int plane)
{
    return (Rows){frame->data[plane], frame->linesize[plane], -1};
}

/* The row of the trace for a worker. The one after the last is the engine's own thread. */
static inline int worker_trace_row(const Context *context, int worker)
{
    return worker == context->settings.threads ? TRACK_CHAIN : TRACK_WORKER + worker;
}
