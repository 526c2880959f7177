#include "encode/sound_encoder.h"

enum { FREE_FRAME_SIZE = 1024 }; /* for encoders that take any */

int sound_encoder_prepare(SoundEncoder *encoder, const SoundFormat *format, FlnError *error)
{
    AVCodecContext *codec = encoder->codec;
    encoder->format = *format;
    codec->sample_fmt = format->sample_fmt;
    codec->sample_rate = format->rate;
    codec->ch_layout = format->layout;
    codec->time_base = (AVRational){1, format->rate};
    if (!(encoder->fifo = av_audio_fifo_alloc(format->sample_fmt, format->layout.nb_channels,
                                              FREE_FRAME_SIZE)) ||
        !(encoder->frame = av_frame_alloc()) || !(encoder->packet = av_packet_alloc()))
        return fail_memory(error);
    return 0;
}

static int encode(SoundEncoder *encoder, const Track *track, const AVFrame *frame, FlnError *error)
{
    int status = avcodec_send_frame(encoder->codec, frame);
    while (status >= 0 && (status = avcodec_receive_packet(encoder->codec, encoder->packet)) >= 0) {
        encoder->packet->time_base = encoder->codec->time_base;
        TRY(encoder->write(track, encoder->packet, error));
    }
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF
               ? 0
               : check(error, status, "encode the sound");
}

static int encode_from_fifo(SoundEncoder *encoder, Track *track, bool to_the_end, FlnError *error)
{
    const AVRational base = encoder->codec->time_base;
    const int size = encoder->codec->frame_size ? encoder->codec->frame_size : FREE_FRAME_SIZE;
    for (int count; (count = FFMIN(av_audio_fifo_size(encoder->fifo), size)) &&
                    (count == size || to_the_end);) {
        if (!track_admits(track, to_microseconds(encoder->next, base),
                          to_microseconds(encoder->next + count, base))) {
            track->is_done = encoder->is_refused = true;
            av_audio_fifo_reset(encoder->fifo);
            break;
        }
        if (sound_allocate(encoder->frame, &encoder->format, count, encoder->next) < 0 ||
            av_audio_fifo_read(encoder->fifo, (void **)encoder->frame->extended_data, count) < 0)
            return fail_memory(error);
        encoder->next += count;
        TRY(encode(encoder, track, encoder->frame, error));
    }
    return 0;
}

int sound_encoder_put(SoundEncoder *encoder, Track *track, const AVFrame *frame, FlnError *error)
{
    if (frame &&
        av_audio_fifo_write(encoder->fifo, (void **)frame->extended_data, frame->nb_samples) < 0)
        return fail_memory(error);
    TRY(encode_from_fifo(encoder, track, !frame, error));
    return frame ? 0 : encode(encoder, track, NULL, error);
}

void sound_encoder_close(SoundEncoder *encoder)
{
    avcodec_free_context(&encoder->codec);
    if (encoder->fifo)
        av_audio_fifo_free(encoder->fifo);
    av_frame_free(&encoder->frame);
    av_packet_free(&encoder->packet);
}
