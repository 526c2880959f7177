/* A route while it is being built, and the conversions that join its steps. */
#pragma once

#include "pipeline/route/choice.h"
#include "pipeline/route/request.h"

typedef struct Builder {
    Route *route;
    const RouteRequest *request;
    FlnError *error;
    bool is_unsettled;   /* route->out waits for the last libavfilter steps to be negotiated */
    VideoFormat upright; /* what the user's chain starts from */
    bool next_is_lavfi;  /* the filter after the one that is being added */
    Want next_want;      /* of all the filters after it */
    /* NV12 or P010, if the format filter asked for it and route->out is its planar equal. Packing
     * waits for a filter or a consumer that needs it, since our stages and NVENC do not. */
    enum AVPixelFormat packed;
} Builder;

/* The new step starts as one that changes nothing. */
int builder_start_step(Builder *builder, StepKind kind, const char *name, const char *arguments,
                       Step **started);
/* Moves the last step to position `at`. */
Step *route_move_last_step(Route *route, int at);
/* What the output would be in this pixel format, with the same colours. */
VideoFormat route_output_as(const Route *route, enum AVPixelFormat pix_fmt);
/* Takes the stage, whatever happens. */
int builder_append_stage(Builder *builder, Stage *stage, const char *arguments);
/* Reports any loss, for `purpose`. The format stage converts where it can, and libswscale
 * elsewhere. */
int builder_add_conversion(Builder *builder, const VideoFormat *to, const char *purpose);
/* Gives the frames the packed format that the format filter asked for, if any. */
int builder_add_packing(Builder *builder);
/* Negotiates the libavfilter steps at the end of the route. `wanted` is the pixel format that is
 * needed next, or AV_PIX_FMT_NONE. */
int builder_settle(Builder *builder, enum AVPixelFormat wanted);
/* Those of libavfilter's conversions. What the user asks for with the format filter is no loss. */
int builder_announce_losses(Builder *builder);
