/* An input of a job, and its two nodes. One reads it and decodes its video. The other takes the
 * rest of its packets to their tracks, and decodes the sound that graphs read. */
#pragma once

#include "decode/source.h"
#include "encode/track.h"
#include "pipeline/route/footage.h"
#include "pipeline/transcode/node.h"

/* A track whose frames go to a wire. */
typedef struct Tap Tap;

typedef struct Input {
    const char *name;
    Flags flags;
    bool is_generated; /* by -f lavfi, so that there is no source */
    Source source;
    Footage footage;    /* if a chain needs to know it */
    FootageNeed looked; /* and how closely */
    bool has_footage;
    double read_rate; /* or 0 */

    Node *reader, *carrier; /* NULL if nothing is taken from it */
    Queue packets;
    Track **tracks; /* that take packets, those of taps included */
    int track_count;
    Tap **taps;
    int tap_count;
} Input;

/* Start from {name, flags}. Close it even after a failure. */
int input_open(Input *input, NodeSet *set, FlnError *error);
/* The source must be closed before the nodes, whose memory its decoder may use; the rest after. */
void input_close(Input *input);

/* These three say what is taken from it. It decodes only one video. `uses_nvdec` is a wish. */
int input_decode_video(Input *input, NodeSet *set, AVStream *stream, bool uses_nvdec, Wire **wire,
                       FlnError *error);
int input_decode_sound(Input *input, NodeSet *set, AVStream *stream, Wire **wire, FlnError *error);
int input_feed_track(Input *input, NodeSet *set, Track *track, FlnError *error);
/* Then: goes to `time` after its cut's start. */
int input_seek(Input *input, int64_t time, FlnError *error);

/* Packets of sound and subtitles that could not be decoded. */
int64_t input_damage(const Input *input);
