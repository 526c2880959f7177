/* The filters of one audio track, from libavfilter. */
#pragma once

#include <libavfilter/avfilter.h>

#include "base/dry_run.h"
#include "base/spec.h"

typedef struct SoundFormat {
    enum AVSampleFormat sample_fmt;
    int rate;
    AVChannelLayout layout; /* native or unspecified, so it owns no memory */
} SoundFormat;

typedef struct SoundGraph {
    AVFilterGraph *graph;
    AVFilterContext *source, *sink;
    SoundFormat in, out;
    bool keeps_delay; /* as Defaults.keeps_filter_delay; it lasts from one opening to the next */
} SoundGraph;

SoundFormat sound_format(int sample_fmt, int rate, const AVChannelLayout *layout);
bool sound_formats_match(const SoundFormat *a, const SoundFormat *b);

/* A frame with no samples, or NULL. */
AVFrame *sound_describe(const SoundFormat *format);
/* Gives a frame this format, and room for samples. */
int sound_allocate(AVFrame *frame, const SoundFormat *format, int samples, int64_t pts);

/* Frames go in with pts in samples. */
int sound_add_source(AVFilterGraph *graph, const SoundFormat *format, AVFilterContext **source,
                     FlnError *error);
int sound_read_sink(const AVFilterContext *sink, SoundFormat *format, FlnError *error);

/* Checks the names in an -af chain. */
int sound_check_spec(const ChainSpec *spec, FlnError *error);
/* With no `out`, frames leave as the filters make them. */
int sound_graph_open(SoundGraph *graph, const ChainSpec *spec, const SoundFormat *in,
                     const SoundFormat *out, DryRun dry_run, FlnError *error);
void sound_graph_close(SoundGraph *graph);
