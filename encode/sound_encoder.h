/* Cuts a run of samples into the frames that an audio encoder wants, and writes its packets. */
#pragma once

#include <libavutil/audio_fifo.h>

#include "encode/sound_graph.h"
#include "encode/track.h"

typedef int (*PacketWriter)(const Track *track, AVPacket *packet, FlnError *error);

/* Start from {codec, write}, with a codec that is not open. */
typedef struct SoundEncoder {
    AVCodecContext *codec;
    PacketWriter write;
    SoundFormat format;
    int64_t next;    /* the time of the FIFO's first sample, in samples */
    bool is_refused; /* the output has ended */
    AVAudioFifo *fifo;
    AVFrame *frame;
    AVPacket *packet;
} SoundEncoder;

/* The caller then opens the codec. */
int sound_encoder_prepare(SoundEncoder *encoder, const SoundFormat *format, FlnError *error);
/* NULL is the end. Sets track->is_done once the output has ended. */
int sound_encoder_put(SoundEncoder *encoder, Track *track, const AVFrame *frame, FlnError *error);
void sound_encoder_close(SoundEncoder *encoder);
