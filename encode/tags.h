/* Tags and chapters, carried over and then changed as -metadata says. */
#pragma once

#include "encode/track.h"

/* Marks the output of `--part`, and is never carried over. */
#define PART_TAG "framelane_part"

int tags_carry_track(const Track *track, FlnError *error);
/* After every track is there. `cut` is in the input's time, counted from its start. */
int tags_carry_file(Muxer *muxer, const AVFormatContext *input, Cut cut, Flags *flags,
                    const Log *log, FlnError *error);
/* Sets a tag of our own, and has MP4 keep it. */
int tags_add_own(Muxer *muxer, const char *key, const char *value, const Log *log, FlnError *error);
