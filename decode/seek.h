#pragma once

#include <string.h>

#include <libavformat/avformat.h>

#include "base/error.h"

/* AVI stamps a frame with its turn to be decoded, and says nothing of when it is shown. */
static inline bool has_only_decoding_times(const AVFormatContext *container)
{
    return !strcmp(container->iformat->name, "avi");
}

/* Moves to a place from which the video reaches `target` (the input's own time, in microseconds)
 * with no frame missing, and `margin` further back. Where seeking cannot be trusted, it stays at
 * the start. Sets `keyframe` to the pts of the first video packet worth decoding, or
 * AV_NOPTS_VALUE. */
int seek_before(AVFormatContext *container, const AVStream *video, int64_t target, int64_t margin,
                int64_t *keyframe, FlnError *error);
