#include "pipeline/transcode/wiring.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "pipeline/transcode/still.h"

Input *wiring_input_of(const Wiring *wiring, const AVStream *stream)
{
    for (int i = 0; i < wiring->feeds.count; i++) {
        const AVFormatContext *container = wiring->feed_list[i].container;
        if ((unsigned)stream->index < container->nb_streams &&
            container->streams[stream->index] == stream)
            return wiring->inputs[i];
    }
    return NULL;
}

static int add_end(Wiring *wiring, const AVStream *stream, Outlet *outlet, FlnError *error)
{
    const StreamEnd end = {stream, outlet};
    StreamEnd *grown = av_realloc_array(wiring->ends, (size_t)wiring->end_count + 1, sizeof end);
    if (!grown)
        return fail_memory(error);
    wiring->ends = grown;
    grown[wiring->end_count++] = end;
    return 0;
}

static int outlet_of(Wiring *wiring, AVStream *stream, Outlet **outlet, FlnError *error)
{
    for (int i = 0; i < wiring->end_count; i++)
        if ((*outlet = wiring->ends[i].outlet) && wiring->ends[i].stream == stream)
            return 0;
    TRY(graph_add_stream(&wiring->graph, stream, outlet, error));
    /* An option of the cuvid decoders, where ours have taken their place. */
    const Flags *flags = &wiring_input_of(wiring, stream)->flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        int width, height;
        char text[64];
        if (strcmp(flag->name, "resize") != 0 || !flag->is_ours || !is_moving_picture(stream))
            continue;
        TRY(parse_dimensions("-resize", flag->value, &width, &height, error));
        (void)snprintf(text, sizeof text, "scale=%d:%d", width, height);
        TRY(graph_add_simple(&wiring->graph, text, outlet, error));
    }
    return add_end(wiring, stream, *outlet, error);
}

/* A stream that stands for an outlet, so that outputs can choose it as they do any other. */
static int describe_outlet(Wiring *wiring, Feed *feed, Outlet *outlet, FlnError *error)
{
    if (!feed->container && (feed->container = avformat_alloc_context()))
        feed->container->iformat = av_find_input_format("rawvideo");
    AVStream *stream = feed->container ? avformat_new_stream(feed->container, NULL) : NULL;
    if (!stream)
        return fail_memory(error);
    stream->time_base = AV_TIME_BASE_Q;
    stream->codecpar->codec_type = outlet->type;
    stream->codecpar->codec_id =
        outlet->type == AVMEDIA_TYPE_VIDEO ? AV_CODEC_ID_RAWVIDEO : AV_CODEC_ID_PCM_F32LE;
    return add_end(wiring, stream, outlet, error);
}

/* An input's own options become filters after it. */
static int add_generated(Wiring *wiring, Input *input, Feed *feed, FlnError *error)
{
    Vertex *vertex;
    Cut cut;
    *feed = (Feed){.cut = {0, ENDLESS}, .flags = &input->flags, .gives_frames = true};
    TRY(flags_cut(&input->flags, &cut, error));
    TRY(graph_add_generated(&wiring->graph, input->name, &vertex, error));
    const char *rate = flags_get(&input->flags, "r", NULL, NULL);
    AVRational forced = {0};
    TRY(rate ? parse_rate(rate, &forced, error) : 0);
    for (Outlet *each = vertex->outlets; each->vertex; each++) {
        const char *kind = each->type == AVMEDIA_TYPE_AUDIO ? "a" : "";
        char text[256] = "";
        if (rate && !*kind)
            av_strlcatf(text, sizeof text, "settb=%d/%d,setpts=N,fps=%d/%d,", forced.den,
                        forced.num, forced.num, forced.den);
        if (cut.start || cut.end < ENDLESS)
            av_strlcatf(text, sizeof text,
                        "%strim=start=%" PRId64 "us:end=%" PRId64 "us,%ssetpts=PTS-STARTPTS,", kind,
                        cut.start, FFMIN(cut.end, INT64_C(1) << 50), kind);
        if (input->read_rate > 0)
            av_strlcatf(text, sizeof text, "%srealtime=speed=%g", kind, input->read_rate);
        Outlet *outlet = each;
        each->is_linked = true;
        TRY(*text ? graph_add_simple(&wiring->graph, text, &outlet, error) : 0);
        outlet->is_linked = true;
        TRY(describe_outlet(wiring, feed, outlet, error));
    }
    return 0;
}

static bool is_filtered(const Wiring *wiring, const AVStream *stream)
{
    for (int i = 0; i < wiring->feeds.filtered_count; i++)
        if (wiring->filtered[i] == stream)
            return true;
    return false;
}

/* The first that its label names, as in [1:a]. With no label, the first that no other has taken. */
static AVStream *find_stream(const Wiring *wiring, const Inlet *inlet)
{
    char *specifier = "";
    const long wanted = inlet->label ? strtol(inlet->label, &specifier, 10) : 0;
    if (inlet->label == specifier && !strchr("vVa", *specifier))
        return NULL;
    for (int i = 0; i < wiring->feeds.count; i++) {
        AVFormatContext *container = wiring->feed_list[i].container;
        for (unsigned k = 0; (!inlet->label || i == wanted) && k < container->nb_streams; k++) {
            AVStream *stream = container->streams[k];
            if (stream->codecpar->codec_type == inlet->type &&
                (inlet->label ? avformat_match_stream_specifier(container, stream,
                                                                specifier + (*specifier == ':')) > 0
                              : !is_filtered(wiring, stream)))
                return stream;
        }
    }
    return NULL;
}

static int connect_to_input(Wiring *wiring, Vertex *vertex, Inlet *inlet, FlnError *error)
{
    AVStream *stream = find_stream(wiring, inlet);
    const char *type = av_get_media_type_string(inlet->type);
    if (!stream && inlet->label)
        return fail_usage(error,
                          "[%s] before %s is neither another filter's output nor an input's %s.",
                          inlet->label, vertex->filter.name, type);
    if (!stream)
        return fail_usage(error, "%s needs more %s than the inputs have.", vertex->filter.name,
                          type);
    if (av_dynarray_add_nofree(&wiring->filtered, &wiring->feeds.filtered_count, stream) < 0)
        return fail_memory(error);
    Input *input = wiring_input_of(wiring, stream);
    if (!strcmp(vertex->filter.name, "overlay") && inlet == &vertex->inlets[1] &&
        !input->is_generated)
        TRY(overlay_take_still(vertex, input, wiring->set, error));
    if (inlet >= vertex->inlets + vertex->inlet_count)
        return 0;
    Outlet *from;
    TRY(outlet_of(wiring, stream, &from, error));
    return inlet_connect(vertex, inlet, from, error);
}

static int add_complex_graphs(Wiring *wiring, FlnError *error)
{
    FilterGraph *graph = &wiring->graph;
    const Flags *flags = &wiring->set->job->output_flags;
    const int first = graph->count;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (!strcmp(flag->name, "filter_complex"))
            TRY(graph_add_complex(graph, flag->value, error));
    const int end = graph->count;
    Feeds *feeds = &wiring->feeds;
    int count = 0;
    for (int i = first; i < end; i++)
        count += graph->vertices[i]->outlet_count;
    if (!(feeds->graph_outputs = av_calloc((size_t)count + 1, sizeof *feeds->graph_outputs)))
        return fail_memory(error);
    for (int i = first; i < end; i++) {
        Vertex *vertex = graph->vertices[i];
        for (Inlet *inlet = vertex->inlets; inlet < vertex->inlets + vertex->inlet_count; inlet++)
            TRY(inlet->from ? 0 : connect_to_input(wiring, vertex, inlet, error));
        for (Outlet *outlet = vertex->outlets; outlet->vertex; outlet++) {
            if (outlet->is_linked)
                continue;
            TRY(describe_outlet(wiring, &feeds->graphs, outlet, error));
            feeds->graph_outputs[feeds->graphs.container->nb_streams - 1].label = outlet->label;
        }
    }
    feeds->filtered = wiring->filtered;
    return 0;
}

int wiring_open(Wiring *wiring, FlnError *error)
{
    if (!(wiring->feed_list =
              av_calloc((size_t)wiring->input_count + 1, sizeof *wiring->feed_list)))
        return fail_memory(error);
    wiring->feeds =
        (Feeds){wiring->feed_list, .graphs = {.cut = {0, ENDLESS}, .gives_frames = true}};
    wiring->graph.may_use_network =
        flags_get(&wiring->set->job->input_flags, "protocol_whitelist", NULL, NULL);
    for (int i = 0; i < wiring->input_count; i++) {
        Input *input = wiring->inputs[i];
        const Source *source = &input->source;
        wiring->feed_list[i] =
            (Feed){source->demuxer.container, source->cut, source->shift, &input->flags};
        TRY(input->is_generated ? add_generated(wiring, input, &wiring->feed_list[i], error) : 0);
        wiring->feeds.count++;
    }
    return add_complex_graphs(wiring, error);
}

int wiring_add_output(Wiring *wiring, Output *output, FlnError *error)
{
    for (Track *track = output->tracks; track < output->tracks + output->count; track++) {
        if (!track->video && !track->takes_sound) {
            TRY(track->put ? input_feed_track(wiring_input_of(wiring, track->in), wiring->set,
                                              track, error)
                           : 0);
            continue;
        }
        Outlet *outlet;
        const char *text = track_flag(track, "filter");
        TRY(outlet_of(wiring, track->in, &outlet, error));
        /* An audio track runs a linear chain by itself. */
        if (text && (track->video || spec_branches(text)))
            TRY(graph_add_simple(&wiring->graph, text, &outlet, error));
        TRY(graph_add_track(&wiring->graph, track, outlet, error));
    }
    return 0;
}

int wiring_settle(Wiring *wiring, FlnError *error)
{
    const Feeds *feeds = &wiring->feeds;
    for (unsigned i = 0; feeds->graphs.container && i < feeds->graphs.container->nb_streams; i++)
        if (!feeds->graph_outputs[i].is_taken)
            return fail_usage(
                error, "the graph's output [%s] goes nowhere. Add -map \"[%s]\" before an output.",
                feeds->graph_outputs[i].label, feeds->graph_outputs[i].label);
    return graph_settle(&wiring->graph, error);
}

void wiring_close(Wiring *wiring)
{
    for (int i = 0; wiring->feed_list && i < wiring->input_count; i++)
        if (wiring->feed_list[i].gives_frames)
            avformat_free_context(wiring->feed_list[i].container);
    avformat_free_context(wiring->feeds.graphs.container);
    graph_close(&wiring->graph);
    av_free(wiring->feeds.graph_outputs);
    av_free(wiring->feed_list);
    av_free(wiring->filtered);
    av_free(wiring->ends);
}
