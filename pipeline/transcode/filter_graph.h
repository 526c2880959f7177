/* All the filters of a job as one graph, from the inputs' streams to the outputs' tracks: those of
 * -filter_complex, of each -vf, and of inputs that are generated. */
#pragma once

#include "base/graph_spec.h"
#include "encode/track.h"

typedef struct Vertex Vertex;
typedef struct Wire Wire;

typedef enum VertexKind {
    VERTEX_STREAM, /* of an input */
    VERTEX_VIDEO,  /* a filter that a chain can hold: one video in, and one out */
    VERTEX_OTHER,  /* any other filter, or the whole graph of a generated input */
    VERTEX_TRACK,
} VertexKind;

typedef struct Outlet {
    Vertex *vertex;
    enum AVMediaType type;
    const char *label; /* or NULL */
    bool is_linked;
    /* From graph_settle(): */
    int taker_count;
    Vertex *taker; /* the last of them */
    Wire *wire;    /* for whoever makes nodes of the graph */
} Outlet;

typedef struct Inlet {
    enum AVMediaType type;
    const char *label; /* or NULL */
    Outlet *from;
} Inlet;

struct Vertex {
    VertexKind kind;
    FilterSpec filter;     /* borrowed; for a whole graph, no name and the text as arguments */
    const char *sws_flags; /* its graph's, or NULL */
    bool is_drain;         /* it runs though nothing takes its frames */
    AVStream *stream;      /* for VERTEX_STREAM */
    Track *track;          /* for VERTEX_TRACK */
    Inlet *inlets;
    Outlet *outlets; /* the one after the last is all zeros */
    int inlet_count, outlet_count;
    bool is_joined; /* to the node of the vertex before it */
    int visit;
};

/* All zeros is an empty graph. */
typedef struct FilterGraph {
    Vertex **vertices;
    int count;
    GraphSpec **specs;
    int spec_count;
    ChainSpec **chains;
    int chain_count;
    Vertex **order; /* from graph_settle(): those that are needed, sources first */
    int needed;
    bool may_use_network; /* in the movie filter */
} FilterGraph;

void graph_close(FilterGraph *graph);

/* Each of these gives the new end. The text must outlive the graph only for the generated one. */
int graph_add_stream(FilterGraph *graph, AVStream *stream, Outlet **outlet, FlnError *error);
int graph_add_generated(FilterGraph *graph, const char *text, Vertex **vertex, FlnError *error);
/* Filters with one input and one output in all, as -vf has. They may branch in between. */
int graph_add_simple(FilterGraph *graph, const char *text, Outlet **outlet, FlnError *error);
int graph_add_track(FilterGraph *graph, Track *track, Outlet *from, FlnError *error);

/* -filter_complex. Its labels join up with those of the texts before it. An inlet that is left
 * without `from`, and an outlet that is not linked, are the caller's to connect. */
int graph_add_complex(FilterGraph *graph, const char *text, FlnError *error);
int inlet_connect(const Vertex *vertex, Inlet *inlet, Outlet *from, FlnError *error);

/* Once all is connected: splits become outlets with several takers, and filters that would do the
 * same work on the same frames become one. */
int graph_settle(FilterGraph *graph, FlnError *error);
