/* libavfilter's filters, for audio and for video that we have no stage for. */
#pragma once

#include <libavfilter/avfilter.h>

#include "base/dry_run.h"
#include "base/format.h"
#include "base/spec.h"
#include "base/text.h"

/* Whether the filter has the option nearest->word. Offers its other options as candidates. */
bool lavfi_has_option(const char *filter, Nearest *nearest);

/* Ends the name of each filter in a DRY_RUN_SILENT graph. A filter logs its totals after it has
 * left its graph, so its name is all that a log callback can go by. */
#define SILENT_SUFFIX "@dry-run"

/* Whether an object that av_log() was given is such a filter. */
bool lavfi_is_silent(const void *object);
/* The graph remembers `dry_run`, for the filters that are added to it. */
AVFilterGraph *lavfi_graph_alloc(DryRun dry_run);
/* Begins a graph that takes video frames of this format. */
int lavfi_add_source(AVFilterGraph *graph, const VideoFormat *in, AVFilterContext **source,
                     FlnError *error);
/* Adds a filter after *last, and makes it the last. It must have one input and one output of
 * this type. */
int lavfi_append(AVFilterContext **last, enum AVMediaType type, const char *name,
                 const char *arguments, FlnError *error);
/* Checks the names of a filter and its options without creating it. `nearest` may hold other
 * candidates for the filter's name. */
int lavfi_check(enum AVMediaType type, const FilterSpec *filter, Nearest nearest, FlnError *error);
/* Ends the graph with a sink after `last`, and configures it. */
int lavfi_finish(AVFilterContext *last, AVFilterContext **sink, FlnError *error);

/* ---- Filters with any pads ---- */

enum { MAX_PADS = 256 };

typedef struct LavfiPads {
    enum AVMediaType inputs[MAX_PADS], outputs[MAX_PADS];
    int input_count, output_count;
} LavfiPads;

/* Checks a filter's names as lavfi_check() does. */
int lavfi_find_pads(const FilterSpec *filter, Nearest nearest, LavfiPads *pads, FlnError *error);
/* Those that a graph's text leaves open. */
int lavfi_find_graph_pads(const char *text, LavfiPads *pads, FlnError *error);
/* Adds the text's filters, and lists their open pads. Free the lists even after a failure. */
int lavfi_parse(AVFilterGraph *graph, const char *text, AVFilterInOut **inputs,
                AVFilterInOut **outputs, FlnError *error);
int lavfi_add_sink(AVFilterContext *filter, int pad, AVFilterContext **sink, FlnError *error);
/* Whether the movie filter would open a file, given these arguments. */
bool lavfi_movie_is_local(const char *arguments);
