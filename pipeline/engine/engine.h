/* A route, placed and running. Transcodes, benchmarks and the study all drive this. */
#pragma once

#include "pipeline/engine/layout.h"

typedef struct Engine Engine;

/* The route must outlive it. */
int engine_open(Engine **engine, const Context *context, const Route *route,
                const Placement *placement, FlnError *error);
/* A caller with a frame at hand should put it before taking any. Otherwise a slow step after the
 * GPU drains all its batches while none is refilled, and then waits for a whole round trip. */
bool engine_has_room(const Engine *engine);
/* Only with room. Owns the frame from here on; NULL ends the stream. */
int engine_put(Engine *engine, AVFrame *frame, FlnError *error);
/* Waits for the next frame, unless there is room for input: then AVERROR(EAGAIN). AVERROR_EOF after
 * the last frame, which a filter such as trim may bring before the input ends. */
int engine_take(Engine *engine, AVFrame **frame, FlnError *error);
/* After any layouts from engine_prepare(). */
void engine_close(Engine **engine);

/* ---- Changing the placement between two frames ---- */

/* Opens what another placement needs, and disturbs nothing if that fails. One other thread at a
 * time may call it while the engine runs. `gpu` and `reserves_memory` are as in Context. */
int engine_prepare(Engine *engine, const Placement *placement, Gpu *gpu, bool reserves_memory,
                   Layout **layout, FlnError *error);
/* From here on there is no room, and engine_take() gives all that needs no more input before it
 * says AVERROR(EAGAIN). Unlike the end of the stream, this changes no frame. */
int engine_pause(Engine *engine, FlnError *error);
/* After that: goes on as it was. */
void engine_unpause(Engine *engine);
/* Or goes on in `layout`, which it exchanges for the one that ran. */
int engine_switch(Engine *engine, Layout **layout, FlnError *error);
const Route *engine_route(const Engine *engine);
const Placement *engine_placement(const Engine *engine);
/* NULL unless a switch has involved the GPU. */
Gpu *engine_gpu(const Engine *engine);
/* The most frames that leave at once: a batch, or one from each worker. */
int engine_burst(const Engine *engine);
