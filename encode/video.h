/* The encoder of a track's frames. It opens on the first, which has all that the header needs. */
#pragma once

#include "base/format.h"
#include "encode/keyframes.h"
#include "encode/passes.h"
#include "encode/rate_fitter.h"
#include "encode/side_data.h"
#include "encode/timecode.h"

enum { REMEMBERED_FRAMES = 512 }; /* more than any encoder holds back */

struct VideoEncoder {
    Track *track;
    AVCodecContext *codec;
    AVPacket *packet;
    enum AVPixelFormat forced_pix_fmt;
    AVRational display_aspect; /* from -aspect, or 0 */
    AVRational tick;           /* by -enc_time_base, or 0 */
    int64_t frame_limit;
    bool ends_output; /* at that limit */
    RateFitter fitter;
    Keyframes keyframes;
    Passes passes;
    Cut span; /* of the output's time; frames outside it belong to other parts */

    /* Set before the first frame is put. */
    VideoFormat source;    /* of the frames that go into the chain */
    AVRational frame_rate; /* of those that leave it */
    Timecode timecode;
    bool may_use_gpu;
    int gpu; /* from --gpu */
    /* Called between opening the encoder and writing the header, or NULL. */
    int (*on_open)(void *opaque, const VideoEncoder *encoder, FlnError *error);
    void *opaque;

    _Atomic int64_t frames;
    _Atomic int quality; /* of the latest packet, times FF_QP2LAMBDA; or 0 */
    struct {
        int64_t pts, duration;
    } recent[REMEMBERED_FRAMES];
    int64_t packets;
    int64_t lead;  /* from decoding the first packet to showing it */
    AVFrame *held; /* a long frame, until it is known whether it is the last */
    SideData side_data;
    enum AVColorTransferCharacteristic transfer; /* of the first frame */
    bool hit_limit, ends_with_keyframe, warned_of_fields, warned_of_transfer;
};

/* Sets track->video. */
int video_track_open(Track *track, FlnError *error);
/* Whether the output can say no time but a frame's number. */
bool video_encoder_has_constant_rate(const VideoEncoder *encoder);
/* The format nearest to the chain's that it can take; a ChooseOutput. */
int video_encoder_choose(void *encoder, VideoFormat *format, bool *on_gpu, FlnError *error);
/* Of a sample, by -aspect. */
AVRational video_encoder_aspect(const VideoEncoder *encoder, int width, int height);
/* The frame's time_base must be set. Sets track->is_done when it wants no more. */
int video_encoder_put(VideoEncoder *encoder, AVFrame *frame, FlnError *error);
/* Drains the encoder. Once it has seen `stop`, it goes on for at most `grace_ns`. */
int video_encoder_finish(VideoEncoder *encoder, const atomic_bool *stop, int64_t grace_ns,
                         FlnError *error);
