/* A timeline in the Trace Event format, which Perfetto opens. It is written as it happens, so it
 * takes no memory. */
#pragma once

#include "base/error.h"

typedef struct Trace Trace;

typedef enum TraceRow {
    TRACK_DECODE = 1,
    TRACK_CHAIN,
    TRACK_ENCODE,
    TRACK_UPLOAD,
    TRACK_COMPUTE,
    TRACK_DOWNLOAD,
    TRACK_SWITCH,
    TRACK_WORKER, /* the first; the others follow */
} TraceRow;

/* The path must outlive the trace. */
int trace_open(Trace **trace, const char *path, FlnError *error);
/* Rows of their own in the same file, under "KIND NUMBER". They are closed with `trace`. NULL if
 * out of memory. */
Trace *trace_add_process(Trace *trace, const char *kind, int number);
/* Groups on the GPU run at once, so each has its own TRACK_UPLOAD, TRACK_COMPUTE and
 * TRACK_DOWNLOAD. `group` counts from 0. */
int trace_gpu_row(TraceRow row, int group);
/* Any thread; times are from now_ns(). Does nothing if `trace` is NULL. */
void trace_span(Trace *trace, int track, const char *name, int64_t start, int64_t end);
/* A change of placement, from the last frame in to the new groups' start. */
void trace_switch(Trace *trace, const char *placement, const char *reason, int64_t start,
                  int64_t end);
/* Reports any write that failed. */
int trace_close(Trace **trace, FlnError *error);
