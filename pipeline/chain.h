/* An FlnChain as the transcoder sees it. It builds a route and an engine for the first frame, and
 * again, after draining, whenever the frames' format changes. */
#pragma once

#include "pipeline/plan/placing.h"

/* What it points to must outlive the chain. */
typedef struct ChainConfig {
    const char *text;
    Settings settings;
    Log log;
    GpuStarter *starter; /* to share with others, or NULL */
    DryRun dry_run;
    const StageClass *const *extra_classes; /* as in RouteRequest */
    const Switch *switches;                 /* as in Placing */
    int switch_count;
    const ChainSpec *spec; /* in place of the text, or NULL */
    Defaults defaults;
    const char *sws_flags; /* as in RouteRequest */
    bool to_chain;         /* as in Route */

    /* May be set through chain_config() until the first frame. */
    AVRational time_base, frame_rate;
    bool from_chain; /* likewise */
    Workload workload;
    const char *before, *after; /* as in RouteRequest */
    const Footage *footage;
    int64_t first_wanted; /* as in Context */
    ChooseOutput *choose;
    void *opaque;
    /* May refuse each route before it runs; or NULL. */
    int (*check_route)(const Route *route, FlnError *error);
} ChainConfig;

/* Sets the settings, the rates and the workload from the options of fln_chain_open(). */
int chain_configure(ChainConfig *config, const AVDictionary *options, FlnError *error);
int chain_open(FlnChain **chain, const ChainConfig *config, FlnError *error);
ChainConfig *chain_config(FlnChain *chain);
const ChainSpec *chain_spec(const FlnChain *chain);
/* Whether a pin or --place names the GPU. */
bool chain_demands_gpu(const FlnChain *chain);
/* Whether a running chain would take a frame now. */
bool chain_has_room(const FlnChain *chain);
Timings *chain_timings(FlnChain *chain);
Metrics *chain_metrics(FlnChain *chain);
/* Begins to start the GPU if a stream like this will want it, so that other work can go on beside
 * that. Returns whether it will. It only saves time, and so cannot fail. */
bool chain_expect(FlnChain *chain, const VideoFormat *in);
/* The route that such a frame would take. */
int chain_resolve(const FlnChain *chain, const VideoFormat *in, bool from_gpu, Route **route,
                  FlnError *error);
/* The output's nominal rate. Where the route had to guess it, the first frame out may say better.
 */
AVRational chain_frame_rate(const FlnChain *chain, const AVFrame *first);
/* NULL before the first frame. */
const Route *chain_route(const FlnChain *chain);
/* A new document: JSON's null before the first frame, and NULL if out of memory. */
json_t *chain_plan(const FlnChain *chain);
/* Those that were made so far, as a borrowed array. */
json_t *chain_switches(const FlnChain *chain);
/* Where the decoder should put frames so that the chain need not copy them. A switch may change it.
 */
Allocator chain_input_allocator(const FlnChain *chain);
