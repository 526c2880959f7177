/* One stream of the output, and how it is made from one of the input's. */
#pragma once

#include <libavcodec/bsf.h>

#include "base/dry_run.h"
#include "base/flow.h"
#include "encode/muxer.h"

typedef struct Track Track;
typedef struct VideoEncoder VideoEncoder;

/* The way from a track to its muxer. A track that takes over from another shares it. */
typedef struct TrackOutlet {
    Actor *writer; /* the thread that writes it, if the job has threads */
    PacedTrack paced;
    AVBSFContext *bsf;
    int64_t reached; /* the end of all that it has admitted */
    bool is_flushed;
} TrackOutlet;

struct Track {
    Muxer *muxer;
    Flags *flags;
    const Log *log;
    const atomic_bool *stop;
    AVStream *in, *out;     /* an attachment has no `in` */
    const AVCodec *encoder; /* NULL if it is copied */
    Cut before, after;      /* the input's cut, in the times that it gives, and the output's */
    bool is_cut_at_start;   /* by either */
    bool is_alone_in_input;
    int number;          /* among the tracks of all outputs */
    int64_t damaged;     /* packets */
    atomic_bool is_done; /* it has passed the end of its cut, or of its output */
    TrackOutlet *outlet;

    DryRun dry_run; /* of its filters */
    /* A track takes frames of video, frames of sound, or packets, by one of these. */
    VideoEncoder *video;
    bool takes_sound;
    /* Takes the packet's reference. NULL is the end, of frames of sound too. */
    int (*put)(Track *track, AVPacket *packet, FlnError *error);
    void (*close)(Track *track);
    void *state;
};

int copy_track_open(Track *track, FlnError *error);
int cover_track_open(Track *track, FlnError *error);
int audio_track_open(Track *track, FlnError *error);
int subtitle_track_open(Track *track, FlnError *error);

/* The last value that was given for this track, or NULL. */
const char *track_flag(const Track *track, const char *name);

/* Both cuts as one, for a track that no filter retimes. */
static inline Cut track_cut(const Track *track)
{
    return (Cut){FFMAX(track->before.start, track->after.start),
                 FFMIN(track->before.end, track->after.end)};
}

/* Once it has its stream. Takes -bsf, -disposition and -streamid. */
int track_begin(Track *track, FlnError *error);
/* Once that stream is described, and before the header. */
int track_ready(const Track *track, FlnError *error);
/* The packet stays the caller's. */
int track_put_packet(Track *track, const AVPacket *packet, FlnError *error);
/* Waits for the output's other tracks to come near `start`. Returns whether that is before the
 * output's end; the track has then reached `end`. */
bool track_admits(const Track *track, int64_t start, int64_t end);
/* Writes all that it holds back. A second call does nothing. */
int track_flush(Track *track, FlnError *error);
/* It will be given no more. It may leave track_flush() for the end of the job. */
int track_end(Track *track, FlnError *error);
void track_close(Track *track);

/* Moves a cue to the cut's clock and shortens it to fit. Returns whether any of it is left. */
bool track_cut_cue(const Track *track, AVPacket *packet);
/* Takes the packet's reference. Its time_base must be set. */
int track_write(const Track *track, AVPacket *packet, FlnError *error);

int track_open_decoder(const Track *track, const AVCodecParameters *parameters,
                       AVCodecContext **decoder, FlnError *error);
/* With the user's options set, so that a mistake in them is found early. */
int track_allocate_encoder(const Track *track, AVCodecContext **encoder, FlnError *error);
/* Opens it, and describes it in the output's stream. */
int track_open_encoder(const Track *track, AVCodecContext *encoder, FlnError *error);
/* These three leave the result alone if -aspect, -frames or -tag was not given. */
int track_display_aspect(const Track *track, AVRational *aspect, FlnError *error);
int track_frame_limit(const Track *track, int64_t *limit, FlnError *error);
int track_apply_tag(const Track *track, FlnError *error);

enum { STREAM_TEXT = 96 };

/* "track 2 (audio, ac3, fra)" */
void describe_stream(const AVStream *stream, char text[STREAM_TEXT]);
