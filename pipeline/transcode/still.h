#pragma once

#include "pipeline/transcode/filter_graph.h"
#include "pipeline/transcode/input.h"

/* If `overlay` is FFmpeg's filter of that name, and only lays the one picture of `input` over its
 * first input at a fixed place, makes it our stage. Its second inlet must come from that input. */
int overlay_take_still(Vertex *overlay, Input *input, NodeSet *set, FlnError *error);
