/* A node that is libavfilter's: a filter with other pads than one video in and one out, or a run of
 * audio filters. It asks for whichever input its filter is waiting for. */
#pragma once

#include "base/lavfi.h"
#include "pipeline/transcode/node.h"

/* The text has this many open inputs and outputs. The caller connects the ports, and sets each
 * wire's type. */
int mixer_add(NodeSet *set, const char *text, const char *sws_flags, int inputs, int outputs,
              Node **node, FlnError *error);
bool node_is_mixer(const Node *node);

/* Sets each wire's `foreseen` from those of its ports, without running. */
int mixer_foresee(Node *node, FlnError *error);
