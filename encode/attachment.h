#pragma once

#include "encode/track.h"

/* -attach: opens a track that has no `in`, and holds the file. */
int attachment_track_open(Track *track, const char *path, FlnError *error);
