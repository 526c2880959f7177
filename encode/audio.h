#pragma once

#include "encode/sound_encoder.h"

/* The frame stays the caller's. */
typedef int SoundTaker(Track *track, AVFrame *frame, FlnError *error);

static inline bool is_pcm(enum AVCodecID id)
{
    return id >= AV_CODEC_ID_PCM_S16LE && id < AV_CODEC_ID_ADPCM_IMA_QT;
}

/* As audio_track_open(), for a track whose header is written already: it decodes sound described by
 * `parameters`, and encodes it in `format` with no filters or options. */
int audio_track_take_over(Track *track, const AVCodecParameters *parameters,
                          const SoundFormat *format, PacketWriter write, FlnError *error);
/* For a track that takes sound. The first frame describes it, and may have no samples. */
int audio_track_put_frame(Track *track, AVFrame *frame, FlnError *error);
/* A track that only decodes, and gives `take` its frames: at least one, and all of one format. */
int audio_tap_open(Track *track, SoundTaker *take, SoundFormat *format, FlnError *error);
