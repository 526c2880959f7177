/* An engine, and whatever decides its placement as it runs: pins and --place, switches by hand, or
 * the placer. It lasts for a whole stream, through any number of routes. */
#pragma once

#include "pipeline/plan/placer.h"

/* --switch: before this input frame, counted from 0. */
typedef struct Switch {
    int64_t frame;
    const char *place; /* as for --place, but not auto */
} Switch;

/* Start from the members up to `switch_count`, and placing_begin(). */
typedef struct Placing {
    const ChainSpec *spec;
    Context context;
    GpuStarter *starter;
    const Switch *switches; /* in the order of their frames */
    int switch_count;

    bool demands_gpu; /* a pin or --place names it */
    bool has_used_gpu;
    int64_t frames;
    json_t *made; /* the switches so far */

    const Route *route;
    Engine *engine; /* NULL between routes */
    Placer *placer; /* or NULL */
    Layout *by_hand;
    /* While the engine is paused for a switch, or with no reason for a probe: */
    AVFrame *waiting;
    Layout **next;
    const char *reason;
    int64_t paused_at;
} Placing;

/* Checks all that needs no route, and begins to start the GPU if that is named. */
int placing_begin(Placing *placing, FlnError *error);
/* As chain_expect(). */
bool placing_expect(Placing *placing, const Route *route, const Workload *workload);
/* The route must last until placing_close_route(). */
int placing_open_route(Placing *placing, const Route *route, const Workload *workload,
                       FlnError *error);
void placing_close_route(Placing *placing);
void placing_close(Placing *placing);

/* As the engine's functions of these names. */
bool placing_has_room(const Placing *placing);
int placing_put(Placing *placing, AVFrame *frame, FlnError *error);
int placing_take(Placing *placing, AVFrame **frame, FlnError *error);

/* As fln_chain_switch(). */
int placing_switch(Placing *placing, const char *place, FlnError *error);
/* The plan document, with a route. NULL if out of memory. */
json_t *placing_explain(const Placing *placing);
