/* An input as one sequence of items in file order: the chosen video's frames, and other streams'
 * packets. Times count from the start of the input's cut. One thread reads it. */
#pragma once

#include "decode/holes.h"
#include "decode/orientation.h"
#include "decode/outliers.h"
#include "decode/timeline.h"
#include "decode/video.h"

typedef struct Source {
    Demuxer demuxer;
    Flags *flags;
    const Log *log;
    Cut cut;       /* -ss, -t and -to of the input */
    int64_t shift; /* the time that a job gives the cut's start: -itsoffset and -copyts */
    PacketReader reader;
    Outliers outliers;
    HoleFinder holes;
    Timeline timeline;
    VideoDecoder video;       /* its `codec` is NULL if no video is decoded */
    bool gives_video_packets; /* as well as their frames, for a track that copies them */
    bool turns_upright;
    char orientation[ORIENTATION_TEXT]; /* filters, by the first frame */
    int64_t first_keyframe;             /* after a seek; video before it is not decoded */
    int64_t frames;
    int64_t hole_count, first_hole, hole_time;
    bool input_ended, video_ended;
} Source;

typedef enum Item { ITEM_FRAME, ITEM_PACKET } Item;

/* It must not move after this. Close it even after a failure. */
int source_open(Source *source, const char *path, Flags *flags, const Log *log,
                const atomic_bool *stop, FlnError *error);
/* The same input with a decoder for the same video, and no messages. Close it likewise. */
int source_open_again(Source *again, const Source *source, FlnError *error);
void source_close(Source *source);

AVStream *source_first_video(const Source *source);
int source_decode(Source *source, AVStream *stream, AVBufferRef *device, FlnError *error);
/* After that: fails if an option of the input was left untaken. */
int source_check_flags(const Source *source, FlnError *error);
/* Before reading: goes to where the video can be decoded from `time` on, and `margin` further back
 * for the other streams' sake. Frames from before `time` may still come. */
int source_seek(Source *source, int64_t time, int64_t margin, FlnError *error);
/* Returns which of the two it filled, or AVERROR_EOF. */
int source_read(Source *source, AVFrame *frame, AVPacket *packet, FlnError *error);
/* Only the video's next frame. */
int source_read_frame(Source *source, AVFrame *frame, FlnError *error);
/* Reports all the damage met so far in one warning, or error under --strict. */
int source_report_damage(const Source *source, int64_t other_damage, FlnError *error);

/* Of the cut, in microseconds; 0 if the input does not say, or says something absurd. */
int64_t source_duration(const Source *source);
/* The same with the repeats of -stream_loop. */
int64_t source_total_duration(const Source *source);
/* The same, or else a guess from the file's size; 0 for a pipe. */
int64_t source_likely_duration(const Source *source);

static inline int fail_no_frame(const Source *source, FlnError *error)
{
    return fail(error, AVERROR_INVALIDDATA, "no frame of %s could be decoded.",
                source->demuxer.name);
}
