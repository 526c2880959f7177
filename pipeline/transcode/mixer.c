#include "pipeline/transcode/mixer.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/compat.h"
#include "base/ticks.h"

/* A buffer source or sink. */
typedef struct End {
    AVFilterContext *filter;
    int64_t time; /* microseconds, of its latest frame */
    int64_t end;  /* of a source's latest frame, in ticks */
    bool has_ended, has_frames;
} End;

typedef struct MixerGraph {
    AVFilterGraph *graph;
    End *sources, *sinks;
} MixerGraph;

typedef struct Mixer {
    Node node;
    char *text, *sws_options;
    MixerGraph running;
    WireFormat *formats; /* of the inputs, and then of the outputs */
    AVFrame **first;     /* of each input, until the graph is built */
} Mixer;

static void close_graph(MixerGraph *graph)
{
    avfilter_graph_free(&graph->graph);
    av_freep(&graph->sources);
    av_freep(&graph->sinks);
}

static int link_ends(const Mixer *mixer, MixerGraph *graph, const WireFormat *formats,
                     const AVFilterInOut *input, const AVFilterInOut *output, FlnError *error)
{
    const Node *node = &mixer->node;
    for (int i = 0; i < node->port_count && input; i++, input = input->next) {
        AVFilterContext **source = &graph->sources[i].filter;
        TRY(node->ports[i].wire->type == AVMEDIA_TYPE_VIDEO
                ? lavfi_add_source(graph->graph, &formats[i].video, source, error)
                : sound_add_source(graph->graph, &formats[i].sound, source, error));
        TRY(check(error, avfilter_link(*source, 0, input->filter_ctx, (unsigned)input->pad_idx),
                  "link filters"));
    }
    for (int i = 0; i < node->wire_count && output; i++, output = output->next)
        TRY(lavfi_add_sink(output->filter_ctx, output->pad_idx, &graph->sinks[i].filter, error));
    return 0;
}

/* Where inputs differ in rate, the filter says none. The highest loses no frame. */
static AVRational highest_rate(const Node *node, const WireFormat *inputs)
{
    AVRational rate = {0, 1};
    for (int i = 0; i < node->port_count; i++)
        if (inputs[i].video.frame_rate.num && av_cmp_q(inputs[i].video.frame_rate, rate) > 0)
            rate = inputs[i].video.frame_rate;
    return rate.num ? rate : (AVRational){25, 1};
}

static int describe_outputs(const Node *node, const MixerGraph *graph, const WireFormat *inputs,
                            WireFormat *outputs, FlnError *error)
{
    for (int i = 0; i < node->wire_count; i++) {
        const AVFilterContext *sink = graph->sinks[i].filter;
        if (node->wires[i].type == AVMEDIA_TYPE_AUDIO) {
            TRY(sound_read_sink(sink, &outputs[i].sound, error));
            continue;
        }
        const AVFrame like = {.width = av_buffersink_get_w(sink),
                              .height = av_buffersink_get_h(sink),
                              .format = av_buffersink_get_format(sink),
                              .sample_aspect_ratio = av_buffersink_get_sample_aspect_ratio(sink)};
        const AVRational rate = av_buffersink_get_frame_rate(sink);
        outputs[i].video =
            format_of_frame(&like, av_buffersink_get_time_base(sink),
                            rate.num > 0 && rate.den > 0 ? rate : highest_rate(node, inputs));
    }
    return 0;
}

/* Close the graph even after a failure. */
static int build(const Mixer *mixer, MixerGraph *graph, DryRun dry_run, const WireFormat *inputs,
                 WireFormat *outputs, FlnError *error)
{
    const Node *node = &mixer->node;
    if (!(graph->graph = lavfi_graph_alloc(dry_run)) ||
        !(graph->graph->scale_sws_opts = av_strdup(mixer->sws_options)) ||
        !(graph->sources = av_calloc((size_t)node->port_count + 1, sizeof *graph->sources)) ||
        !(graph->sinks = av_calloc((size_t)node->wire_count + 1, sizeof *graph->sinks)))
        return fail_memory(error);
    graph->graph->nb_threads = node->set->job->settings.threads;
    AVFilterInOut *input = NULL, *output = NULL;
    int status = lavfi_parse(graph->graph, mixer->text, &input, &output, error);
    if (status >= 0)
        status = link_ends(mixer, graph, inputs, input, output, error);
    avfilter_inout_free(&input);
    avfilter_inout_free(&output);
    TRY(status);
    if ((status = avfilter_graph_config(graph->graph, NULL)) < 0)
        return fail(error, status, "cannot set %.200s up for its inputs: %s.", mixer->text,
                    av_err2str(status));
    return describe_outputs(node, graph, inputs, outputs, error);
}

int mixer_foresee(Node *node, FlnError *error)
{
    const Mixer *mixer = (Mixer *)node;
    WireFormat *outputs = mixer->formats + node->port_count;
    MixerGraph graph = {0};
    for (int i = 0; i < node->port_count; i++)
        mixer->formats[i] = node->ports[i].wire->foreseen;
    const int status = build(mixer, &graph, DRY_RUN_SILENT, mixer->formats, outputs, error);
    for (int i = 0; i < node->wire_count; i++)
        node->wires[i].foreseen = outputs[i];
    close_graph(&graph);
    return status;
}

/* ---- Running ---- */

static int take_first_frames(Mixer *mixer, FlnError *error)
{
    for (int i = 0; i < mixer->node.port_count; i++) {
        Port *port = &mixer->node.ports[i];
        const AVFrame *frame = mixer->first[i] = queue_get(&port->queue);
        if (!frame)
            return fail(error, mixer->node.set->stop ? AVERROR_EXIT : AVERROR_INVALIDDATA,
                        "input %d of %.200s has no frame.", i + 1, mixer->text);
        if (port->wire->type == AVMEDIA_TYPE_VIDEO)
            mixer->formats[i].video =
                format_of_frame(frame, frame->time_base, port->wire->frame_rate);
        else
            mixer->formats[i].sound =
                sound_format(frame->format, frame->sample_rate, &frame->ch_layout);
    }
    return 0;
}

/* A video output continues the first video input, as far as anything does. */
static int describe_wires(Mixer *mixer, FlnError *error)
{
    Node *node = &mixer->node;
    int main = 0;
    while (main < node->port_count && node->ports[main].wire->type != AVMEDIA_TYPE_VIDEO)
        main++;
    for (int i = 0; i < node->wire_count; i++) {
        const VideoFormat *out = &mixer->formats[node->port_count + i].video,
                          *in = &mixer->formats[main].video;
        node->wires[i].frame_rate = out->frame_rate;
        node->wires[i].source = main < node->port_count ? node->ports[main].wire->source : *out;
        if (main < node->port_count && pix_fmt_is_native(in->pix_fmt) &&
            pix_fmt_is_native(out->pix_fmt) && node->wire_count == 1 &&
            (out->depth < in->depth || out->shift_y > in->shift_y))
            TRY(log_loss(&node->set->log, error, "%.*s converts %s to %s, which loses detail.",
                         (int)strcspn(mixer->text, "=,"), mixer->text,
                         av_get_pix_fmt_name(in->pix_fmt), av_get_pix_fmt_name(out->pix_fmt)));
    }
    return 0;
}

static int check_filtered(const Mixer *mixer, int status, FlnError *error)
{
    return status < 0 ? fail(error, status, "%.200s failed: %s.", mixer->text, av_err2str(status))
                      : 0;
}

/* Owns the frame; NULL is the input's end. */
static int push(Mixer *mixer, int index, AVFrame *frame, FlnError *error)
{
    End *source = &mixer->running.sources[index];
    const Wire *wire = mixer->node.ports[index].wire;
    int status = 0;
    source->has_ended = !frame;
    if (frame) {
        const int64_t length = wire->type == AVMEDIA_TYPE_AUDIO ? frame->nb_samples
                               : FRAME_DURATION(frame) > 0
                                   ? FRAME_DURATION(frame)
                                   : ticks_per_frame(wire->frame_rate, frame->time_base);
        if (frame->pts == AV_NOPTS_VALUE)
            frame->pts = source->end;
        source->end = av_sat_add64(frame->pts, length);
        source->time = to_microseconds(frame->pts, frame->time_base);
        frame_leave_alpha_unsaid(frame);
        if (length)
            status = av_buffersrc_add_frame_flags(source->filter, frame, AV_BUFFERSRC_FLAG_PUSH);
    } else {
        status = av_buffersrc_close(source->filter, source->end, AV_BUFFERSRC_FLAG_PUSH);
    }
    av_frame_free(&frame);
    /* A filter may have all that it wants of one input. */
    if (status == AVERROR_EOF) {
        source->has_ended = true;
        queue_shut(&mixer->node.ports[index].queue);
        return 0;
    }
    return check_filtered(mixer, status, error);
}

/* Gives the graph a frame of the input that it has asked for most, or else is furthest behind. */
static int feed(Mixer *mixer, FlnError *error)
{
    const End *sources = mixer->running.sources;
    int best = -1;
    unsigned most = 0;
    for (int i = 0; i < mixer->node.port_count; i++) {
        const unsigned asked = av_buffersrc_get_nb_failed_requests(sources[i].filter);
        if (sources[i].has_ended ||
            (best >= 0 &&
             (asked < most || (asked == most && sources[i].time >= sources[best].time))))
            continue;
        best = i;
        most = asked;
    }
    return best < 0 ? 0 : push(mixer, best, queue_get(&mixer->node.ports[best].queue), error);
}

/* Sound with no samples still says its format, which a track needs for its header. */
static int end_output(Mixer *mixer, int index, FlnError *error)
{
    End *sink = &mixer->running.sinks[index];
    Wire *wire = &mixer->node.wires[index];
    sink->has_ended = true;
    if (wire->type == AVMEDIA_TYPE_AUDIO && !sink->has_frames) {
        AVFrame *empty = sound_describe(&mixer->formats[mixer->node.port_count + index].sound);
        TRY(empty ? wire_put(wire, empty, error) : fail_memory(error));
    }
    wire_end(wire);
    return 0;
}

/* Returns whether there was a frame, or the end. */
static int pass_on(Mixer *mixer, int index, int flags, FlnError *error)
{
    End *sink = &mixer->running.sinks[index];
    Wire *wire = &mixer->node.wires[index];
    AVFrame *frame = av_frame_alloc();
    int status =
        frame ? av_buffersink_get_frame_flags(sink->filter, frame, flags) : AVERROR(ENOMEM);
    if (status < 0) {
        av_frame_free(&frame);
        if (status == AVERROR_EOF && !sink->has_ended)
            TRY(end_output(mixer, index, error));
        return status == AVERROR(EAGAIN) || status == AVERROR_EOF
                   ? 0
                   : check_filtered(mixer, status, error);
    }
    const AVRational base = av_buffersink_get_time_base(sink->filter);
    frame->time_base =
        wire->type == AVMEDIA_TYPE_AUDIO ? (AVRational){1, frame->sample_rate} : base;
    if (frame->pts != AV_NOPTS_VALUE) {
        sink->time = to_microseconds(frame->pts, base);
        frame->pts = av_rescale_q(frame->pts, base, frame->time_base);
    }
    if (!FILTERS_KEEP_DURATIONS_TRUE)
        FRAME_DURATION(frame) = 0;
    sink->has_frames = true;
    TRY(status = wire_put(wire, frame, error));
    sink->has_ended |= !status;
    return 1;
}

/* The open output that is furthest behind, or -1. */
static int next_output(const Mixer *mixer)
{
    const End *sinks = mixer->running.sinks;
    int next = -1;
    for (int i = 0; i < mixer->node.wire_count; i++)
        if (!sinks[i].has_ended && (next < 0 || sinks[i].time < sinks[next].time))
            next = i;
    return next;
}

static int mix(Node *node, FlnError *error)
{
    Mixer *mixer = (Mixer *)node;
    TRY(take_first_frames(mixer, error));
    TRY(build(mixer, &mixer->running, node->set->dry_run, mixer->formats,
              mixer->formats + node->port_count, error));
    TRY(describe_wires(mixer, error));
    for (int i = 0; i < node->port_count; i++) {
        AVFrame *frame = mixer->first[i];
        mixer->first[i] = NULL;
        TRY(push(mixer, i, frame, error));
    }
    for (int next; !node->set->stop && (next = next_output(mixer)) >= 0;) {
        if (!node->port_count && mixer->running.sinks[next].has_frames &&
            nodes_should_finish(node->set))
            break;
        int moved = pass_on(mixer, next, 0, error);
        TRY(moved);
        if (!moved && !mixer->running.sinks[next].has_ended)
            TRY(feed(mixer, error));
        /* What has piled up at the other outputs meanwhile. */
        for (int i = 0; i < node->wire_count; i++)
            for (moved = i != next; moved;)
                TRY(moved = pass_on(mixer, i, AV_BUFFERSINK_FLAG_NO_REQUEST, error));
    }
    return 0;
}

static void close_mixer(Node *node)
{
    Mixer *mixer = (Mixer *)node;
    close_graph(&mixer->running);
    for (int i = 0; mixer->first && i < node->port_count; i++)
        av_frame_free(&mixer->first[i]);
    av_free(mixer->first);
    av_free(mixer->formats);
    av_free(mixer->text);
    av_free(mixer->sws_options);
}

int mixer_add(NodeSet *set, const char *text, const char *sws_flags, int inputs, int outputs,
              Node **node, FlnError *error)
{
    Mixer *mixer = node_add(
        set,
        (Node){ROLE_CHAIN, mix, NULL, close_mixer, .port_count = inputs, .wire_count = outputs},
        sizeof *mixer);
    if (!mixer || !(mixer->text = av_strdup(text)) ||
        !(mixer->sws_options = av_asprintf("flags=%s", sws_flags ? sws_flags : "bicubic")) ||
        !(mixer->formats = av_calloc((size_t)(inputs + outputs) + 1, sizeof *mixer->formats)) ||
        !(mixer->first = av_calloc((size_t)inputs + 1, sizeof(AVFrame *))))
        return fail_memory(error);
    *node = &mixer->node;
    return 0;
}

bool node_is_mixer(const Node *node)
{
    return node->run == mix;
}
