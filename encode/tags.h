/* Tags and chapters, carried over and then changed as -metadata says. */
#pragma once

#include "encode/selection.h"
#include "encode/track.h"

/* Marks the output of `--part`, and is never carried over. */
#define PART_TAG "framelane_part"

int tags_carry_track(const Track *track, FlnError *error);
/* After every track is there. `cut` is the output's. */
int tags_carry_file(Muxer *muxer, const Feeds *feeds, Cut cut, Flags *flags, const Log *log,
                    FlnError *error);
/* Sets a tag of our own, and has MP4 keep it. */
int tags_add_own(Muxer *muxer, const char *key, const char *value, const Log *log, FlnError *error);
