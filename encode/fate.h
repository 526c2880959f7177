/* What becomes of a stream in an output: it is copied, encoded or dropped. */
#pragma once

#include "encode/selection.h"
#include "encode/track.h"

/* Fails if a -c names no encoder, whatever tracks an input may have. */
int check_encoder_names(const Flags *flags, FlnError *error);

/* For the track that follows `tracks[count - 1]`, and has no stream yet. Sets its encoder, and
 * returns whether it is kept. `name` is the output's. */
int track_decide_fate(Track *tracks, int count, const Feed *feed, const char *name,
                      FlnError *error);
