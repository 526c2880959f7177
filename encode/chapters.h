#pragma once

#include <libavformat/avformat.h>

#include "base/error.h"
#include "base/ticks.h"

/* Those within `cut`, which counts from the input's start, shortened and moved to fit it. */
int chapters_carry(AVFormatContext *output, const AVFormatContext *input, Cut cut, FlnError *error);
/* Shortens or removes those that reach past `end`, in microseconds. */
void chapters_end_at(AVFormatContext *output, int64_t end);
