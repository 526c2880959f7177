#include "pipeline/route/builder.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "filters/format/format_stage.h"
#include "pipeline/route/convert.h"
#include "pipeline/route/negotiate.h"

int builder_start_step(Builder *builder, StepKind kind, const char *name, const char *arguments,
                       Step **started)
{
    Route *route = builder->route;
    if (route->count == MAX_STEPS)
        return fail_usage(builder->error, "the chain needs too many format conversions.");
    Step *step = *started = &route->steps[route->count++];
    *step = (Step){kind, .position = IMPLIED, .in = route->out, .out = route->out};
    av_strlcpy(step->name, name, sizeof step->name);
    return (step->arguments = av_strdup(arguments)) ? 0 : fail_memory(builder->error);
}

Step *route_move_last_step(Route *route, int at)
{
    const Step step = route->steps[route->count - 1];
    memmove(&route->steps[at + 1], &route->steps[at],
            (size_t)(route->count - 1 - at) * sizeof step);
    route->steps[at] = step;
    return &route->steps[at];
}

/* The last YUV format before step `end`, whose colours a return from RGB must have. */
static const VideoFormat *last_yuv(const Route *route, int end)
{
    for (int i = end - 1; i >= 0; i--)
        if (!pix_fmt_is_rgb(route->steps[i].in.pix_fmt))
            return &route->steps[i].in;
    return NULL;
}

VideoFormat route_output_as(const Route *route, enum AVPixelFormat pix_fmt)
{
    VideoFormat to = conversion_result(&route->out, last_yuv(route, route->count), pix_fmt);
    if (route->defaults.converts_with_swscale && pix_fmt_is_rgb(route->out.pix_fmt) &&
        !pix_fmt_is_rgb(pix_fmt))
        to.matrix = AVCOL_SPC_UNSPECIFIED;
    return to;
}

int builder_append_stage(Builder *builder, Stage *stage, const char *arguments)
{
    Step *step;
    const int status =
        builder_start_step(builder, STEP_STAGE, stage->class->name, arguments, &step);
    if (status < 0) {
        stage_close(&stage);
        return status;
    }
    step->stage = stage;
    step->passes_frames = stage->class == &format_stage && format_changes_no_sample(stage);
    builder->route->out = step->out = stage->out;
    return 0;
}

static int add_swscale(Builder *builder, const VideoFormat *to)
{
    Route *route = builder->route;
    if (!conversion_needed(&route->out, to))
        return 0;
    char arguments[CONVERSION_TEXT];
    const char *flags = builder->request->sws_flags ? builder->request->sws_flags : "bicubic";
    conversion_arguments(&route->out, to, route->defaults.converts_with_swscale ? flags : NULL,
                         arguments);
    Step *step;
    TRY(builder_start_step(builder, STEP_CONVERT, "convert", arguments, &step));
    route->out = step->out = *to;
    return 0;
}

/* Between NV12 or P010 and its planar equal, which loses nothing. */
static int add_repacking(Builder *builder, enum AVPixelFormat pix_fmt)
{
    const VideoFormat to = route_output_as(builder->route, pix_fmt);
    return add_swscale(builder, &to);
}

int builder_add_conversion(Builder *builder, const VideoFormat *to, const char *purpose)
{
    Route *route = builder->route;
    if (!conversion_needed(&route->out, to))
        return 0;
    TRY(conversion_announce(&route->out, to, purpose, builder->request->log, builder->error));
    if (!conversion_is_ours(&route->out, to) ||
        (route->defaults.converts_with_swscale && to->depth < route->out.depth))
        return add_swscale(builder, to);
    TRY(add_repacking(builder, pix_fmt_unpacked(route->out.pix_fmt)));
    char arguments[CONVERSION_TEXT];
    conversion_stage_arguments(&route->out, to, arguments);
    Stage *stage;
    TRY(stage_open(&stage, &format_stage, arguments, &route->out, builder->request->isa,
                   builder->error));
    stage->out.matrix = to->matrix;
    TRY(builder_append_stage(builder, stage, arguments));
    return add_repacking(builder, to->pix_fmt);
}

/* The YUV format that libswscale would make of this step's RGB input without being told a matrix,
 * or AV_PIX_FMT_NONE. It would take BT.601 at any size, and not say so. */
static enum AVPixelFormat untagged_yuv(const Step *step)
{
    if (!pix_fmt_is_rgb(step->in.pix_fmt))
        return AV_PIX_FMT_NONE;
    if (!pix_fmt_is_rgb(step->agreed.taken))
        return step->agreed.taken;
    return !strcmp(step->name, "scale") && !pix_fmt_is_rgb(step->out.pix_fmt) &&
                   step_named_matrix(step) == AVCOL_SPC_UNSPECIFIED
               ? pix_fmt_nearest_native(step->in.pix_fmt)
               : AV_PIX_FMT_NONE;
}

/* Puts a conversion of our own before the step at `at`, whose input it becomes. */
static int convert_before(Builder *builder, int at, enum AVPixelFormat pix_fmt)
{
    Route *route = builder->route;
    route->out = route->steps[at].in;
    const VideoFormat to = conversion_result(&route->out, last_yuv(route, at), pix_fmt);
    TRY(builder_add_conversion(builder, &to, route->steps[at].name));
    route_move_last_step(route, at)[1].in = to;
    return 0;
}

int builder_settle(Builder *builder, enum AVPixelFormat wanted)
{
    Route *route = builder->route;
    int first = route->count;
    bool can_convert = false;
    while (first && route->steps[first - 1].kind == STEP_LAVFI)
        can_convert |= step_converts_freely(&route->steps[--first]);
    if (!builder->is_unsettled &&
        (!can_convert || wanted == AV_PIX_FMT_NONE || wanted == route->out.pix_fmt))
        return 0;
    builder->is_unsettled = false;
    for (; first < route->count; first++) {
        TRY(negotiate_formats(&route->steps[first], route->count - first, wanted, builder->error));
        while (first < route->count && (route->defaults.converts_with_swscale ||
                                        untagged_yuv(&route->steps[first]) == AV_PIX_FMT_NONE))
            first++;
        if (first < route->count)
            TRY(convert_before(builder, first, untagged_yuv(&route->steps[first])));
    }
    route->out = route->steps[route->count - 1].out;
    return 0;
}

/* Whether a later format filter is why this step gives the pixel format that it does. */
static bool obeys_format_filter(const Route *route, const Step *step)
{
    for (const Step *next = step + 1;
         next < route->steps + route->count && next->kind == STEP_LAVFI &&
         next->out.pix_fmt == step->out.pix_fmt;
         next++)
        if (!strcmp(next->name, "format"))
            return true;
    return false;
}

int builder_announce_losses(Builder *builder)
{
    const Route *route = builder->route;
    const Log *log = builder->request->log;
    const Step *end = route->steps + route->count;
    for (const Step *step = route->steps; step < end; step++) {
        if (step->kind != STEP_LAVFI || !strcmp(step->name, "format"))
            continue;
        const VideoFormat taken = conversion_result(&step->in, NULL, step->agreed.taken);
        TRY(conversion_announce(&step->in, &taken, step->name, log, builder->error));
        const VideoFormat given = conversion_result(&taken, NULL, step->out.pix_fmt);
        if (step_converts_freely(step) && !obeys_format_filter(route, step))
            TRY(conversion_announce(&taken, &given, step + 1 < end ? step[1].name : "the encoder",
                                    log, builder->error));
    }
    return 0;
}

int builder_add_packing(Builder *builder)
{
    const enum AVPixelFormat packed = builder->packed;
    if (packed == AV_PIX_FMT_NONE)
        return 0;
    builder->packed = AV_PIX_FMT_NONE;
    TRY(builder_settle(builder, AV_PIX_FMT_NONE));
    return add_repacking(builder, packed);
}
