/* Joins a job's inputs to its outputs: through the graph of filters, and then by nodes. */
#pragma once

#include "encode/output.h"
#include "pipeline/transcode/chain_node.h"
#include "pipeline/transcode/filter_graph.h"

/* A stream whose frames are in the graph. */
typedef struct StreamEnd {
    const AVStream *stream;
    Outlet *outlet;
} StreamEnd;

/* Start from {set, inputs, input_count}. */
typedef struct Wiring {
    NodeSet *set;
    Input **inputs;
    int input_count;

    FilterGraph graph;
    StreamEnd *ends;
    int end_count;
    Feed *feed_list;
    AVStream **filtered;
    Feeds feeds; /* for the outputs */
} Wiring;

/* With the inputs open: reads every -filter_complex, and describes what the outputs can take. */
int wiring_open(Wiring *wiring, FlnError *error);
/* For each output, once it has its tracks. */
int wiring_add_output(Wiring *wiring, Output *output, FlnError *error);
/* After the last. The caller then makes nodes of graph.order. */
int wiring_settle(Wiring *wiring, FlnError *error);
void wiring_close(Wiring *wiring);

/* NULL for a stream that a graph gives. */
Input *wiring_input_of(const Wiring *wiring, const AVStream *stream);
