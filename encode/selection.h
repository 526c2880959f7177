/* Which streams an output takes. */
#pragma once

#include "base/flags.h"
#include "encode/muxer.h"

/* An input, or all the filter graphs together, as outputs see it. */
typedef struct Feed {
    AVFormatContext *container;
    Cut cut;           /* its own -ss, -t and -to */
    int64_t shift;     /* the time that the cut's start gets */
    Flags *flags;      /* or NULL */
    bool gives_frames; /* and no packets, so that nothing of it can be copied */
} Feed;

/* One of the graphs' outputs. */
typedef struct GraphOutput {
    const char *label; /* or NULL */
    bool is_taken;
} GraphOutput;

typedef struct Feeds {
    const Feed *inputs;
    int count;
    Feed graphs;                /* its container may be NULL */
    GraphOutput *graph_outputs; /* for each of its streams */
    AVStream *const *filtered;  /* the inputs' streams that the graphs read */
    int filtered_count;
} Feeds;

typedef struct Selected {
    const Feed *feed;
    AVStream *stream;
} Selected;

typedef struct Selection {
    Selected items[MAX_TRACKS];
    int count;
} Selection;

/* Those that -map, -vn, -an, -sn and -dn leave. Graphs' outputs with no label go to the first
 * output that asks. Without -map the rest is every stream that no graph reads. */
int select_streams(Selection *selection, const Feeds *feeds, const AVFormatContext *output,
                   Flags *flags, FlnError *error);
