/* --place auto: tries a few placements on the running job, and keeps the fastest. The chain asks it
 * before each frame, and makes the switches. All but its preparing is on the chain's thread. */
#pragma once

#include "pipeline/engine/engine.h"
#include "pipeline/engine/gpu/starter.h"
#include "pipeline/plan/workload.h"

typedef struct Placer Placer;

/* What it points to must outlive the placer. */
typedef struct PlacerRequest {
    const Route *route;
    Placement given; /* with the steps that it may move as DEVICE_ANY */
    const Context *context;
    Workload workload;
    GpuStarter *starter;
} PlacerRequest;

/* Says where the job should begin. That is the CPU, unless the GPU is up or worth waiting for. */
int placer_open(Placer **placer, const PlacerRequest *request, Placement *first, FlnError *error);
/* Whether it will want the GPU as soon as the job runs. */
bool placer_expects_gpu(const Placer *placer);
/* The GPU could not be set up for `first`, which becomes the CPU for good. */
void placer_do_without_gpu(Placer *placer, const FlnError *why, Placement *first);
/* The engine has been opened in `first`. Close the placer before it. */
void placer_start(Placer *placer, Engine *engine);

/* The caller has spent this long in the engine, and got a frame or not. */
void placer_account(Placer *placer, int64_t start_ns, bool has_frame);
/* Before each input frame: why to switch now, or NULL. The switch is an exchange with `*layout`,
 * and placer_switched() follows it. */
const char *placer_advise(Placer *placer, Layout ***layout);
void placer_switched(Placer *placer);
/* Failing a switch: whether the chain should finish the frames that it has before it takes this
 * one. If so, placer_judge_probe() follows, and answers as placer_advise() does. */
bool placer_ends_probe(const Placer *placer);
const char *placer_judge_probe(Placer *placer);

/* Makes no more switches, and waits for its use of engine_prepare(). NULL is allowed. */
void placer_stop(Placer *placer);

/* The plan document for the placement that runs. NULL if out of memory. */
json_t *placer_explain(const Placer *placer);
/* Remembers what it has measured. */
void placer_close(Placer **placer);
