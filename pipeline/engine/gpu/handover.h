/* Takes a stage's carryover to the GPU and back. Both wait for their copies, and need gpu_enter().
 */
#pragma once

#include "pipeline/engine/gpu/batch.h"

/* `pool` has the format of the stage's input, and of its frames only `planes` move. */
int carryover_upload(Carryover *carryover, const Streams *streams, int index, const FramePool *pool,
                     const bool planes[MAX_PLANES], FlnError *error);
int carryover_download(Carryover *carryover, const Streams *streams, int index,
                       const bool planes[MAX_PLANES], FlnError *error);
