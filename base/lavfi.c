#include "base/lavfi.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/compat.h"

static bool class_has_option(const AVClass *class, Nearest *nearest)
{
    for (const AVOption *option = NULL; class && (option = av_opt_next(&class, option));) {
        if (option->type == AV_OPT_TYPE_CONST)
            continue;
        if (!strcmp(option->name, nearest->word))
            return true;
        nearest_offer(nearest, option->name);
    }
    return false;
}

bool lavfi_has_option(const char *name, Nearest *nearest)
{
    const AVFilter *filter = avfilter_get_by_name(name);
    if (!filter)
        return false;
    const AVClass *class = filter->priv_class;
    return class_has_option(class, nearest) || class_has_option(avfilter_get_class(), nearest) ||
           (class && av_opt_find(&class, nearest->word, NULL, 0,
                                 AV_OPT_SEARCH_CHILDREN | AV_OPT_SEARCH_FAKE_OBJ));
}

static bool takes(const AVFilter *filter, enum AVMediaType type)
{
    return avfilter_filter_pad_count(filter, 0) && avfilter_pad_get_type(filter->inputs, 0) == type;
}

static int fail_not_linear(const char *name, enum AVMediaType type, FlnError *error)
{
    return fail_usage(error, "%s: this chain needs filters with one %s input and one %s output.",
                      name, av_get_media_type_string(type), av_get_media_type_string(type));
}

static int check_options(const FilterSpec *filter, FlnError *error)
{
    Argument argument = {.rest = filter->arguments};
    int status;
    while ((status = argument_next(&argument, error)) > 0) {
        Nearest option = {.word = argument.key};
        if (argument.key && !lavfi_has_option(filter->name, &option)) {
            status = fail_usage(error, "%s: there is no option \"%s\".", filter->name, option.word);
            nearest_suggest(&option, error);
            break;
        }
    }
    argument_free(&argument);
    return status;
}

/* Of AVMEDIA_TYPE_UNKNOWN, any will do. */
static int fail_unknown(enum AVMediaType type, Nearest *nearest, FlnError *error)
{
    const char *kind = av_get_media_type_string(type);
    void *state = NULL;
    for (const AVFilter *filter; (filter = av_filter_iterate(&state));)
        if (!kind || takes(filter, type))
            nearest_offer(nearest, filter->name);
    error_set(error, "there is no %s%sfilter \"%s\".", kind ? kind : "", kind ? " " : "",
              nearest->word);
    nearest_suggest(nearest, error);
    return FLN_ERROR_USAGE;
}

int lavfi_check(enum AVMediaType type, const FilterSpec *filter, Nearest nearest, FlnError *error)
{
    const AVFilter *found = avfilter_get_by_name(filter->name);
    if (!found)
        return fail_unknown(type, &nearest, error);
    if (!takes(found, type) && !(found->flags & AVFILTER_FLAG_DYNAMIC_INPUTS))
        return fail_not_linear(filter->name, type, error);
    return check_options(filter, error);
}

AVFilterGraph *lavfi_graph_alloc(DryRun dry_run)
{
    static const DryRun values[] = {DRY_RUN_OFF, DRY_RUN_ON, DRY_RUN_SILENT};
    AVFilterGraph *graph = avfilter_graph_alloc();
    if (graph)
        graph->opaque = (void *)&values[dry_run];
    return graph;
}

bool lavfi_is_silent(const void *object)
{
    const AVFilterContext *filter = object;
    return *(const AVClass *const *)object == avfilter_get_class() && filter->name &&
           strstr(filter->name, SILENT_SUFFIX);
}

static DryRun dry_run_of(const AVFilterGraph *graph)
{
    return graph->opaque ? *(const DryRun *)graph->opaque : DRY_RUN_OFF;
}

int lavfi_add_source(AVFilterGraph *graph, const VideoFormat *in, AVFilterContext **source,
                     FlnError *error)
{
    *source = avfilter_graph_alloc_filter(graph, avfilter_get_by_name("buffer"), "in");
    AVBufferSrcParameters *parameters = *source ? av_buffersrc_parameters_alloc() : NULL;
    if (!parameters)
        return fail_memory(error);
    parameters->format = in->pix_fmt;
    parameters->width = in->width;
    parameters->height = in->height;
    parameters->sample_aspect_ratio = in->aspect;
    parameters->time_base = in->time_base;
    parameters->frame_rate = in->frame_rate;
    buffersrc_describe_colour(parameters, in->matrix, in->range);
    const int status = av_buffersrc_parameters_set(*source, parameters);
    av_free(parameters);
    return check(error, status < 0 ? status : avfilter_init_str(*source, NULL),
                 "describe the frames to libavfilter");
}

static int create(AVFilterGraph *graph, const char *name, const char *arguments,
                  AVFilterContext **added, FlnError *error)
{
    const AVFilter *filter = avfilter_get_by_name(name);
    if (!filter)
        return fail(error, AVERROR_FILTER_NOT_FOUND, "this FFmpeg has no %s filter.", name);
    const DryRun dry_run = dry_run_of(graph);
    char instance[128];
    (void)snprintf(instance, sizeof instance, "%s%s", name,
                   dry_run == DRY_RUN_SILENT ? SILENT_SUFFIX : "");
    char *given = dry_run ? dry_run_arguments(name, arguments) : av_strdup(arguments);
    if (!given)
        return fail_memory(error);
    const int status =
        avfilter_graph_create_filter(added, filter, instance, *given ? given : NULL, NULL, graph);
    av_free(given);
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    if (status < 0)
        return fail(error, status == AVERROR(ENOENT) ? status : FLN_ERROR_USAGE,
                    "%s cannot take \"%s\": %s. \"ffmpeg -h filter=%s\" lists its options.", name,
                    arguments, av_err2str(status), name);
    return 0;
}

int lavfi_append(AVFilterContext **last, enum AVMediaType type, const char *name,
                 const char *arguments, FlnError *error)
{
    AVFilterContext *added;
    TRY(create((*last)->graph, name, arguments, &added, error));
    if (added->nb_inputs != 1 || added->nb_outputs != 1 ||
        avfilter_pad_get_type(added->input_pads, 0) != type ||
        avfilter_pad_get_type(added->output_pads, 0) != type)
        return fail_not_linear(name, type, error);
    TRY(check(error, avfilter_link(*last, 0, added, 0), "link filters"));
    *last = added;
    return 0;
}

int lavfi_add_sink(AVFilterContext *filter, int pad, AVFilterContext **sink, FlnError *error)
{
    const char *name = avfilter_pad_get_type(filter->output_pads, pad) == AVMEDIA_TYPE_VIDEO
                           ? "buffersink"
                           : "abuffersink";
    TRY(check(error,
              avfilter_graph_create_filter(sink, avfilter_get_by_name(name), "out", NULL, NULL,
                                           filter->graph),
              "create a filter"));
    return check(error, avfilter_link(filter, (unsigned)pad, *sink, 0), "link filters");
}

int lavfi_finish(AVFilterContext *last, AVFilterContext **sink, FlnError *error)
{
    TRY(lavfi_add_sink(last, 0, sink, error));
    return check(error, avfilter_graph_config(last->graph, NULL), "set the filter up");
}

/* ---- Filters with any pads ---- */

static int list_pads(const AVFilterPad *pads, unsigned count, enum AVMediaType *types, int *listed,
                     FlnError *error)
{
    if (count > (unsigned)(MAX_PADS - *listed))
        return fail_usage(error, "a filter can have at most %d inputs and outputs.", MAX_PADS);
    for (int i = 0; i < (int)count; i++)
        types[(*listed)++] = avfilter_pad_get_type(pads, i);
    return 0;
}

static int find_dynamic_pads(AVFilterGraph *graph, const FilterSpec *filter, LavfiPads *pads,
                             FlnError *error)
{
    AVFilterContext *made;
    TRY(create(graph, filter->name, filter->arguments, &made, error));
    TRY(list_pads(made->input_pads, made->nb_inputs, pads->inputs, &pads->input_count, error));
    return list_pads(made->output_pads, made->nb_outputs, pads->outputs, &pads->output_count,
                     error);
}

int lavfi_find_pads(const FilterSpec *filter, Nearest nearest, LavfiPads *pads, FlnError *error)
{
    const AVFilter *found = avfilter_get_by_name(filter->name);
    if (!found)
        return fail_unknown(AVMEDIA_TYPE_UNKNOWN, &nearest, error);
    TRY(check_options(filter, error));
    pads->input_count = pads->output_count = 0;
    if (!(found->flags & (AVFILTER_FLAG_DYNAMIC_INPUTS | AVFILTER_FLAG_DYNAMIC_OUTPUTS))) {
        TRY(list_pads(found->inputs, avfilter_filter_pad_count(found, 0), pads->inputs,
                      &pads->input_count, error));
        return list_pads(found->outputs, avfilter_filter_pad_count(found, 1), pads->outputs,
                         &pads->output_count, error);
    }
    AVFilterGraph *graph = lavfi_graph_alloc(DRY_RUN_SILENT);
    const int status = graph ? find_dynamic_pads(graph, filter, pads, error) : fail_memory(error);
    avfilter_graph_free(&graph);
    return status;
}

int lavfi_parse(AVFilterGraph *graph, const char *text, AVFilterInOut **inputs,
                AVFilterInOut **outputs, FlnError *error)
{
    const int status = avfilter_graph_parse2(graph, text, inputs, outputs);
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    return status < 0 ? fail(error, status == AVERROR(ENOENT) ? status : FLN_ERROR_USAGE,
                             "libavfilter cannot take \"%.400s\": %s.", text, av_err2str(status))
                      : 0;
}

int lavfi_find_graph_pads(const char *text, LavfiPads *pads, FlnError *error)
{
    AVFilterGraph *graph = lavfi_graph_alloc(DRY_RUN_SILENT);
    AVFilterInOut *inputs = NULL, *outputs = NULL;
    const int status =
        graph ? lavfi_parse(graph, text, &inputs, &outputs, error) : fail_memory(error);
    pads->input_count = pads->output_count = 0;
    for (const AVFilterInOut *pad = inputs; pad && pads->input_count < MAX_PADS; pad = pad->next)
        pads->inputs[pads->input_count++] =
            avfilter_pad_get_type(pad->filter_ctx->input_pads, pad->pad_idx);
    for (const AVFilterInOut *pad = outputs; pad && pads->output_count < MAX_PADS; pad = pad->next)
        pads->outputs[pads->output_count++] =
            avfilter_pad_get_type(pad->filter_ctx->output_pads, pad->pad_idx);
    avfilter_inout_free(&inputs);
    avfilter_inout_free(&outputs);
    avfilter_graph_free(&graph);
    return status;
}

bool lavfi_movie_is_local(const char *arguments)
{
    Argument argument = {.rest = arguments};
    FlnError ignored;
    bool is_local = true;
    int status;
    for (bool is_first = true; (status = argument_next(&argument, &ignored)) > 0;
         is_first = false) {
        const char *protocol = avio_find_protocol_name(argument.value);
        if (argument.key ? !strcmp(argument.key, "filename") : is_first)
            is_local &= protocol && !strcmp(protocol, "file");
    }
    return is_local && !status;
}
