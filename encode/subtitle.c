/* Text subtitles, from one format into another. */
#include "encode/track.h"

#include <string.h>

enum { LONGEST_CUE = 1 << 16 };

typedef struct Subtitles {
    AVCodecContext *decoder, *encoder;
} Subtitles;

static int encode_cue(Track *track, AVSubtitle *cue, AVPacket *packet, FlnError *error)
{
    const Subtitles *subtitles = track->state;
    const AVRational base = packet->time_base;
    const int64_t pts = packet->pts, duration = packet->duration;
    av_packet_unref(packet);
    if (av_new_packet(packet, LONGEST_CUE) < 0)
        return fail_memory(error);
    cue->start_display_time = 0;
    const int size = avcodec_encode_subtitle(subtitles->encoder, packet->data, packet->size, cue);
    if (size <= 0) {
        track->damaged += size < 0;
        return 0;
    }
    av_shrink_packet(packet, size);
    packet->time_base = base;
    packet->pts = packet->dts = pts;
    packet->duration = duration;
    const int64_t start = to_microseconds(pts, base);
    return track_admits(track, start, start) ? track_write(track, packet, error) : 0;
}

static int put(Track *track, AVPacket *packet, FlnError *error)
{
    const Subtitles *subtitles = track->state;
    if (!packet || packet->pts == AV_NOPTS_VALUE || !track_cut_cue(track, packet))
        return 0;
    AVSubtitle cue;
    int has_cue = 0;
    track->damaged += avcodec_decode_subtitle2(subtitles->decoder, &cue, &has_cue, packet) < 0;
    if (!has_cue)
        return 0;
    const int status = cue.num_rects ? encode_cue(track, &cue, packet, error) : 0;
    avsubtitle_free(&cue);
    return status;
}

static void close_subtitles(Track *track)
{
    Subtitles *subtitles = track->state;
    avcodec_free_context(&subtitles->decoder);
    avcodec_free_context(&subtitles->encoder);
}

int subtitle_track_open(Track *track, FlnError *error)
{
    Subtitles *subtitles = track->state = av_mallocz(sizeof *subtitles);
    if (!subtitles)
        return fail_memory(error);
    track->put = put;
    track->close = close_subtitles;
    TRY(track_open_decoder(track, track->in->codecpar, &subtitles->decoder, error));
    TRY(track_allocate_encoder(track, &subtitles->encoder, error));
    const AVCodecContext *decoder = subtitles->decoder;
    AVCodecContext *encoder = subtitles->encoder;
    encoder->time_base = (AVRational){1, 1000};
    if (decoder->subtitle_header) {
        /* The styles; encoders read them as a string. */
        if (!(encoder->subtitle_header = av_mallocz((size_t)decoder->subtitle_header_size + 1)))
            return fail_memory(error);
        memcpy(encoder->subtitle_header, decoder->subtitle_header,
               (size_t)decoder->subtitle_header_size);
        encoder->subtitle_header_size = decoder->subtitle_header_size;
    }
    return track_open_encoder(track, encoder, error);
}
