#include "pipeline/transcode/node_builder.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/bprint.h>

#include "pipeline/transcode/encoder_node.h"
#include "pipeline/transcode/mixer.h"

/* A source decodes one video, so another of the same file needs the file opened again. */
static int open_again(Session *session, Input **input, AVStream **stream, FlnError *error)
{
    if (!demuxer_can_reopen(&(*input)->source.demuxer))
        return fail_usage(error,
                          "only one video of %s can be filtered or encoded, since it is no file.",
                          (*input)->source.demuxer.name);
    Input *again = av_mallocz(sizeof *again);
    if (!again || av_dynarray_add_nofree(&session->inputs, &session->input_count, again) < 0) {
        av_free(again);
        return fail_memory(error);
    }
    session->wiring.inputs = session->inputs;
    again->name = (*input)->name;
    again->flags = (*input)->flags;
    TRY(input_open(*input = again, &session->set, error));
    if ((unsigned)(*stream)->index >= again->source.demuxer.container->nb_streams)
        return fail(error, AVERROR_INVALIDDATA, "%s has changed since it was opened.", again->name);
    *stream = again->source.demuxer.container->streams[(*stream)->index];
    return 0;
}

static int add_stream(Session *session, Vertex *vertex, FlnError *error)
{
    AVStream *stream = vertex->stream;
    Input *input = wiring_input_of(&session->wiring, stream);
    Wire **wire = &vertex->outlets->wire;
    if (vertex->outlets->type == AVMEDIA_TYPE_AUDIO)
        return input_decode_sound(input, &session->set, stream, wire, error);
    TRY(input->source.video.codec ? open_again(session, &input, &stream, error) : 0);
    const int nvdec = flags_want_nvdec(&input->flags, error);
    TRY(nvdec);
    return input_decode_video(input, &session->set, stream, nvdec && !session->set.is_only_planned,
                              wire, error);
}

/* Whose decoder's frames these are, with no filter since; or NULL. */
static Input *input_behind(const Session *session, const Wire *wire)
{
    const ChainNode *before = as_chain_node(wire->producer);
    for (int i = 0; i < session->input_count; i++)
        if (session->inputs[i]->reader == wire->producer)
            return session->inputs[i];
    return before && !before->spec.count ? before->input : NULL;
}

/* The outlet's wire is then that chain's. */
static int add_chain(Session *session, Wire *from, Outlet *outlet, FlnError *error)
{
    ChainNode *chain;
    TRY(chain_node_add(&session->set, from, &chain, error));
    chain->input = input_behind(session, from);
    outlet->wire = chain->node.wires;
    return av_dynarray_add_nofree(&session->chains, &session->chain_count, chain) < 0
               ? fail_memory(error)
               : 0;
}

/* The chain that ends at this outlet, if nothing else takes its frames. Otherwise a new one. */
static int chain_after(Session *session, const Outlet *from, ChainNode **chain, FlnError *error)
{
    if (from->taker_count == 1 && (*chain = as_chain_node(from->wire->producer)) &&
        (*chain)->spec.count < MAX_STAGES)
        return 0;
    Outlet end;
    TRY(add_chain(session, from->wire, &end, error));
    *chain = as_chain_node(end.wire->producer);
    return 0;
}

/* FFmpeg's scale makes RGB itself for a filter that needs it, which keeps more of the colour. A
 * palette shows the least difference. */
static bool scales_for_palette(const Session *session, const Vertex *vertex)
{
    const Outlet *outlet = vertex->outlets;
    const char *next = outlet->taker ? outlet->taker->filter.name : NULL;
    return session->set.job->defaults.converts_with_swscale &&
           !strcmp(vertex->filter.name, "scale") && next &&
           (!strcmp(next, "paletteuse") ||
            (!strcmp(next, "palettegen") && outlet->taker_count > 1));
}

static int add_video_filter(Session *session, Vertex *vertex, FlnError *error)
{
    ChainNode *chain;
    TRY(chain_after(session, vertex->inlets->from, &chain, error));
    chain->spec.filters[chain->spec.count++] = vertex->filter;
    if (scales_for_palette(session, vertex))
        av_strlcpy(chain->implied, "format=bgra,", sizeof chain->implied);
    chain->sws_flags = vertex->sws_flags ? vertex->sws_flags : session->set.job->sws_flags;
    vertex->outlets->wire = chain->node.wires;
    return 0;
}

/* Audio filters in a row share a mixer. So does a generator with the format that it should make. */
static bool joins_mixer(const Vertex *first, const Vertex *last)
{
    const Vertex *next = last->outlets->taker;
    if (last->outlet_count != 1 || last->outlets->taker_count != 1 || !*last->filter.name ||
        next->inlet_count != 1 || next->outlet_count != 1)
        return false;
    return next->kind == VERTEX_OTHER ? last->outlets->type == AVMEDIA_TYPE_AUDIO
                                      : !first->inlet_count && !strcmp(next->filter.name, "format");
}

static int describe_filter(AVBPrint *text, const FilterSpec *filter, DryRun dry_run)
{
    if (!*filter->name) {
        av_bprintf(text, "%s", filter->arguments);
        return 0;
    }
    char *arguments =
        dry_run ? dry_run_arguments(filter->name, filter->arguments) : av_strdup(filter->arguments);
    if (!arguments)
        return AVERROR(ENOMEM);
    av_bprintf(text, "%s%s%s", text->len ? "," : "", filter->name, *arguments ? "=" : "");
    av_bprint_escape(text, arguments, "[],;", AV_ESCAPE_MODE_BACKSLASH, 0);
    av_free(arguments);
    return 0;
}

static int add_mixer(Session *session, Vertex *first, FlnError *error)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    Vertex *last = first;
    int status = describe_filter(&text, &first->filter, session->set.dry_run);
    while (status >= 0 && joins_mixer(first, last)) {
        last = last->outlets->taker;
        last->is_joined = true;
        status = describe_filter(&text, &last->filter, session->set.dry_run);
    }
    Node *node = NULL;
    status = status >= 0 && av_bprint_is_complete(&text)
                 ? mixer_add(&session->set, text.str,
                             first->sws_flags ? first->sws_flags : session->set.job->sws_flags,
                             first->inlet_count, last->outlet_count, &node, error)
                 : fail_memory(error);
    av_bprint_finalize(&text, NULL);
    TRY(status);
    double seconds = 0;
    for (int i = 0; i < first->inlet_count; i++) {
        Wire *wire = first->inlets[i].from->wire;
        seconds = FFMAX(seconds, wire->likely_seconds);
        TRY(port_connect(&node->ports[i], wire, error));
    }
    for (int i = 0; i < last->outlet_count; i++) {
        last->outlets[i].wire = &node->wires[i];
        node->wires[i].type = last->outlets[i].type;
        node->wires[i].likely_seconds = seconds;
        node->wires[i].is_drained = last->is_drain;
    }
    return 0;
}

static int add_track(Session *session, const Vertex *vertex, FlnError *error)
{
    Track *track = vertex->track;
    Wire *wire = vertex->inlets->from->wire;
    const char *why_empty = NULL;
    if (track->video) {
        ChainNode *chain;
        TRY(chain_after(session, vertex->inlets->from, &chain, error));
        chain->track = track;
        wire = chain->node.wires;
        why_empty = session->part.is_asked ? "this part's span has none. Use fewer parts"
                    : chain->input && chain->input->source.cut.start
                        ? "the cut or the filters leave none"
                        : NULL;
    }
    Node *node;
    TRY(encoder_node_add(&session->set, track, wire, why_empty, &node, error));
    track->outlet->writer = &node->actor;
    return 0;
}

static int add_vertex(Session *session, Vertex *vertex, FlnError *error)
{
    if (vertex->is_joined)
        return 0;
    if (vertex->kind == VERTEX_TRACK)
        return add_track(session, vertex, error);
    if (vertex->kind == VERTEX_OTHER)
        return add_mixer(session, vertex, error);
    if (vertex->kind == VERTEX_VIDEO) {
        TRY(add_video_filter(session, vertex, error));
        vertex->outlets->wire->is_drained = vertex->is_drain;
        return 0;
    }
    TRY(add_stream(session, vertex, error));
    /* A decoder's frames always go through one chain, which turns them upright and evens out their
     * format. */
    Outlet *outlet = vertex->outlets;
    return outlet->type == AVMEDIA_TYPE_VIDEO ? add_chain(session, outlet->wire, outlet, error) : 0;
}

int session_build_nodes(Session *session, FlnError *error)
{
    const FilterGraph *graph = &session->wiring.graph;
    for (int i = 0; i < graph->needed; i++)
        TRY(add_vertex(session, graph->order[i], error));
    return 0;
}
