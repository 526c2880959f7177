#include "pipeline/transcode/filter_graph.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/lavfi.h"
#include "pipeline/route/check.h"
#include "pipeline/route/plain.h"

enum { MOST_VERTICES = 4 * MAX_GRAPH_FILTERS };

static void free_vertex(Vertex *vertex)
{
    av_free(vertex->inlets);
    av_free(vertex->outlets);
    av_free(vertex);
}

void graph_close(FilterGraph *graph)
{
    for (int i = 0; i < graph->count; i++)
        free_vertex(graph->vertices[i]);
    for (int i = 0; i < graph->spec_count; i++) {
        graph_spec_free(graph->specs[i]);
        av_free(graph->specs[i]);
    }
    for (int i = 0; i < graph->chain_count; i++) {
        spec_free(graph->chains[i]);
        av_free(graph->chains[i]);
    }
    av_free(graph->chains);
    av_free(graph->order);
    av_free(graph->vertices);
    av_free(graph->specs);
    *graph = (FilterGraph){0};
}

/* Its pads all have this type. */
static int add_vertex(FilterGraph *graph, Vertex model, enum AVMediaType type, Vertex **added,
                      FlnError *error)
{
    if (graph->count == MOST_VERTICES)
        return fail_usage(error, "a job can have at most %d filters and tracks.", MOST_VERTICES);
    Vertex *vertex = *added = av_memdup(&model, sizeof model);
    if (!vertex || av_dynarray_add_nofree(&graph->vertices, &graph->count, vertex) < 0) {
        av_free(vertex);
        return fail_memory(error);
    }
    vertex->inlets = av_calloc((size_t)model.inlet_count + 1, sizeof *vertex->inlets);
    vertex->outlets = av_calloc((size_t)model.outlet_count + 1, sizeof *vertex->outlets);
    if (!vertex->inlets || !vertex->outlets)
        return fail_memory(error);
    for (int i = 0; i < model.inlet_count; i++)
        vertex->inlets[i].type = type;
    for (int i = 0; i < model.outlet_count; i++)
        vertex->outlets[i] = (Outlet){vertex, type};
    return 0;
}

int inlet_connect(const Vertex *vertex, Inlet *inlet, Outlet *from, FlnError *error)
{
    const char *given = av_get_media_type_string(from->type);
    if (inlet->type != from->type)
        return fail_usage(error, "%s takes %s as its input %d, and is given %s.",
                          vertex->filter.name, av_get_media_type_string(inlet->type),
                          (int)(inlet - vertex->inlets) + 1, given ? given : "something else");
    inlet->from = from;
    from->is_linked = true;
    return 0;
}

int graph_add_stream(FilterGraph *graph, AVStream *stream, Outlet **outlet, FlnError *error)
{
    Vertex *vertex;
    TRY(add_vertex(graph, (Vertex){VERTEX_STREAM, .stream = stream, .outlet_count = 1},
                   stream->codecpar->codec_type, &vertex, error));
    *outlet = vertex->outlets;
    return 0;
}

int graph_add_track(FilterGraph *graph, Track *track, Outlet *from, FlnError *error)
{
    Vertex *vertex;
    TRY(add_vertex(graph, (Vertex){VERTEX_TRACK, .track = track, .inlet_count = 1}, from->type,
                   &vertex, error));
    return inlet_connect(vertex, vertex->inlets, from, error);
}

/* ---- Filters ---- */

static int keep_spec(FilterGraph *graph, const char *text, GraphSpec **kept, FlnError *error)
{
    GraphSpec *spec = *kept = av_mallocz(sizeof *spec);
    if (!spec || av_dynarray_add_nofree(&graph->specs, &graph->spec_count, spec) < 0) {
        av_free(spec);
        return fail_memory(error);
    }
    TRY(graph_spec_parse(spec, text, error));
    for (const GraphFilter *each = spec->filters; each < spec->filters + spec->count; each++)
        if (av_match_name(each->filter.name, "movie,amovie") && !graph->may_use_network &&
            !lavfi_movie_is_local(each->filter.arguments))
            return fail(error, AVERROR(EPERM),
                        "%s names a place that is not a local file.\nframelane opens only those, "
                        "unless -protocol_whitelist says otherwise.",
                        each->filter.name);
    return 0;
}

/* Ours takes a picture's name, and FFmpeg's a second stream. */
static bool is_our_overlay(const char *arguments)
{
    Argument argument = {.rest = arguments};
    FlnError ignored;
    bool is_ours = false;
    while (argument_next(&argument, &ignored) > 0)
        is_ours |= argument.key ? av_match_name(argument.key, "file,pattern")
                                : av_match_ext(argument.value, "png,jpg,jpeg");
    argument_free(&argument);
    return is_ours;
}

static bool is_ours(const GraphFilter *parsed)
{
    const char *name = parsed->filter.name;
    if (!strcmp(name, "overlay"))
        return is_our_overlay(parsed->filter.arguments);
    return parsed->inputs.count < 2 && (stage_find(name) || plain_find(name));
}

static int add_with_pads(FilterGraph *graph, Vertex model, const LavfiPads *pads, Vertex **added,
                         FlnError *error)
{
    const bool is_linear = pads->input_count == 1 && pads->output_count == 1 &&
                           pads->inputs[0] == AVMEDIA_TYPE_VIDEO &&
                           pads->outputs[0] == AVMEDIA_TYPE_VIDEO;
    model.kind = is_linear ? VERTEX_VIDEO : VERTEX_OTHER;
    model.inlet_count = pads->input_count;
    model.outlet_count = pads->output_count;
    TRY(add_vertex(graph, model, AVMEDIA_TYPE_VIDEO, added, error));
    for (int i = 0; i < pads->input_count; i++)
        (*added)->inlets[i].type = pads->inputs[i];
    for (int i = 0; i < pads->output_count; i++)
        (*added)->outlets[i].type = pads->outputs[i];
    return 0;
}

static int add_filter(FilterGraph *graph, const GraphSpec *spec, const GraphFilter *parsed,
                      Vertex **added, FlnError *error)
{
    Vertex model = {.filter = parsed->filter, spec->sws_flags};
    LavfiPads pads = {{AVMEDIA_TYPE_VIDEO}, {AVMEDIA_TYPE_VIDEO}, 1, 1};
    if (av_match_name(model.filter.name, "nullsink,anullsink")) {
        model.filter.name = *model.filter.name == 'a' ? "anull" : "null";
        model.is_drain = true;
    }
    if (!strcmp(model.filter.name, "overlay_cuda"))
        model.filter = (FilterSpec){"overlay", model.filter.arguments};
    if (!is_ours(parsed)) {
        Nearest nearest = {.word = model.filter.name};
        route_offer_names(&nearest);
        TRY(lavfi_find_pads(&model.filter, nearest, &pads, error));
    }
    TRY(add_with_pads(graph, model, &pads, added, error));
    if ((*added)->kind == VERTEX_OTHER && model.filter.pin == DEVICE_GPU)
        return fail_usage(
            error, "%s@gpu: this filter is libavfilter's, and runs on the CPU. Remove \"@gpu\".",
            model.filter.name);
    (*added)->outlets->is_linked = model.is_drain;
    return 0;
}

int graph_add_generated(FilterGraph *graph, const char *text, Vertex **vertex, FlnError *error)
{
    GraphSpec *spec;
    LavfiPads pads;
    TRY(keep_spec(graph, text, &spec, error));
    TRY(lavfi_find_graph_pads(text, &pads, error));
    if (pads.input_count || !pads.output_count)
        return fail_usage(
            error, "-f lavfi takes filters that need no input, such as testsrc2; not \"%s\".",
            text);
    return add_with_pads(graph, (Vertex){.filter = {"", (char *)text}}, &pads, vertex, error);
}

/* Labelled inlets come first, and a comma fills the rest from the outlets that have no label. */
static int label_pads(Vertex *vertex, const GraphFilter *parsed, const Vertex *before,
                      FlnError *error)
{
    if (parsed->inputs.count > vertex->inlet_count || parsed->outputs.count > vertex->outlet_count)
        return fail_usage(error, "%s has %d inputs and %d outputs, but more labels than that.",
                          vertex->filter.name, vertex->inlet_count, vertex->outlet_count);
    for (int i = 0; i < parsed->inputs.count; i++)
        vertex->inlets[i].label = parsed->inputs.names[i];
    for (int i = 0; i < parsed->outputs.count; i++)
        vertex->outlets[i].label = parsed->outputs.names[i];
    for (int i = 0, next = parsed->inputs.count;
         before && parsed->follows && i < before->outlet_count && next < vertex->inlet_count; i++)
        if (!before->outlets[i].label)
            TRY(inlet_connect(vertex, &vertex->inlets[next++], &before->outlets[i], error));
    return 0;
}

static Outlet *find_label(const FilterGraph *graph, int first, const char *label)
{
    for (int i = first; i < graph->count; i++)
        for (Outlet *outlet = graph->vertices[i]->outlets; outlet->vertex; outlet++)
            if (outlet->label && !outlet->is_linked && !strcmp(outlet->label, label))
                return outlet;
    return NULL;
}

/* Joins labels among the vertices from `first` on. */
static int add_text(FilterGraph *graph, const char *text, int first, FlnError *error)
{
    GraphSpec *spec;
    TRY(keep_spec(graph, text, &spec, error));
    Vertex *vertex = NULL;
    for (const GraphFilter *parsed = spec->filters; parsed < spec->filters + spec->count;
         parsed++) {
        const Vertex *before = vertex;
        TRY(add_filter(graph, spec, parsed, &vertex, error));
        TRY(label_pads(vertex, parsed, before, error));
    }
    for (int i = first; i < graph->count; i++) {
        vertex = graph->vertices[i];
        for (Inlet *inlet = vertex->inlets; inlet < vertex->inlets + vertex->inlet_count; inlet++) {
            Outlet *from =
                inlet->label && !inlet->from ? find_label(graph, first, inlet->label) : NULL;
            /* In "[0]hflip[0]", the first label is the input's. */
            TRY(from && from->vertex != vertex ? inlet_connect(vertex, inlet, from, error) : 0);
        }
    }
    return 0;
}

int graph_add_complex(FilterGraph *graph, const char *text, FlnError *error)
{
    return add_text(graph, text, 0, error);
}

static int add_linear(FilterGraph *graph, const ChainSpec *chain, Outlet **outlet, FlnError *error)
{
    for (const FilterSpec *filter = chain->filters; filter < chain->filters + chain->count;
         filter++) {
        Vertex *vertex;
        TRY(add_vertex(graph, (Vertex){VERTEX_VIDEO, *filter, .inlet_count = 1, .outlet_count = 1},
                       AVMEDIA_TYPE_VIDEO, &vertex, error));
        TRY(inlet_connect(vertex, vertex->inlets, *outlet, error));
        *outlet = vertex->outlets;
    }
    return 0;
}

static int add_branching(FilterGraph *graph, const char *text, Outlet **outlet, FlnError *error)
{
    const int first = graph->count;
    int inputs = 0, outputs = 0;
    Outlet *from = *outlet;
    TRY(add_text(graph, text, first, error));
    for (int i = first; i < graph->count; i++) {
        Vertex *vertex = graph->vertices[i];
        for (Inlet *inlet = vertex->inlets; inlet < vertex->inlets + vertex->inlet_count; inlet++)
            if (!inlet->from && !inputs++)
                TRY(inlet_connect(vertex, inlet, from, error));
        for (Outlet *open = vertex->outlets; open->vertex; open++)
            if (!open->is_linked && !outputs++)
                *outlet = open;
    }
    if (inputs != 1 || outputs != 1 || (*outlet)->type != from->type)
        return fail_usage(error,
                          "a track's filters need one input and one output of its kind, and these "
                          "have %d and %d. -filter_complex takes any graph.",
                          inputs, outputs);
    return 0;
}

/* A linear chain is left for the chain itself to check, whose messages say more. */
int graph_add_simple(FilterGraph *graph, const char *text, Outlet **outlet, FlnError *error)
{
    if ((*outlet)->type != AVMEDIA_TYPE_VIDEO || spec_branches(text))
        return add_branching(graph, text, outlet, error);
    ChainSpec *chain = av_mallocz(sizeof *chain);
    if (!chain || av_dynarray_add_nofree(&graph->chains, &graph->chain_count, chain) < 0) {
        av_free(chain);
        return fail_memory(error);
    }
    TRY(spec_parse(chain, text, error));
    return add_linear(graph, chain, outlet, error);
}

/* ---- Settling ---- */

enum { UNSEEN, ENTERED, NEEDED };

static bool is_split(const Vertex *vertex)
{
    return vertex->filter.name && av_match_name(vertex->filter.name, "split,asplit");
}

static bool does_the_same(const Vertex *a, const Vertex *b)
{
    return a->kind == VERTEX_VIDEO && b->kind == VERTEX_VIDEO &&
           a->inlets->from == b->inlets->from && !strcmp(a->filter.name, b->filter.name) &&
           !strcmp(a->filter.arguments, b->filter.arguments) && a->filter.pin == b->filter.pin &&
           a->sws_flags == b->sws_flags && !a->is_drain && !b->is_drain;
}

typedef struct Sorting {
    Vertex **order;
    int count;
} Sorting;

/* What stands in for an outlet whose vertex has been visited. */
static Outlet *stand_in(const Sorting *sorting, Outlet *outlet)
{
    if (is_split(outlet->vertex))
        return outlet->vertex->inlets->from;
    for (int i = 0; i < sorting->count; i++)
        if (does_the_same(sorting->order[i], outlet->vertex))
            return sorting->order[i]->outlets;
    return outlet;
}

/* The depth is bounded by MOST_VERTICES. NOLINTNEXTLINE(misc-no-recursion) */
static int visit(Sorting *sorting, Vertex *vertex, FlnError *error)
{
    if (vertex->visit == ENTERED)
        return fail_usage(error, "the graph feeds %s from its own output.", vertex->filter.name);
    if (vertex->visit == NEEDED)
        return 0;
    vertex->visit = ENTERED;
    for (Inlet *inlet = vertex->inlets; inlet < vertex->inlets + vertex->inlet_count; inlet++) {
        TRY(visit(sorting, inlet->from->vertex, error));
        inlet->from = stand_in(sorting, inlet->from);
    }
    vertex->visit = NEEDED;
    if (vertex->outlet_count && stand_in(sorting, vertex->outlets) != vertex->outlets)
        return 0;
    sorting->order[sorting->count++] = vertex;
    for (Inlet *inlet = vertex->inlets; inlet < vertex->inlets + vertex->inlet_count; inlet++) {
        inlet->from->taker_count++;
        inlet->from->taker = vertex;
    }
    return 0;
}

int graph_settle(FilterGraph *graph, FlnError *error)
{
    Sorting sorting = {graph->order = av_calloc((size_t)graph->count + 1, sizeof *graph->order)};
    if (!sorting.order)
        return fail_memory(error);
    for (int i = 0; i < graph->count; i++)
        if (!graph->vertices[i]->outlet_count || graph->vertices[i]->is_drain)
            TRY(visit(&sorting, graph->vertices[i], error));
    graph->needed = sorting.count;
    return 0;
}
