#include "pipeline/route/route.h"

#include <libavutil/avstring.h>

#include "pipeline/route/add_filter.h"
#include "pipeline/route/advice.h"
#include "pipeline/route/output.h"
#include "pipeline/route/plain.h"

static int build(Builder *builder)
{
    const RouteRequest *request = builder->request;
    TRY(format_check_size(request->in.width, request->in.height, builder->error));
    TRY(builder_add_implied(builder, request->before));
    builder->upright = builder->route->out;
    for (int i = 0; i < request->spec->count; i++) {
        const FilterSpec *filter = &request->spec->filters[i];
        builder->next_is_lavfi = i + 1 < request->spec->count && !plain_find(filter[1].name) &&
                                 !route_find_class(filter[1].name, request->extra_classes);
        builder->next_want = filters_want(filter + 1, request->spec->count - i - 1);
        if (builder->next_want == WANT_AS_CONSUMER && request->after &&
            av_strstart(request->after, "format=bgra", NULL))
            builder->next_want = WANT_RGB;
        TRY(builder_add_filter(builder, filter, i));
    }
    builder->next_want = WANT_AS_CONSUMER;
    TRY(builder_add_implied(builder, request->after));
    builder->next_want = WANT_YUV;
    advise_on_order(builder->route->steps, builder->route->count, request->log);
    if (request->fixed)
        TRY(builder_match_first_output(builder));
    else if (request->choose)
        TRY(builder_match_consumer(builder));
    else
        TRY(builder_add_packing(builder));
    advise_on_tone_mapping(builder->route->steps, builder->route->count, request->log);
    return builder_announce_losses(builder);
}

int route_open(Route **opened, const RouteRequest *request, FlnError *error)
{
    Route *route = *opened = av_mallocz(sizeof *route);
    if (!route)
        return fail_memory(error);
    route->in = route->out = request->in;
    route->from_gpu = request->from_gpu;
    route->from_chain = request->from_chain;
    route->to_chain = request->to_chain;
    route->defaults = request->defaults;
    const NumericLocale locale = numeric_locale_enter();
    const int status = build(&(Builder){route, request, error, .packed = AV_PIX_FMT_NONE});
    numeric_locale_leave(locale);
    if (status < 0)
        route_close(opened);
    return status;
}

void route_close(Route **route)
{
    for (int i = 0; *route && i < (*route)->count; i++) {
        stage_close(&(*route)->steps[i].stage);
        av_free((*route)->steps[i].arguments);
    }
    av_freep(route);
}
