#pragma once

#include "encode/track.h"
#include "pipeline/transcode/node.h"

/* Gives a wire's frames to a track. `why_empty` is why no video frame might come, or NULL. */
int encoder_node_add(NodeSet *set, Track *track, Wire *wire, const char *why_empty, Node **node,
                     FlnError *error);
