#include "encode/video.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>

#include "base/clock.h"
#include "base/stream.h"
#include "base/text.h"
#include "encode/fields.h"
#include "encode/nvenc.h"

static void close_video(Track *track)
{
    VideoEncoder *encoder = track->video;
    avcodec_free_context(&encoder->codec);
    av_packet_free(&encoder->packet);
    av_frame_free(&encoder->held);
    side_data_close(&encoder->side_data);
    rate_fitter_close(&encoder->fitter);
    keyframes_close(&encoder->keyframes);
    passes_close(&encoder->passes);
}

/* FFmpeg's words for the input's and the filters' clocks ask for what is done anyway. */
static int read_tick(VideoEncoder *encoder, FlnError *error)
{
    const char *text = track_flag(encoder->track, "enc_time_base");
    if (!text || av_match_name(text, "0,demux,filter") || !strcmp(text, "-1"))
        return 0;
    return parse_ratio("-enc_time_base", text, "1/1000", INT_MAX, &encoder->tick, error);
}

int video_track_open(Track *track, FlnError *error)
{
    VideoEncoder *encoder = track->state = track->video = av_malloc(sizeof *encoder);
    if (!encoder)
        return fail_memory(error);
    *encoder = (VideoEncoder){track, .forced_pix_fmt = AV_PIX_FMT_NONE, .frame_limit = INT64_MAX,
                              .span = {-ENDLESS, ENDLESS}, .side_data = {track, &encoder->source}};
    track->close = close_video;
    muxer_expect_start(track->muxer);
    const char *pix_fmt = track_flag(track, "pix_fmt");
    if (pix_fmt && (encoder->forced_pix_fmt = av_get_pix_fmt(pix_fmt)) == AV_PIX_FMT_NONE)
        return fail_usage(
            error, "there is no pixel format \"%s\". \"ffmpeg -pix_fmts\" lists them.", pix_fmt);
    TRY(track_display_aspect(track, &encoder->display_aspect, error));
    TRY(read_tick(encoder, error));
    TRY(track_frame_limit(track, &encoder->frame_limit, error));
    encoder->ends_output = encoder->frame_limit < INT64_MAX && !track->muxer->ends_with_frames;
    track->muxer->ends_with_frames |= encoder->ends_output;
    TRY(encoder->ends_output ? muxer_set_horizon(track->muxer, 0, error) : 0);
    if (!(encoder->packet = av_packet_alloc()))
        return fail_memory(error);
    TRY(rate_fitter_open(&encoder->fitter, track, error));
    TRY(keyframes_open(&encoder->keyframes, track, error));
    TRY(track_allocate_encoder(track, &encoder->codec, error));
    return passes_open(&encoder->passes, track, encoder->codec, error);
}

bool video_encoder_has_constant_rate(const VideoEncoder *encoder)
{
    const Muxer *muxer = encoder->track->muxer;
    return encoder_limits(encoder->track->encoder).frame_rates ||
           muxer_is(muxer, "avi,yuv4mpegpipe,mxf,mxf_d10,mxf_opatom,dv,gxf") ||
           (muxer->container->oformat->flags & AVFMT_NOTIMESTAMPS && !muxer_is(muxer, "null"));
}

/* The nearest that the encoder can say. */
static AVRational output_rate(const VideoEncoder *encoder)
{
    const AVRational *rates = encoder_limits(encoder->track->encoder).frame_rates;
    AVRational rate = rate_fitter_rate(&encoder->fitter, encoder->frame_rate);
    if (!rate.num)
        rate = (AVRational){25, 1};
    return rates ? rates[av_find_nearest_q_idx(rate, rates)] : rate;
}

/* The frames' own time base keeps a variable rate exact, wherever the output can say one. */
static void choose_clock(const VideoEncoder *encoder, AVRational time_base)
{
    AVCodecContext *codec = encoder->codec;
    codec->framerate = output_rate(encoder);
    codec->time_base = video_encoder_has_constant_rate(encoder) ? av_inv_q(codec->framerate)
                       : encoder->tick.num                      ? encoder->tick
                                                                : time_base;
    if (codec->codec_id == AV_CODEC_ID_MPEG4 && codec->time_base.den > UINT16_MAX)
        codec->time_base = (AVRational){1, 60000};
}

static int describe_pictures(AVCodecContext *codec, const AVFrame *frame, FlnError *error)
{
    codec->width = frame->width;
    codec->height = frame->height;
    codec->pix_fmt = frame->format;
    codec->sample_aspect_ratio = frame->sample_aspect_ratio;
    /* What the user gave, as with -color_trc, stands. */
    if (codec->color_range == AVCOL_RANGE_UNSPECIFIED)
        codec->color_range = frame->color_range;
    if (codec->colorspace == AVCOL_SPC_UNSPECIFIED)
        codec->colorspace = frame->colorspace;
    if (codec->color_primaries == AVCOL_PRI_UNSPECIFIED)
        codec->color_primaries = frame->color_primaries;
    if (codec->color_trc == AVCOL_TRC_UNSPECIFIED)
        codec->color_trc = frame->color_trc;
    if (codec->chroma_sample_location == AVCHROMA_LOC_UNSPECIFIED)
        codec->chroma_sample_location = frame->chroma_location;
    if (frame->hw_frames_ctx && !(codec->hw_frames_ctx = av_buffer_ref(frame->hw_frames_ctx)))
        return fail_memory(error);
    return 0;
}

/* Sets an option of the encoder's own, if it has it and the user has not given it. */
static int suggest(const VideoEncoder *encoder, const char *option, const char *value,
                   FlnError *error)
{
    const AVCodecContext *codec = encoder->codec;
    if (!codec->codec->priv_class || !av_opt_find(codec->priv_data, option, NULL, 0, 0) ||
        track_flag(encoder->track, option))
        return 0;
    return check(error, av_opt_set(codec->priv_data, option, value, 0), "set the encoder up");
}

/* With `may_fail`, it also asks for what the encoder may refuse. Returns whether it did. */
static int prepare(VideoEncoder *encoder, const AVFrame *frame, bool may_fail, FlnError *error)
{
    const Track *track = encoder->track;
    AVCodecContext *codec = encoder->codec;
    TRY(describe_pictures(codec, frame, error));
    TRY(is_nvenc(codec->codec) ? nvenc_prepare(track, codec, encoder->gpu, error) : 0);
    /* libvpx refuses VP8 with both alpha and its default of hidden reference frames. */
    if (codec->codec_id == AV_CODEC_ID_VP8 && pix_fmt_has_alpha(frame->format))
        TRY(suggest(encoder, "auto-alt-ref", "0", error));
    /* A keyframe that is forced must not have earlier B-frames coded after it. */
    TRY(suggest(encoder, "forced-idr", "1", error));
    TRY(passes_prepare(&encoder->passes, track, codec, error));
    const int tries_fields = fields_prepare_encoder(track, codec, frame, may_fail, error);
    TRY(tries_fields);
    const int tries_data =
        side_data_prepare_encoder(&encoder->side_data, codec, frame, may_fail, error);
    return tries_data ? tries_data : tries_fields;
}

static int open_codec(VideoEncoder *encoder, const AVFrame *frame, FlnError *error)
{
    const Track *track = encoder->track;
    const int may_fail = prepare(encoder, frame, true, error);
    TRY(may_fail);
    encoder->codec->log_level_offset = may_fail ? AV_LOG_TRACE : 0;
    int status = track_open_encoder(track, encoder->codec, error);
    encoder->codec->log_level_offset = 0;
    if (status < 0 && may_fail && !avcodec_is_open(encoder->codec)) {
        avcodec_free_context(&encoder->codec);
        TRY(track_allocate_encoder(track, &encoder->codec, error));
        choose_clock(encoder, frame->time_base);
        TRY(prepare(encoder, frame, false, error));
        status = track_open_encoder(track, encoder->codec, error);
    }
    return status < 0 && is_nvenc(track->encoder) && !avcodec_is_open(encoder->codec)
               ? nvenc_explain(track->encoder, frame, encoder->gpu, status, error)
               : status;
}

/* H.264 keeps such chroma, in profiles that browsers, phones and televisions do not decode. */
static void advise_on_chroma(const VideoEncoder *encoder)
{
    const Track *track = encoder->track;
    const AVPixFmtDescriptor *chosen = av_pix_fmt_desc_get(encoder->codec->pix_fmt);
    if (track->encoder->id == AV_CODEC_ID_H264 && muxer_is(track->muxer, "mp4,mov,ipod") &&
        encoder->forced_pix_fmt == AV_PIX_FMT_NONE && chosen->nb_components >= 3 &&
        !chosen->log2_chroma_h)
        log_notice(track->log,
                   "the H.264 video is %s, which keeps the source's chroma but which many players "
                   "cannot show. Add -pix_fmt yuv420p for them.",
                   chosen->name);
}

static int describe_track(VideoEncoder *encoder, AVFrame *frame, FlnError *error)
{
    const Track *track = encoder->track;
    const VideoFormat *source = &encoder->source;
    choose_clock(encoder, frame->time_base);
    const AVRational rate = encoder->codec->framerate;
    if (encoder->tick.num && av_cmp_q(encoder->tick, av_inv_q(rate)) > 0)
        return fail_usage(error, "-enc_time_base is longer than a frame. -r drops frames.");
    timecode_read_frame(&encoder->timecode, frame, source->frame_rate);
    TRY(timecode_write(&encoder->timecode, track, encoder->codec, source->frame_rate, rate,
                       to_microseconds(frame->pts, frame->time_base), error));
    TRY(side_data_adapt(&encoder->side_data, frame, rate, error));
    TRY(open_codec(encoder, frame, error));
    advise_on_chroma(encoder);
    AVStream *out = track->out;
    out->avg_frame_rate = rate;
    out->sample_aspect_ratio = encoder->codec->sample_aspect_ratio;
    /* Apple's players refuse the muxer's default, hev1. */
    if (out->codecpar->codec_id == AV_CODEC_ID_HEVC && !track_flag(track, "tag") &&
        muxer_is(track->muxer, "mp4,mov") && !track->flags->defaults.keeps_muxers_tag)
        out->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    encoder->transfer = frame->color_trc;
    TRY(side_data_describe_stream(&encoder->side_data, encoder->codec, frame, error));
    return track_ready(track, error);
}

static int start(VideoEncoder *encoder, AVFrame *frame, FlnError *error)
{
    pthread_mutex_t *setup = &encoder->track->muxer->setup;
    pthread_mutex_lock(setup);
    const int status = describe_track(encoder, frame, error);
    pthread_mutex_unlock(setup);
    return status;
}

/* Packet n is decoded when frame n - delay is shown. */
static int64_t decoding_time(const VideoEncoder *encoder, int delay)
{
    const int64_t shown = encoder->packets - delay;
    const int64_t length = ticks_per_frame(encoder->codec->framerate, encoder->codec->time_base);
    return shown < 0 ? encoder->recent[0].pts + shown * length
                     : encoder->recent[shown % REMEMBERED_FRAMES].pts;
}

/* Returns whether the encoder had a packet ready. */
static int write_packet(VideoEncoder *encoder, FlnError *error)
{
    AVPacket *packet = encoder->packet;
    const int status = avcodec_receive_packet(encoder->codec, packet);
    if (status == AVERROR(EAGAIN))
        return 0;
    TRY(passes_note(&encoder->passes, encoder->codec, status == AVERROR_EOF, error));
    if (status < 0)
        return status == AVERROR_EOF ? 0 : check(error, status, "encode the video");
    const uint8_t *statistics = av_packet_get_side_data(packet, AV_PKT_DATA_QUALITY_STATS, NULL);
    encoder->quality = statistics ? (int)AV_RL32(statistics) : 0;
    /* Older encoders forget durations, and the last frame's decides the file's length. */
    for (int64_t i = encoder->frames - 1; i >= FFMAX(0, encoder->frames - REMEMBERED_FRAMES); i--) {
        if (encoder->recent[i % REMEMBERED_FRAMES].pts == packet->pts) {
            packet->duration = encoder->recent[i % REMEMBERED_FRAMES].duration;
            break;
        }
    }
    const int delay = nvenc_reorder_delay(encoder->codec);
    if (delay)
        packet->dts = decoding_time(encoder, delay);
    if (!encoder->packets++)
        encoder->lead = av_sat_sub64(packet->pts, packet->dts);
    /* MP4 adds its length up from decoding times, which long frames leave behind. */
    if (packet->flags & AV_PKT_FLAG_KEY && encoder->ends_with_keyframe &&
        encoder->packets == encoder->frames)
        packet->dts = FFMAX(packet->dts, av_sat_sub64(packet->pts, encoder->lead));
    packet->time_base = encoder->codec->time_base;
    TRY(track_write(encoder->track, packet, error));
    return 1;
}

/* Two frames may fall on one tick of a coarse clock; both are kept. */
static void retime(VideoEncoder *encoder, AVFrame *frame)
{
    const AVRational base = encoder->codec->time_base;
    const int64_t duration = av_rescale_q(FRAME_DURATION(frame), frame->time_base, base);
    const int64_t count = encoder->frames,
                  before = (count + REMEMBERED_FRAMES - 1) % REMEMBERED_FRAMES;
    frame->pts = av_rescale_q(frame->pts, frame->time_base, base);
    if (count)
        frame->pts = FFMAX(frame->pts, encoder->recent[before].pts + 1);
    frame->time_base = base;
    FRAME_DURATION(frame) =
        duration > 0 ? duration : ticks_per_frame(encoder->codec->framerate, base);
    encoder->recent[count % REMEMBERED_FRAMES].pts = frame->pts;
    encoder->recent[count % REMEMBERED_FRAMES].duration = FRAME_DURATION(frame);
}

/* Moves the frame to the output's clock, and returns whether it is within the cut. */
static bool admit(VideoEncoder *encoder, AVFrame *frame)
{
    Track *track = encoder->track;
    const AVRational base = frame->time_base;
    if (frame->pts == AV_NOPTS_VALUE)
        frame->pts = av_rescale_q(
            encoder->frames, encoder->frame_rate.num ? av_inv_q(encoder->frame_rate) : base, base);
    const int64_t end = to_ticks(track->after.end, base);
    track->is_done |= frame->pts >= end;
    /* A frame that stays up for long ends with the cut. */
    FRAME_DURATION(frame) =
        FFMIN(FRAME_DURATION(frame),
              FFMAX(av_sat_sub64(end, frame->pts), ticks_per_frame(encoder->frame_rate, base)));
    frame->pts -= to_ticks(track->after.start, base);
    track->is_done |= to_microseconds(frame->pts, base) >= encoder->span.end;
    return !track->is_done && (frame->pts >= 0 || !track->after.start) &&
           to_microseconds(frame->pts, base) >= encoder->span.start;
}

static bool is_hdr(enum AVColorTransferCharacteristic transfer)
{
    return transfer == AVCOL_TRC_SMPTE2084 || transfer == AVCOL_TRC_ARIB_STD_B67;
}

/* Reports, once for each, what this frame has that the output cannot say. */
static int check_frame(VideoEncoder *encoder, const AVFrame *frame, FlnError *error)
{
    const Track *track = encoder->track;
    if (!encoder->warned_of_fields) {
        const int has_warned = fields_check_frame(track, encoder->codec, frame, error);
        TRY(has_warned);
        encoder->warned_of_fields = has_warned;
    }
    if (frame->color_trc != encoder->transfer && !encoder->warned_of_transfer &&
        (is_hdr(frame->color_trc) || is_hdr(encoder->transfer)) && !muxer_is(track->muxer, SINKS)) {
        encoder->warned_of_transfer = true;
        TRY(log_loss(track->log, error,
                     "the transfer function changes from %s to %s at %.2f s, and the output can "
                     "say only the first.",
                     av_color_transfer_name(encoder->transfer),
                     av_color_transfer_name(frame->color_trc),
                     (double)frame->pts * av_q2d(frame->time_base)));
    }
    return side_data_check_frame(&encoder->side_data, encoder->codec, frame, error);
}

static int send_frame(VideoEncoder *encoder, AVFrame *frame, FlnError *error)
{
    frame->quality = encoder->codec->global_quality;
    TRY(fields_pad_frame(encoder->codec, frame, error));
    TRY(check(error, avcodec_send_frame(encoder->codec, frame), "encode the video"));
    int status;
    while ((status = write_packet(encoder, error)) > 0)
        continue;
    return status;
}

static int send_held(VideoEncoder *encoder, FlnError *error)
{
    const int status = encoder->held ? send_frame(encoder, encoder->held, error) : 0;
    av_frame_free(&encoder->held);
    return status;
}

/* MP4 stores the length of the packet that is decoded last, which with B-frames is not the frame
 * that is shown last. So a long frame waits, and if it is the last it becomes a keyframe. */
static bool may_need_keyframe(const VideoEncoder *encoder, const AVFrame *frame)
{
    const int64_t count = encoder->frames;
    if (count < 2 || !encoder->codec->has_b_frames || !muxer_is(encoder->track->muxer, MP4_FAMILY))
        return false;
    const int64_t usual = FFMIN(encoder->recent[(count - 2) % REMEMBERED_FRAMES].duration,
                                ticks_per_frame(encoder->codec->framerate, frame->time_base));
    return FRAME_DURATION(frame) - usual > usual / 2;
}

static int send_or_hold(VideoEncoder *encoder, AVFrame *frame, FlnError *error)
{
    TRY(send_held(encoder, error));
    if (!may_need_keyframe(encoder, frame))
        return send_frame(encoder, frame, error);
    return (encoder->held = av_frame_clone(frame)) ? 0 : fail_memory(error);
}

/* A FrameTaker, for frames on the output's clock. */
static int encode_frame(void *opaque, AVFrame *frame, FlnError *error)
{
    VideoEncoder *encoder = opaque;
    Track *track = encoder->track;
    const int64_t time = to_microseconds(frame->pts, frame->time_base),
                  length = FRAME_DURATION(frame) > 0
                               ? FRAME_DURATION(frame)
                               : ticks_per_frame(encoder->frame_rate, frame->time_base);
    const bool is_past_cut = encoder->fitter.mode && time >= track->after.end - track->after.start;
    if (encoder->hit_limit || is_past_cut ||
        !track_admits(track, time, to_microseconds(frame->pts + length, frame->time_base))) {
        track->is_done = true;
        return AVERROR_EOF;
    }
    const bool is_first = !encoder->frames;
    /* x264 would follow a later change of aspect ratio, against the container's. */
    if (!is_first)
        frame->sample_aspect_ratio = encoder->codec->sample_aspect_ratio;
    else if (encoder->display_aspect.num)
        frame->sample_aspect_ratio = video_encoder_aspect(encoder, frame->width, frame->height);
    TRY(is_first ? start(encoder, frame, error)
                 : side_data_adapt(&encoder->side_data, frame, encoder->codec->framerate, error));
    retime(encoder, frame);
    TRY(check_frame(encoder, frame, error));
    if (is_first) {
        TRY(encoder->on_open ? encoder->on_open(encoder->opaque, encoder, error) : 0);
        TRY(muxer_start(track->muxer, error));
    }
    frame->pict_type = keyframes_force(&encoder->keyframes, track, frame) ? AV_PICTURE_TYPE_I
                                                                          : AV_PICTURE_TYPE_NONE;
    track->is_done |= encoder->hit_limit = ++encoder->frames == encoder->frame_limit;
    const int64_t end = to_microseconds(frame->pts + FRAME_DURATION(frame), frame->time_base);
    if (encoder->ends_output && encoder->hit_limit)
        muxer_end_at(track->muxer, end);
    if (encoder->ends_output)
        TRY(muxer_set_horizon(track->muxer, end, error));
    return send_or_hold(encoder, frame, error);
}

int video_encoder_put(VideoEncoder *encoder, AVFrame *frame, FlnError *error)
{
    RateFitter *fitter = &encoder->fitter;
    if (!admit(encoder, frame))
        return 0;
    if (fitter->mode == RATE_VARIABLE && !rate_fitter_rate(fitter, encoder->frame_rate).num)
        fitter->mode = RATE_PASSTHROUGH;
    if (fitter->mode == RATE_PASSTHROUGH) {
        const int status = encode_frame(encoder, frame, error);
        return status == AVERROR_EOF ? 0 : status;
    }
    fitter->rate = output_rate(encoder);
    if (FRAME_DURATION(frame) <= 0)
        FRAME_DURATION(frame) = ticks_per_frame(encoder->frame_rate, frame->time_base);
    return rate_fitter_put(fitter, frame, encode_frame, encoder, error);
}

int video_encoder_finish(VideoEncoder *encoder, const atomic_bool *stop, int64_t grace_ns,
                         FlnError *error)
{
    if (!encoder->frames)
        return 0;
    if (encoder->fitter.last && !*stop)
        TRY(rate_fitter_put(&encoder->fitter, NULL, encode_frame, encoder, error));
    if ((encoder->ends_with_keyframe = encoder->held))
        encoder->held->pict_type = AV_PICTURE_TYPE_I;
    TRY(send_held(encoder, error));
    TRY(check(error, avcodec_send_frame(encoder->codec, NULL), "encode the video"));
    int64_t deadline = INT64_MAX;
    for (int has_more = 1; has_more && now_ns() < deadline;) {
        if (*stop)
            deadline = FFMIN(deadline, now_ns() + grace_ns);
        TRY(has_more = write_packet(encoder, error));
    }
    return encoder->hit_limit || !encoder->ends_output
               ? 0
               : muxer_set_horizon(encoder->track->muxer, ENDLESS, error);
}
