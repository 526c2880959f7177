/* What a group on the GPU would do. The cost model asks this too, so it needs no GPU. */
#pragma once

#include "pipeline/engine/segment.h"

enum {
    GPU_BATCHES = 3, /* in flight: one each for upload, compute and download */
    /* The most frames in a batch, of under and over a megabyte each. */
    SMALL_BATCH = 16,
    LARGE_BATCH = 8,
};

static inline int gpu_batches(const Settings *settings)
{
    return settings_use(settings, OPT_STREAMS) ? GPU_BATCHES : 1;
}

/* Whether a group between two host frames must carry this plane to the GPU and back. */
bool gpu_plane_crosses(StepRange range, int plane);
/* Input frames in one batch of such a group. */
int gpu_batch_size(const Settings *settings, StepRange range);
/* The most frames that such a group's windows hold, beside those in its batches. */
int gpu_window_frames(StepRange range);
