/* What a route is built from. */
#pragma once

#include "pipeline/route/footage.h"
#include "pipeline/route/step.h"

/* Lets the consumer choose the output's format. It may change pix_fmt and range, make the size
 * smaller by a few pixels, and ask for frames on the GPU. It sets `aspect` if it overrides that. */
typedef int ChooseOutput(void *opaque, VideoFormat *format, bool *on_gpu, FlnError *error);

typedef struct RouteRequest {
    const ChainSpec *spec;
    const char *before, *after;             /* implied filters as chain text, or NULL */
    const StageClass *const *extra_classes; /* stages beyond the list; ends with NULL; or NULL */
    VideoFormat in;
    bool from_gpu, from_chain, to_chain; /* as in Route */
    Defaults defaults;
    const char *sws_flags; /* for any scale that has none, or NULL */
    Isa isa;
    const VideoFormat *fixed; /* what an earlier route of this stream gave, or NULL */
    bool fixed_on_gpu;
    const Footage *footage; /* or NULL */
    ChooseOutput *choose;   /* or NULL */
    void *opaque;
    const Log *log;
} RouteRequest;
