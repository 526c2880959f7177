#include "pipeline/route/add_filter.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "filters/format/format_stage.h"
#include "pipeline/route/check.h"
#include "pipeline/route/choice.h"
#include "pipeline/route/expect.h"
#include "pipeline/route/negotiate.h"
#include "pipeline/route/plain.h"

/* Takes the stage, whatever happens. */
static int add_opened(Builder *builder, Stage *stage, const char *arguments)
{
    const int status = builder_add_conversion(builder, &stage->in, stage->class->name);
    if (status < 0) {
        stage_close(&stage);
        return status;
    }
    if (stage->class == &format_stage && format_chosen(stage) != stage->out.pix_fmt)
        builder->packed = format_chosen(stage);
    else if (!stage->class->is_format_blind)
        builder->packed = AV_PIX_FMT_NONE;
    return builder_append_stage(builder, stage, arguments);
}

static int add_combing(Builder *builder, const VideoFormat *in)
{
    Stage *stage;
    TRY(stage_open(&stage, stage_find("combing"), "", in, builder->request->isa, builder->error));
    return add_opened(builder, stage, "");
}

static int add_lavfi(Builder *builder, const FilterSpec *filter)
{
    TRY(filter_passes_frames(filter->name, filter->arguments) ? 0 : builder_add_packing(builder));
    Step *step;
    builder->is_unsettled = true;
    return builder_start_step(builder, STEP_LAVFI, filter->name, filter->arguments, &step);
}

/* The nearest that the stage takes. */
static enum AVPixelFormat pix_fmt_for(const StageClass *class, enum AVPixelFormat pix_fmt)
{
    if (!pix_fmt_is_native(pix_fmt))
        pix_fmt = pix_fmt_nearest_native(pix_fmt);
    return class->needs_square_chroma ? pix_fmt_with_square_chroma(pix_fmt) : pix_fmt;
}

static int add_stage(Builder *builder, const StageClass *class, const FilterSpec *filter)
{
    Route *route = builder->route;
    const char *arguments = filter->arguments;
    TRY(builder_settle(builder, AV_PIX_FMT_NONE));
    TRY(builder_settle(builder, pix_fmt_for(class, route->out.pix_fmt)));
    const VideoFormat in = route_output_as(route, pix_fmt_for(class, route->out.pix_fmt));
    Stage *stage;
    TRY(stage_open(&stage, class, arguments, &in, builder->request->isa, builder->error));
    /* Where sdr has nothing to do, not even a conversion for it may touch the picture. */
    if (stage->follows_colours && !stage->rows[0] && in.pix_fmt != route->out.pix_fmt &&
        filter->pin != DEVICE_GPU) {
        stage_close(&stage);
        return add_lavfi(builder, &(FilterSpec){"null", ""});
    }
    const int status = stage->reach.follows_cadence ? add_combing(builder, &in) : 0;
    if (status < 0)
        stage_close(&stage);
    return status < 0 ? status : add_opened(builder, stage, arguments);
}

/* Whether the field order that is found before this step still holds after it. */
static bool carries_field_order(const Step *step)
{
    return (step->stage || step->passes_frames) &&
           !av_match_name(step->name, "vflip,setfield,setparams");
}

/* Adds the check of the field order for the last step. It needs frames on the host, so it goes
 * before any steps that lead up to that one and may be on the GPU. */
static int add_field_order(Builder *builder)
{
    Route *route = builder->route;
    int at = route->count - 1;
    for (; at && carries_field_order(&route->steps[at - 1]); at--)
        if (route->steps[at - 1].stage && route->steps[at - 1].stage->deinterlaces)
            return 0;
    Step *added;
    TRY(builder_start_step(builder, STEP_FIELD_ORDER, "field order", "", &added));
    added->in = added->out = route->steps[at].in;
    route_move_last_step(route, at);
    return 0;
}

static int is_rgb_wanted(Builder *builder)
{
    const RouteRequest *request = builder->request;
    if (builder->next_want != WANT_AS_CONSUMER || !request->choose || request->to_chain)
        return builder->next_want == WANT_RGB;
    /* The size is not known yet, and must not be complained of. */
    VideoFormat wanted = builder->route->out;
    bool on_gpu;
    wanted.width = wanted.height = 16;
    TRY(request->choose(request->opaque, &wanted, &on_gpu, builder->error));
    return pix_fmt_is_rgb(wanted.pix_fmt);
}

static int is_left_to_lavfi(Builder *builder, const FilterSpec *filter)
{
    const Defaults *defaults = &builder->route->defaults;
    if (filter_may_follow_libavfilter(filter, defaults)) {
        TRY(builder_settle(builder, AV_PIX_FMT_NONE));
        const int is_left = filter_follows_libavfilter(filter, &builder->route->out) ? true
                            : !strcmp(filter->name, "scale") ? is_rgb_wanted(builder)
                                                             : false;
        if (is_left)
            return is_left;
    }
    if (!filter_takes_any_format(filter))
        return false;
    if (filter_joins_negotiation(filter, builder->route->steps, builder->route->count,
                                 builder->next_is_lavfi))
        return true;
    TRY(builder_settle(builder, AV_PIX_FMT_NONE));
    const enum AVPixelFormat pix_fmt = builder->route->out.pix_fmt;
    const bool is_format = !strcmp(filter->name, "format");
    return !pix_fmt_is_native(is_format && !strstr(filter->arguments, av_get_pix_fmt_name(pix_fmt))
                                  ? pix_fmt_unpacked(pix_fmt)
                                  : pix_fmt);
}

static int add_as_written(Builder *builder, const FilterSpec *filter)
{
    const StageClass *class = route_find_class(filter->name, builder->request->extra_classes);
    const int is_left = class ? is_left_to_lavfi(builder, filter) : true;
    if (is_left)
        return is_left < 0 ? is_left : add_lavfi(builder, filter);
    const int status = add_stage(builder, class, filter);
    if (status != ERROR_UNSUPPORTED) {
        if (status < 0)
            error_prefix(builder->error, "%s", filter->name);
        return status;
    }
    TRY(route_allow_fallback(filter, class, builder->error));
    if (class != &format_stage)
        log_notice(builder->request->log,
                   "%s runs through libavfilter, on the CPU: ours cannot do %s.", class->name,
                   builder->error->message);
    return add_lavfi(builder, filter);
}

/* scale gets the defaults that the job has changed. */
static int add_named(Builder *builder, const FilterSpec *filter)
{
    const char *given = filter->arguments, *flags = builder->request->sws_flags;
    if (strcmp(filter->name, "scale") != 0 || !*given)
        return add_as_written(builder, filter);
    const bool sets_flags = flags && !strstr(given, "flags"),
               ignores_fields =
                   builder->route->defaults.filters_as_libavfilter && !strstr(given, "interl");
    char *arguments = av_asprintf("%s%s%s%s", given, sets_flags ? ":flags=" : "",
                                  sets_flags ? flags : "", ignores_fields ? ":interl=0" : "");
    const int status =
        arguments ? add_as_written(builder, &(FilterSpec){filter->name, arguments, filter->pin})
                  : fail_memory(builder->error);
    av_free(arguments);
    return status;
}

static int add_auto_crop(Builder *builder, const FilterSpec *filter)
{
    char text[CROP_TEXT];
    TRY(builder_settle(builder, AV_PIX_FMT_NONE));
    TRY(expect_borders(builder->request->footage, &builder->upright, &builder->route->out, text,
                       builder->error));
    return add_named(builder, &(FilterSpec){filter->name, text, filter->pin});
}

static int add_rest(Builder *builder, const char *text, Device pin)
{
    ChainSpec spec;
    int status = spec_parse(&spec, text, builder->error);
    for (int i = 0; status >= 0 && i < spec.count; i++) {
        spec.filters[i].pin = pin;
        status = add_named(builder, &spec.filters[i]);
    }
    spec_free(&spec);
    return status;
}

int builder_add_filter(Builder *builder, const FilterSpec *filter, int position)
{
    Route *route = builder->route;
    const PlainName *plain = plain_find(filter->name);
    Expansion expansion = {0};
    TRY(plain ? builder_settle(builder, AV_PIX_FMT_NONE) : 0);
    TRY(plain ? plain_expand(plain, filter, &route->out, &expansion, builder->error) : 0);
    TRY(filter_is_auto_crop(filter) ? add_auto_crop(builder, filter)
                                    : add_named(builder, plain ? &expansion.filter : filter));
    const int own = route->count - 1, has_combing = route_follows_cadence(route, own);
    TRY(*expansion.rest ? add_rest(builder, expansion.rest, filter->pin) : 0);
    for (int i = own - has_combing; i < route->count; i++) {
        Step *step = &route->steps[i];
        step->position = position;
        step->is_helper = i != own;
        step->pin = filter->pin;
        step->plain_name = plain ? plain->name : NULL;
    }
    if (has_combing) {
        expect_footage(route->steps, own, route->count, builder->request->footage);
        route->rate_is_guessed |= !route->steps[own].is_surveyed;
        route->out = route->steps[route->count - 1].out;
    }
    return expansion.finds_field_order && route->steps[own].kind == STEP_STAGE
               ? add_field_order(builder)
               : 0;
}

int builder_add_implied(Builder *builder, const char *text)
{
    ChainSpec spec;
    int status = spec_parse(&spec, text ? text : "", builder->error);
    for (int i = 0; status >= 0 && i < spec.count; i++)
        status = builder_add_filter(builder, &spec.filters[i], IMPLIED);
    spec_free(&spec);
    return status < 0 ? status : builder_settle(builder, AV_PIX_FMT_NONE);
}
