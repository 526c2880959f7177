/* Sound that is decoded, filtered and encoded. Gaps are filled and overlaps trimmed on the way in,
 * so that from there on counting samples keeps it in sync. */
#include "encode/audio.h"

#include <math.h>

#include "base/sample_rate.h"
#include "encode/sound_choice.h"

enum {
    JITTER = 12000,         /* microseconds by which a timestamp may be off and mean nothing */
    LONGEST_GAP = 6 * 3600, /* seconds; a longer one is a broken timestamp */
    TAKE_OVER_BITS = 2,     /* a sample: 192 kb/s for stereo at 48 kHz */
};

typedef struct Audio {
    AVCodecContext *decoder; /* NULL if it takes frames */
    ChainSpec spec;
    SoundGraph graph;
    SoundFormat out;
    SoundEncoder encoder;
    SoundTaker *take; /* in place of an encoder */
    AVFrame *decoded, *filtered;
    int64_t next_in;  /* in samples of the graph's input */
    int64_t next_out; /* in samples of its output */
    int64_t clipped;
    bool has_input, has_output, warned_of_mix;
} Audio;

/* Keeps the samples from `start` to `end`; the frame's pts counts samples. May leave none. */
static int trim(AVFrame *frame, int64_t start, int64_t end)
{
    const int skipped = (int)av_clip64(start - frame->pts, 0, frame->nb_samples);
    const int kept = (int)av_clip64(end - frame->pts, skipped, frame->nb_samples) - skipped;
    if (skipped && kept) {
        TRY(av_frame_make_writable(frame));
        TRY(av_samples_copy(frame->extended_data, frame->extended_data, 0, skipped, kept,
                            frame->ch_layout.nb_channels, frame->format));
    }
    frame->pts += skipped;
    frame->nb_samples = kept;
    return 0;
}

static int64_t count_clipped(const AVFrame *frame)
{
    const int channels = frame->ch_layout.nb_channels;
    const int planes = av_sample_fmt_is_planar(frame->format) ? channels : 1;
    const enum AVSampleFormat type = av_get_packed_sample_fmt(frame->format);
    int64_t clipped = 0;
    for (int plane = 0; plane < planes; plane++) {
        const void *data = frame->extended_data[plane];
        for (int i = 0; i < frame->nb_samples * (channels / planes); i++)
            clipped += type == AV_SAMPLE_FMT_FLT   ? fabsf(((const float *)data)[i]) > 1
                       : type == AV_SAMPLE_FMT_DBL ? fabs(((const double *)data)[i]) > 1
                       : type == AV_SAMPLE_FMT_S16 ? abs(((const int16_t *)data)[i]) >= INT16_MAX
                       : type == AV_SAMPLE_FMT_S32 ? llabs(((const int32_t *)data)[i]) >= INT32_MAX
                                                   : 0;
    }
    return clipped;
}

static int queue_filtered(Track *track, AVFrame *frame, FlnError *error)
{
    Audio *audio = track->state;
    const AVRational base = {1, audio->out.rate};
    const int64_t start = to_ticks(track->after.start, base),
                  end = to_ticks(track->after.end, base);
    if (!audio->has_output) {
        audio->next_out =
            frame->pts == AV_NOPTS_VALUE
                ? 0
                : av_rescale_q(frame->pts, av_buffersink_get_time_base(audio->graph.sink), base);
        audio->encoder.next = FFMAX(audio->next_out - start, 0);
        audio->has_output = true;
    }
    frame->pts = audio->next_out;
    audio->next_out += frame->nb_samples;
    track->is_done |= audio->next_out >= end;
    if (trim(frame, start, end) < 0)
        return fail_memory(error);
    audio->clipped += audio->spec.count ? count_clipped(frame) : 0;
    frame->time_base = base;
    return !frame->nb_samples ? 0
           : audio->take      ? audio->take(track, frame, error)
                              : sound_encoder_put(&audio->encoder, track, frame, error);
}

/* A filter such as apad never ends, and a gap may be hours long. */
static bool wants_more(const Track *track)
{
    const Audio *audio = track->state;
    const AVRational base = {1, audio->out.rate};
    return !*track->stop && !audio->encoder.is_refused &&
           audio->next_out < to_ticks(track->after.end, base) &&
           audio->encoder.next < to_ticks(track->muxer->end, base);
}

/* NULL drains the graph. */
static int filter(Track *track, AVFrame *frame, FlnError *error)
{
    Audio *audio = track->state;
    audio->next_in += frame ? frame->nb_samples : 0;
    int status = av_buffersrc_add_frame(audio->graph.source, frame);
    while (status >= 0 && wants_more(track)) {
        av_frame_unref(audio->filtered);
        if ((status = av_buffersink_get_frame(audio->graph.sink, audio->filtered)) >= 0)
            TRY(queue_filtered(track, audio->filtered, error));
    }
    track->is_done |= !wants_more(track);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF
               ? 0
               : check(error, status, "filter the sound");
}

static int fill_gap(Track *track, int64_t until, FlnError *error)
{
    Audio *audio = track->state;
    const SoundFormat *in = &audio->graph.in;
    AVFrame *silence = av_frame_alloc();
    int status = silence ? 0 : fail_memory(error);
    while (status >= 0 && audio->next_in < until && wants_more(track)) {
        const int count = (int)FFMIN(until - audio->next_in, in->rate);
        if (sound_allocate(silence, in, count, audio->next_in) < 0 ||
            av_samples_set_silence(silence->extended_data, 0, count, in->layout.nb_channels,
                                   in->sample_fmt) < 0)
            status = fail_memory(error);
        else
            status = filter(track, silence, error);
    }
    av_frame_free(&silence);
    return status;
}

static int follow_format(Track *track, AVFrame *frame, FlnError *error)
{
    Audio *audio = track->state;
    const SoundFormat format = sound_format(frame->format, frame->sample_rate, &frame->ch_layout);
    av_channel_layout_uninit(&frame->ch_layout);
    frame->ch_layout = format.layout;
    if (sound_formats_match(&format, &audio->graph.in))
        return 0;
    if (format.layout.nb_channels >
            FFMAX(audio->graph.in.layout.nb_channels, audio->out.layout.nb_channels) &&
        !audio->warned_of_mix && !track_flag(track, "ac")) {
        audio->warned_of_mix = true;
        TRY(log_loss(
            track->log, error,
            "track %d grows to %d channels, which are mixed down to %d. -ac %d keeps them.",
            track->in->index, format.layout.nb_channels, audio->out.layout.nb_channels,
            format.layout.nb_channels));
    }
    if (audio->has_input)
        TRY(filter(track, NULL, error));
    audio->next_in = av_rescale(audio->next_in, format.rate, audio->graph.in.rate);
    sound_graph_close(&audio->graph);
    return sound_graph_open(&audio->graph, &audio->spec, &format, &audio->out, track->dry_run,
                            error);
}

static int take_decoded(Track *track, AVFrame *frame, FlnError *error)
{
    Audio *audio = track->state;
    TRY(follow_format(track, frame, error));
    const AVRational base = {1, frame->sample_rate};
    const int64_t end = to_ticks(track->before.end, base);
    int64_t pts = frame->pts == AV_NOPTS_VALUE ? audio->next_in
                                               : av_rescale_q(frame->pts, frame->time_base, base);
    const int64_t error_allowed =
        FFMAX(to_ticks(JITTER, base), av_rescale_q(1, frame->time_base, base));
    if (!audio->has_input)
        audio->next_in = FFMAX(pts, to_ticks(track->before.start, base));
    else if (FFABS(pts - audio->next_in) <= error_allowed ||
             pts - audio->next_in > (int64_t)LONGEST_GAP * base.den)
        pts = audio->next_in;
    TRY(fill_gap(track, FFMIN(pts, end), error));
    frame->pts = pts;
    track->is_done |= pts + frame->nb_samples >= end;
    if (trim(frame, audio->next_in, end) < 0)
        return fail_memory(error);
    audio->has_input |= frame->nb_samples > 0;
    return frame->nb_samples ? filter(track, frame, error) : 0;
}

static int describe_silence(Track *track, FlnError *error)
{
    const Audio *audio = track->state;
    AVFrame *empty = sound_describe(&audio->out);
    const int status = empty ? audio->take(track, empty, error) : fail_memory(error);
    av_frame_free(&empty);
    return status;
}

static int finish(Track *track, FlnError *error)
{
    Audio *audio = track->state;
    if (audio->has_input)
        TRY(filter(track, NULL, error));
    if (audio->take)
        return audio->has_output ? 0 : describe_silence(track, error);
    TRY(audio->encoder.fifo ? sound_encoder_put(&audio->encoder, track, NULL, error) : 0);
    if (!audio->clipped)
        return 0;
    return log_loss(track->log, error,
                    "track %d clips: %" PRId64
                    " samples pass full scale after -af. Lower the volume.",
                    track->in->index, audio->clipped);
}

static int put(Track *track, AVPacket *packet, FlnError *error)
{
    Audio *audio = track->state;
    if (packet && !packet->size)
        return 0;
    if (!audio->decoder)
        return finish(track, error);
    /* FFmpeg 5.1's PCM decoders refuse to be told of a new rate. */
    if (packet && is_pcm(audio->decoder->codec_id) && packet_sample_rate(packet)) {
        audio->decoder->sample_rate = packet_sample_rate(packet);
        av_packet_free_side_data(packet);
    }
    int status = avcodec_send_packet(audio->decoder, packet);
    while (status >= 0 && (status = avcodec_receive_frame(audio->decoder, audio->decoded)) >= 0) {
        audio->decoded->time_base = track->in->time_base;
        TRY(track->is_done ? 0 : take_decoded(track, audio->decoded, error));
    }
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    /* A seek may land within a packet. */
    const bool is_wanted = audio->has_input || !track->is_cut_at_start;
    track->damaged += status != AVERROR(EAGAIN) && status != AVERROR_EOF && is_wanted;
    return packet ? 0 : finish(track, error);
}

static void close_audio(Track *track)
{
    Audio *audio = track->state;
    avcodec_free_context(&audio->decoder);
    sound_encoder_close(&audio->encoder);
    sound_graph_close(&audio->graph);
    spec_free(&audio->spec);
    av_frame_free(&audio->decoded);
    av_frame_free(&audio->filtered);
}

/* With no parameters, it takes frames. */
static int begin(Track *track, const AVCodecParameters *parameters, FlnError *error)
{
    Audio *audio = track->state = av_mallocz(sizeof *audio);
    if (!audio)
        return fail_memory(error);
    track->put = put;
    track->close = close_audio;
    audio->graph.keeps_delay = track->flags->defaults.keeps_filter_delay;
    if (!(audio->decoded = av_frame_alloc()) || !(audio->filtered = av_frame_alloc()))
        return fail_memory(error);
    return parameters ? track_open_decoder(track, parameters, &audio->decoder, error) : 0;
}

/* By what the stream's header says, so that the output's header need not wait for any sound. */
static SoundFormat declared_format(const Track *track)
{
    const AVCodecContext *decoder = ((const Audio *)track->state)->decoder;
    return sound_format(decoder->sample_fmt == AV_SAMPLE_FMT_NONE ? AV_SAMPLE_FMT_FLTP
                                                                  : decoder->sample_fmt,
                        track->in->codecpar->sample_rate, &track->in->codecpar->ch_layout);
}

static int open_encoder(Track *track, const SoundFormat *in, FlnError *error)
{
    Audio *audio = track->state;
    TRY(sound_graph_open(&audio->graph, &audio->spec, in, NULL, track->dry_run, error));
    TRY(sound_choose(track, &audio->graph.out, &audio->out, error));
    sound_graph_close(&audio->graph);
    TRY(sound_graph_open(&audio->graph, &audio->spec, in, &audio->out, track->dry_run, error));
    TRY(sound_encoder_prepare(&audio->encoder, &audio->out, error));
    TRY(track_open_encoder(track, audio->encoder.codec, error));
    return track_ready(track, error);
}

int audio_track_open(Track *track, FlnError *error)
{
    const char *text = track_flag(track, "filter");
    const bool branches = text && spec_branches(text);
    track->takes_sound |= branches;
    TRY(begin(track, track->takes_sound ? NULL : track->in->codecpar, error));
    Audio *audio = track->state;
    TRY(spec_parse(&audio->spec, text && !branches ? text : "", error));
    TRY(sound_check_spec(&audio->spec, error));
    audio->encoder.write = track_write;
    TRY(track_allocate_encoder(track, &audio->encoder.codec, error));
    if (track->takes_sound) {
        muxer_expect_start(track->muxer);
        return 0;
    }
    const SoundFormat in = declared_format(track);
    return open_encoder(track, &in, error);
}

int audio_track_put_frame(Track *track, AVFrame *frame, FlnError *error)
{
    const Audio *audio = track->state;
    if (!audio->encoder.fifo) {
        const SoundFormat in = sound_format(frame->format, frame->sample_rate, &frame->ch_layout);
        pthread_mutex_lock(&track->muxer->setup);
        const int status = open_encoder(track, &in, error);
        pthread_mutex_unlock(&track->muxer->setup);
        TRY(status);
        TRY(muxer_start(track->muxer, error));
    }
    return frame->nb_samples ? take_decoded(track, frame, error) : 0;
}

int audio_tap_open(Track *track, SoundTaker *take, SoundFormat *format, FlnError *error)
{
    TRY(begin(track, track->in->codecpar, error));
    Audio *audio = track->state;
    audio->take = take;
    *format = audio->out = declared_format(track);
    return sound_graph_open(&audio->graph, &audio->spec, format, format, DRY_RUN_OFF, error);
}

int audio_track_take_over(Track *track, const AVCodecParameters *parameters,
                          const SoundFormat *format, PacketWriter write, FlnError *error)
{
    TRY(begin(track, parameters, error));
    Audio *audio = track->state;
    audio->out = *format;
    TRY(sound_graph_open(&audio->graph, &audio->spec, format, format, track->dry_run, error));
    audio->encoder = (SoundEncoder){avcodec_alloc_context3(track->encoder), write};
    if (!audio->encoder.codec)
        return fail_memory(error);
    audio->encoder.codec->bit_rate =
        (int64_t)format->layout.nb_channels * format->rate * TAKE_OVER_BITS;
    TRY(sound_encoder_prepare(&audio->encoder, format, error));
    return check(error, avcodec_open2(audio->encoder.codec, track->encoder, NULL),
                 "convert the sound");
}
