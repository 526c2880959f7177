/* The text of a linear filter chain, video or audio, in FFmpeg's syntax. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { MAX_STAGES = 64 };

typedef enum Device { DEVICE_ANY, DEVICE_CPU, DEVICE_GPU } Device;

static inline const char *device_name(Device device)
{
    return device == DEVICE_GPU ? "gpu" : "cpu";
}

typedef struct FilterSpec {
    char *name;
    char *arguments; /* "" for none */
    Device pin;
} FilterSpec;

typedef struct ChainSpec {
    FilterSpec filters[MAX_STAGES];
    int count;
} ChainSpec;

/* One of FFmpeg's names for a filter that takes or gives CUDA frames. It is pinned to the GPU
 * unless it says otherwise. */
bool filter_is_nvidias(const char *name);

/* Splits "a=x:y,b@gpu" into filters. Free the result whether or not this succeeds. */
int spec_parse(ChainSpec *spec, const char *text, FlnError *error);
void spec_free(ChainSpec *spec);
/* Whether the text is a graph, and no chain. */
bool spec_branches(const char *text);

/* The parts of that which graphs share. `before` is the filter that a comma joins it to, or NULL.
 */
const char *spec_skip_space(const char *text);
int spec_parse_filter(FilterSpec *filter, const FilterSpec *before, const char **text,
                      FlnError *error);

/* Steps through "1:2:key=value". Start from {.rest = arguments}. */
typedef struct Argument {
    const char *rest;
    char *key; /* NULL for a value given by position */
    char *value;
} Argument;

/* Returns 1 with the next argument or 0 at the end. Stopping early needs argument_free(). */
int argument_next(Argument *argument, FlnError *error);
void argument_free(Argument *argument);
