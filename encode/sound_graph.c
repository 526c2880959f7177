#include "encode/sound_graph.h"

#include <stdio.h>
#include <string.h>

#include "base/compat.h"
#include "base/lavfi.h"

enum { LAYOUT_TEXT = 64 };

SoundFormat sound_format(int sample_fmt, int rate, const AVChannelLayout *layout)
{
    SoundFormat format = {sample_fmt, rate};
    if (layout->order == AV_CHANNEL_ORDER_NATIVE)
        format.layout = *layout;
    else
        av_channel_layout_default(&format.layout, layout->nb_channels);
    return format;
}

bool sound_formats_match(const SoundFormat *a, const SoundFormat *b)
{
    return a->sample_fmt == b->sample_fmt && a->rate == b->rate &&
           !av_channel_layout_compare(&a->layout, &b->layout);
}

AVFrame *sound_describe(const SoundFormat *format)
{
    /* It gets a sample's memory, since a frame with none cannot be cloned. */
    AVFrame *frame = av_frame_alloc();
    if (frame && sound_allocate(frame, format, 1, 0) < 0)
        av_frame_free(&frame);
    if (frame)
        frame->nb_samples = 0;
    return frame;
}

int sound_allocate(AVFrame *frame, const SoundFormat *format, int samples, int64_t pts)
{
    av_frame_unref(frame);
    frame->format = format->sample_fmt;
    frame->sample_rate = format->rate;
    frame->ch_layout = format->layout;
    frame->time_base = (AVRational){1, format->rate};
    frame->nb_samples = samples;
    frame->pts = pts;
    return av_frame_get_buffer(frame, 0);
}

int sound_check_spec(const ChainSpec *spec, FlnError *error)
{
    for (const FilterSpec *filter = spec->filters; filter < spec->filters + spec->count; filter++) {
        TRY(lavfi_check(AVMEDIA_TYPE_AUDIO, filter, (Nearest){.word = filter->name}, error));
        if (filter->pin == DEVICE_GPU)
            return fail_usage(error, "%s@gpu: audio filters run on the CPU. Remove \"@gpu\".",
                              filter->name);
    }
    return 0;
}

static void describe_layout(const SoundFormat *format, char text[LAYOUT_TEXT])
{
    if (format->layout.order == AV_CHANNEL_ORDER_NATIVE)
        (void)snprintf(text, LAYOUT_TEXT, "0x%" PRIx64, format->layout.u.mask);
    else
        (void)snprintf(text, LAYOUT_TEXT, "%dC", format->layout.nb_channels);
}

int sound_add_source(AVFilterGraph *graph, const SoundFormat *format, AVFilterContext **source,
                     FlnError *error)
{
    char layout[LAYOUT_TEXT], text[256];
    describe_layout(format, layout);
    (void)snprintf(text, sizeof text,
                   "time_base=1/%d:sample_rate=%d:sample_fmt=%s:channel_layout=%s", format->rate,
                   format->rate, av_get_sample_fmt_name(format->sample_fmt), layout);
    return check(error,
                 avfilter_graph_create_filter(source, avfilter_get_by_name("abuffer"), "in", text,
                                              NULL, graph),
                 "describe the sound to libavfilter");
}

int sound_read_sink(const AVFilterContext *sink, SoundFormat *format, FlnError *error)
{
    AVChannelLayout layout = {0};
    TRY(check(error, av_buffersink_get_ch_layout(sink, &layout), "read the channel layout"));
    *format =
        sound_format(av_buffersink_get_format(sink), av_buffersink_get_sample_rate(sink), &layout);
    av_channel_layout_uninit(&layout);
    return 0;
}

static int append(AVFilterContext **last, const char *name, const char *arguments, FlnError *error)
{
    return lavfi_append(last, AVMEDIA_TYPE_AUDIO, name, arguments, error);
}

/* afftdn works in steps of 1/80 s, and its output is two steps late, so that as much is lost at the
 * end. Feed it that much silence more, and drop that much from the front. */
static int append_afftdn(AVFilterContext **last, const char *arguments, int rate, FlnError *error)
{
    const int delay = 2 * (rate / 80);
    char text[64];
    (void)snprintf(text, sizeof text, "pad_len=%d", delay);
    TRY(append(last, "apad", text, error));
    TRY(append(last, "afftdn", arguments, error));
    (void)snprintf(text, sizeof text, "start_sample=%d", delay);
    TRY(append(last, "atrim", text, error));
    (void)snprintf(text, sizeof text, "PTS-round(%d/SR/TB)", delay);
    return append(last, "asetpts", text, error);
}

/* `rates` has the sample rate before each afftdn among the first `count` filters. */
static int build(SoundGraph *graph, const ChainSpec *spec, int count, const int *rates,
                 const SoundFormat *out, DryRun dry_run, FlnError *error)
{
    char layout[LAYOUT_TEXT], text[256];
    if (!(graph->graph = lavfi_graph_alloc(dry_run)))
        return fail_memory(error);
    graph->graph->nb_threads = 1;
    TRY(sound_add_source(graph->graph, &graph->in, &graph->source, error));
    AVFilterContext *last = graph->source;
    for (int i = 0; i < count; i++) {
        const FilterSpec *filter = &spec->filters[i];
        TRY(rates[i] ? append_afftdn(&last, filter->arguments, rates[i], error)
                     : append(&last, filter->name, filter->arguments, error));
    }
    if (out) {
        describe_layout(out, layout);
        /* A conversion of its own, or the output's format would reach back into the filters. */
        (void)snprintf(text, sizeof text, "sample_fmts=%s:sample_rates=%d:channel_layouts=%s",
                       av_get_sample_fmt_name(out->sample_fmt), out->rate, layout);
        TRY(append(&last, "aresample", "", error));
        TRY(append(&last, "aformat", text, error));
    }
    TRY(lavfi_finish(last, &graph->sink, error));
    return sound_read_sink(graph->sink, &graph->out, error);
}

int sound_graph_open(SoundGraph *graph, const ChainSpec *spec, const SoundFormat *in,
                     const SoundFormat *out, DryRun dry_run, FlnError *error)
{
    int rates[MAX_STAGES] = {0};
    *graph = (SoundGraph){.in = *in, .keeps_delay = graph->keeps_delay};
    for (int i = 0; i < spec->count; i++) {
        if (graph->keeps_delay || strcmp(spec->filters[i].name, "afftdn") != 0)
            continue;
        TRY(build(graph, spec, i, rates, NULL, DRY_RUN_SILENT, error));
        rates[i] = graph->out.rate;
        sound_graph_close(graph);
    }
    return build(graph, spec, spec->count, rates, out, dry_run, error);
}

void sound_graph_close(SoundGraph *graph)
{
    avfilter_graph_free(&graph->graph);
}
