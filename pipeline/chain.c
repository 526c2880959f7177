#include "pipeline/chain.h"

#include <string.h>

#include "base/compat.h"
#include "base/json.h"
#include "base/text.h"
#include "base/ticks.h"
#include "pipeline/route/placement.h"

struct FlnChain {
    ChainConfig config;
    ChainSpec spec;
    GpuStarter own_starter;
    Timings timings;
    Metrics metrics;
    AVBufferRef *encoder_frames;
    Placing placing;
    Route *route;

    bool has_output; /* the first route's, which later ones must match */
    VideoFormat output;
    bool output_on_gpu;

    AVFrame *waiting; /* in a new format, until the engine has drained */
    bool is_draining, input_ended, finished;
    int failure; /* once something has gone wrong inside, every call repeats it */
    FlnError failure_text;
};

const char *fln_version(void)
{
    return FLN_VERSION;
}

static int parse(FlnChain *chain, FlnError *error)
{
    if (chain->config.spec)
        chain->spec = *chain->config.spec;
    else
        TRY(spec_parse(&chain->spec, chain->config.text, error));
    const NumericLocale locale = numeric_locale_enter();
    const int status = route_check_spec(&chain->spec, chain->config.extra_classes, error);
    numeric_locale_leave(locale);
    TRY(status);
    return placing_begin(&chain->placing, error);
}

int chain_open(FlnChain **opened, const ChainConfig *config, FlnError *error)
{
    FlnChain *chain = *opened = av_mallocz(sizeof *chain);
    if (!chain)
        return fail_memory(error);
    chain->config = *config;
    chain->own_starter = starter_for(config->settings.gpu);
    if (!config->starter)
        chain->config.starter = &chain->own_starter;
    const Context context = {config->settings,
                             &chain->config.log,
                             &chain->timings,
                             .metrics = &chain->metrics,
                             .dry_run = config->dry_run,
                             .encoder_frames = &chain->encoder_frames};
    chain->placing = (Placing){&chain->spec, context, chain->config.starter, config->switches,
                               config->switch_count};
    const int status = parse(chain, error);
    chain->config.text = NULL;
    if (status < 0)
        fln_chain_close(opened);
    return status;
}

static int read_ratio(const AVDictionaryEntry *option, AVRational *ratio, FlnError *error)
{
    return parse_ratio(option->key, option->value, "1/25 or 30000/1001", INT_MAX, ratio, error);
}

int chain_configure(ChainConfig *config, const AVDictionary *options, FlnError *error)
{
    config->settings = settings_default();
    config->frame_rate = (AVRational){25, 1};
    int64_t duration = 0;
    for (const AVDictionaryEntry *option = NULL; (option = next_entry(options, option));) {
        int status;
        if (!strcmp(option->key, "time_base"))
            status = read_ratio(option, &config->time_base, error);
        else if (!strcmp(option->key, "frame_rate"))
            status = read_ratio(option, &config->frame_rate, error);
        else if (!strcmp(option->key, "duration"))
            status = parse_time(option->key, option->value, &duration, error);
        else
            status = settings_set(&config->settings, option->key, option->value, error);
        TRY(status == AVERROR_OPTION_NOT_FOUND ? FLN_ERROR_USAGE : status);
    }
    if (!config->time_base.num)
        config->time_base = av_inv_q(config->frame_rate);
    config->workload.frames = (double)duration / AV_TIME_BASE * av_q2d(config->frame_rate);
    config->workload.input_is_pageable = true;
    return 0;
}

int fln_chain_open(FlnChain **chain, const char *text, const AVDictionary *options,
                   const FlnCallbacks *callbacks, FlnError *error)
{
    *chain = NULL;
    ChainConfig config = {text ? text : ""};
    if (callbacks)
        config.log.callbacks = *callbacks;
    TRY(chain_configure(&config, options, error));
    return chain_open(chain, &config, error);
}

static VideoFormat format_of(const FlnChain *chain, const AVFrame *frame)
{
    return format_of_frame(frame, chain->config.time_base, chain->config.frame_rate);
}

static void tear_down(FlnChain *chain)
{
    placing_close_route(&chain->placing);
    route_close(&chain->route);
    chain->is_draining = false;
}

int chain_resolve(const FlnChain *chain, const VideoFormat *in, bool from_gpu, Route **route,
                  FlnError *error)
{
    const ChainConfig *config = &chain->config;
    const RouteRequest request = {
        .spec = &chain->spec,
        .before = config->before,
        .after = config->after,
        .extra_classes = config->extra_classes,
        .in = *in,
        .from_gpu = from_gpu || config->from_chain,
        .from_chain = config->from_chain,
        .to_chain = config->to_chain,
        .defaults = config->defaults,
        .sws_flags = config->sws_flags,
        .isa = config->settings.isa,
        .fixed = chain->has_output ? &chain->output : NULL,
        .fixed_on_gpu = chain->output_on_gpu,
        .footage = config->footage,
        .choose = config->choose,
        .opaque = config->opaque,
        .log = &config->log,
    };
    return route_open(route, &request, error);
}

bool chain_expect(FlnChain *chain, const VideoFormat *in)
{
    const ChainConfig *config = &chain->config;
    Route *route = NULL;
    FlnError ignored;
    const bool expects =
        route_open(&route, &(RouteRequest){&chain->spec, .in = *in, .isa = config->settings.isa},
                   &ignored) >= 0 &&
        placing_expect(&chain->placing, route, &config->workload);
    route_close(&route);
    return expects;
}

static int build_for(FlnChain *chain, const AVFrame *frame, FlnError *error)
{
    const VideoFormat format = format_of(chain, frame);
    tear_down(chain);
    TRY(chain_resolve(chain, &format, frame->format == AV_PIX_FMT_CUDA, &chain->route, error));
    if (chain->config.check_route)
        TRY(chain->config.check_route(chain->route, error));
    if (!chain->has_output) {
        chain->has_output = true;
        chain->output = chain->route->out;
        chain->output_on_gpu = chain->route->to_gpu;
    }
    chain->placing.context.first_wanted = chain->config.first_wanted;
    return placing_open_route(&chain->placing, chain->route, &chain->config.workload, error);
}

static int remember(FlnChain *chain, int status, const FlnError *error)
{
    if (status < 0 && status != AVERROR(EAGAIN) && status != AVERROR_EOF) {
        chain->failure = status;
        chain->failure_text = *error;
    }
    return status;
}

static int repeat_failure(const FlnChain *chain, FlnError *error)
{
    if (chain->failure)
        *error = chain->failure_text;
    return chain->failure;
}

static int check_frame(const FlnChain *chain, const AVFrame *frame, FlnError *error)
{
    if (chain->input_ended)
        return fail(error, AVERROR_EOF, "a frame was sent after the end of the stream.");
    if (!frame->buf[0] || !av_pix_fmt_desc_get(frame->format))
        return fail_usage(error, "the frame has no picture, or is not reference-counted.");
    if (av_pix_fmt_desc_get(format_of(chain, frame).pix_fmt)->flags & AV_PIX_FMT_FLAG_HWACCEL)
        return fail_usage(error, "hardware frames must be CUDA frames in NV12, P010 or YUV444P.");
    return 0;
}

static bool fits_route(const FlnChain *chain, const AVFrame *frame)
{
    const VideoFormat format = format_of(chain, frame);
    const Route *route = chain->route;
    for (int i = 0; i < route->count && !format_same_colours(&route->in, &format); i++)
        if (route->steps[i].stage && route->steps[i].stage->follows_colours)
            return false;
    return format_same_pictures(&format, &route->in) &&
           route_imports(route) == (frame->format == AV_PIX_FMT_CUDA);
}

int fln_chain_send(FlnChain *chain, AVFrame *frame, FlnError *error)
{
    TRY(repeat_failure(chain, error));
    if (!frame) {
        chain->input_ended = true;
        return 0;
    }
    TRY(check_frame(chain, frame, error));
    if (chain->finished) {
        av_frame_unref(frame);
        return 0;
    }
    if (!chain->placing.engine)
        TRY(remember(chain, build_for(chain, frame, error), error));
    if (!chain_has_room(chain))
        return AVERROR(EAGAIN);

    AVFrame *own = av_frame_clone(frame);
    if (!own)
        return fail_memory(error);
    if (fits_route(chain, own))
        TRY(remember(chain, placing_put(&chain->placing, own, error), error));
    else
        chain->waiting = own;
    av_frame_unref(frame);
    return 0;
}

static int next_frame(FlnChain *chain, AVFrame **frame, FlnError *error)
{
    while (chain->placing.engine && !chain->finished) {
        const int status = placing_take(&chain->placing, frame, error);
        if (status == AVERROR(EAGAIN) && (chain->waiting || chain->input_ended)) {
            chain->is_draining = true;
            TRY(placing_put(&chain->placing, NULL, error));
        } else if (status == AVERROR_EOF && chain->waiting && chain->is_draining) {
            TRY(build_for(chain, chain->waiting, error));
            AVFrame *first = chain->waiting;
            chain->waiting = NULL;
            TRY(placing_put(&chain->placing, first, error));
        } else {
            chain->finished = status == AVERROR_EOF;
            if (chain->finished)
                metrics_announce(&chain->metrics, &chain->config.log);
            return status;
        }
    }
    return chain->finished || chain->input_ended ? AVERROR_EOF : AVERROR(EAGAIN);
}

int fln_chain_receive(FlnChain *chain, AVFrame *frame, FlnError *error)
{
    TRY(repeat_failure(chain, error));
    AVFrame *next = NULL;
    TRY(remember(chain, next_frame(chain, &next, error), error));
    av_frame_unref(frame);
    av_frame_move_ref(frame, next);
    av_frame_free(&next);
    const AVRational own = chain->route->out.time_base, first = chain->output.time_base;
    frame->time_base = first;
    if (av_cmp_q(own, first) && frame->pts != AV_NOPTS_VALUE) {
        frame->pts = av_rescale_q(frame->pts, own, first);
        FRAME_DURATION(frame) = av_rescale_q(FRAME_DURATION(frame), own, first);
    }
    return 0;
}

int fln_chain_switch(FlnChain *chain, const char *place, FlnError *error)
{
    TRY(repeat_failure(chain, error));
    return placing_switch(&chain->placing, place ? place : "", error);
}

static int check_started(const FlnChain *chain, FlnError *error)
{
    return chain->placing.engine ? 0 : fail_usage(error, "the chain has not seen a frame yet.");
}

int fln_chain_plan(FlnChain *chain, char **json, FlnError *error)
{
    TRY(check_started(chain, error));
    return json_to_text(json_with(chain_plan(chain), "switches", json_incref(chain->placing.made)),
                        json, error);
}

int fln_chain_timings(FlnChain *chain, char **json, FlnError *error)
{
    TRY(check_started(chain, error));
    return json_to_text(json_merged(json_document(), timings_json(&chain->timings, 1)), json,
                        error);
}

void fln_chain_close(FlnChain **closing)
{
    FlnChain *chain = *closing;
    if (!chain)
        return;
    placing_close(&chain->placing);
    route_close(&chain->route);
    av_buffer_unref(&chain->encoder_frames);
    av_frame_free(&chain->waiting);
    if (!chain->config.spec)
        spec_free(&chain->spec);
    starter_close(&chain->own_starter);
    /* A job that has all the frames it wants never reaches the end of the stream. */
    if (!chain->failure)
        metrics_announce(&chain->metrics, &chain->config.log);
    metrics_close(&chain->metrics);
    av_freep(closing);
}

ChainConfig *chain_config(FlnChain *chain)
{
    return &chain->config;
}

const ChainSpec *chain_spec(const FlnChain *chain)
{
    return &chain->spec;
}

bool chain_demands_gpu(const FlnChain *chain)
{
    return chain->placing.demands_gpu;
}

bool chain_has_room(const FlnChain *chain)
{
    return !chain->waiting && placing_has_room(&chain->placing);
}

Timings *chain_timings(FlnChain *chain)
{
    return &chain->timings;
}

Metrics *chain_metrics(FlnChain *chain)
{
    return &chain->metrics;
}

const Route *chain_route(const FlnChain *chain)
{
    return chain->route;
}

AVRational chain_frame_rate(const FlnChain *chain, const AVFrame *first)
{
    static const AVRational factors[] = {{4, 5}, {5, 4}, {2, 1}, {1, 2}, {2, 5}, {5, 2}};
    const AVRational nominal = chain->output.frame_rate;
    for (int i = 0; chain->route->rate_is_guessed && i < COUNT_OF(factors); i++) {
        const AVRational rate = av_mul_q(nominal, factors[i]);
        const int64_t length = ticks_per_frame(rate, first->time_base);
        if (FFABS(FRAME_DURATION(first) - length) <= length / 16)
            return rate;
    }
    return nominal;
}

json_t *chain_plan(const FlnChain *chain)
{
    return chain->placing.engine ? placing_explain(&chain->placing) : json_null();
}

json_t *chain_switches(const FlnChain *chain)
{
    return chain->placing.made;
}

Allocator chain_input_allocator(const FlnChain *chain)
{
    /* Any plane of the input may reach the GPU as it is, past CPU stages that leave it alone. */
    const bool is_pinned = chain->placing.has_used_gpu && !chain->route->from_gpu &&
                           settings_use(&chain->config.settings, OPT_PINNED);
    return is_pinned ? gpu_pinned_allocator(chain->placing.context.gpu) : (Allocator){0};
}
