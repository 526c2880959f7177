#pragma once

#include "base/flags.h"

/* Moves to a place from which the video reaches `target` (the input's own time, in microseconds)
 * with no frame missing, and `margin` further back. Where seeking cannot be trusted, it stays at
 * the start. Sets `keyframe` to the pts of the first video packet worth decoding, or
 * AV_NOPTS_VALUE. */
int seek_before(AVFormatContext *container, const AVStream *video, int64_t target, int64_t margin,
                int64_t *keyframe, FlnError *error);
