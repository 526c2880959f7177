/* The text of a filter graph, in FFmpeg's syntax: chains, separated by semicolons, whose filters
 * may have labels on either side. */
#pragma once

#include "base/spec.h"

enum { MAX_GRAPH_FILTERS = 1024 };

typedef struct Labels {
    char **names;
    int count;
} Labels;

typedef struct GraphFilter {
    FilterSpec filter;
    Labels inputs, outputs;
    bool follows; /* a comma joins it to the filter before */
} GraphFilter;

typedef struct GraphSpec {
    GraphFilter *filters;
    int count;
    char *sws_flags; /* from a leading "sws_flags=...;", or NULL */
} GraphSpec;

/* Free the result whether or not this succeeds. */
int graph_spec_parse(GraphSpec *spec, const char *text, FlnError *error);
void graph_spec_free(GraphSpec *spec);
