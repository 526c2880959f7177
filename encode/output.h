/* An output file: which of the inputs' tracks it gets, and what becomes of each. */
#pragma once

#include "encode/selection.h"
#include "encode/video.h"

typedef struct OutputRequest {
    const char *name;
    Flags *flags;
    const Log *log;
    const atomic_bool *stop; /* ends sound that has no end of its own */
    bool is_video_only;      /* as a later part is: the first has the rest */
    DryRun dry_run;
    int first_track_number; /* as in Track */
} OutputRequest;

typedef struct Output {
    OutputRequest request;
    Muxer muxer;
    Cut cut; /* -ss, -t and -to of the output */
    Track *tracks;
    int count;
    VideoEncoder *video; /* the first, or NULL */
} Output;

/* Start from {.request = ...}. Makes the checks that need no input. It must not move after this.
 * Close it even after a failure. */
int output_open(Output *output, FlnError *error);
/* Still writes nothing. */
int output_plan(Output *output, const Feeds *feeds, FlnError *error);
/* Creates the file. With no encoder to wait for, it writes the header too. */
int output_start(Output *output, FlnError *error);
/* Every track, once no other thread writes. */
int output_flush(Output *output, FlnError *error);
void output_close(Output *output);
