/* Tracks that are carried over as they are. */
#include "base/stream.h"
#include "encode/packet_fifo.h"
#include "encode/track.h"

#include <string.h>

/* A decoder needs a packet or two of sound before the first that is heard. */
enum { AUDIO_LEAD_IN = AV_TIME_BASE / 10 };

typedef struct Copy {
    AVFifo *since_keyframe; /* video before the cut, which the frames after it depend on */
    bool has_started;
    int64_t next;        /* where the next packet should begin */
    int64_t frames_left; /* by -frames */
} Copy;

static int write_shifted(Track *track, AVPacket *packet, FlnError *error)
{
    const int64_t start = to_ticks(track->after.start, packet->time_base);
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts -= start;
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts -= start;
    Copy *copy = track->state;
    if (!copy->frames_left) {
        track->is_done = true;
        return 0;
    }
    copy->frames_left--;
    return track_write(track, packet, error);
}

static int put_video(Track *track, AVPacket *packet, int64_t start, FlnError *error)
{
    Copy *copy = track->state;
    if (copy->has_started || !track->is_cut_at_start)
        return write_shifted(track, packet, error);
    const int64_t time = packet_time(packet);
    const bool is_key = packet->flags & AV_PKT_FLAG_KEY;
    if (is_key && time <= start)
        packet_fifo_clear(copy->since_keyframe);
    if (!is_key && !av_fifo_can_read(copy->since_keyframe))
        return 0;
    AVPacket *held = av_packet_clone(packet);
    if (!held || av_fifo_write(copy->since_keyframe, &held, 1) < 0) {
        av_packet_free(&held);
        return fail_memory(error);
    }
    copy->has_started = time >= start;
    int status = 0;
    while (copy->has_started && status >= 0 && av_fifo_read(copy->since_keyframe, &held, 1) >= 0) {
        status = write_shifted(track, held, error);
        av_packet_free(&held);
    }
    return status;
}

/* Bytes for one sample of every channel, if the packet can be cut between any two; otherwise 0. */
static int pcm_block(const AVCodecParameters *sound)
{
    const bool is_plain =
        sound->codec_id >= AV_CODEC_ID_PCM_S16LE && sound->codec_id <= AV_CODEC_ID_PCM_U24BE;
    const bool is_float =
        sound->codec_id >= AV_CODEC_ID_PCM_F32BE && sound->codec_id <= AV_CODEC_ID_PCM_F64LE;
    return is_plain || is_float
               ? av_get_exact_bits_per_sample(sound->codec_id) / 8 * sound->ch_layout.nb_channels
               : 0;
}

/* A packet of PCM may be a second long. */
static void trim_pcm(const AVCodecParameters *sound, AVPacket *packet, int64_t start, int64_t end)
{
    const int block = pcm_block(sound);
    if (!block || (packet->dts >= start && packet->dts + packet->duration <= end))
        return;
    const AVRational base = packet->time_base, sample = {1, sound->sample_rate};
    const int64_t from = FFMAX(packet->dts, start), to = FFMIN(packet->dts + packet->duration, end);
    const int64_t count = packet->size / block;
    const int64_t first = av_rescale_q(from - packet->dts, base, sample);
    const int64_t last =
        to < end ? count : FFMIN(av_rescale_q(to - packet->dts, base, sample), count);
    if (first >= last)
        return;
    packet->data += first * block;
    packet->size = (int)(last - first) * block;
    packet->pts = packet->dts = from;
    packet->duration = to - from;
}

/* A packet stays if most of it is wanted: within the cut, and not on top of the one before. */
static int put_audio(Track *track, AVPacket *packet, int64_t start, FlnError *error)
{
    Copy *copy = track->state;
    const int64_t middle = packet->dts + packet->duration / 2;
    /* The header may promise more to skip than that, as after an edit list. */
    const AVCodecParameters *sound = track->in->codecpar;
    const int64_t padding = av_rescale_q(sound->initial_padding,
                                         (AVRational){1, sound->sample_rate}, packet->time_base);
    const int64_t lead_in =
        track->is_cut_at_start ? 0 : FFMAX(to_ticks(AUDIO_LEAD_IN, packet->time_base), padding);
    const bool is_edited_out = packet->flags & AV_PKT_FLAG_DISCARD && packet->dts >= 0;
    if (middle < start - lead_in || is_edited_out ||
        (copy->has_started && packet->duration && packet->dts + packet->duration <= copy->next))
        return 0;
    copy->has_started = true;
    copy->next = packet->dts + packet->duration;
    return write_shifted(track, packet, error);
}

static int put(Track *track, AVPacket *packet, FlnError *error)
{
    if (!packet)
        return 0;
    const enum AVMediaType type = track->in->codecpar->codec_type;
    if (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO)
        return track_cut_cue(track, packet) ? track_write(track, packet, error) : 0;

    Copy *copy = track->state;
    if (packet->dts == AV_NOPTS_VALUE &&
        (type == AVMEDIA_TYPE_AUDIO || packet->pts == AV_NOPTS_VALUE))
        packet->dts = packet->pts != AV_NOPTS_VALUE ? packet->pts : copy->next;
    if (packet->pts == AV_NOPTS_VALUE)
        packet->pts = packet->dts;
    const Cut cut = track_cut(track);
    const int64_t start = to_ticks(cut.start, packet->time_base),
                  end = to_ticks(cut.end, packet->time_base);
    if (type == AVMEDIA_TYPE_AUDIO)
        trim_pcm(track->in->codecpar, packet, start, end);
    if (packet->dts != AV_NOPTS_VALUE)
        track->is_done =
            packet->dts + (type == AVMEDIA_TYPE_AUDIO ? packet->duration / 2 : 0) >= end;
    if (track->is_done)
        return 0;
    if (type == AVMEDIA_TYPE_AUDIO)
        return put_audio(track, packet, start, error);
    if (packet->dts != AV_NOPTS_VALUE)
        copy->next = packet->dts + FFMAX(packet->duration, 1);
    return put_video(track, packet, start, error);
}

static void close_copy(Track *track)
{
    Copy *copy = track->state;
    packet_fifo_free(&copy->since_keyframe);
}

/* The input's four-character code stays only if it means the same in the output. */
static void settle_tag(const AVOutputFormat *format, AVCodecParameters *parameters)
{
    if (format->codec_tag &&
        av_codec_get_id(format->codec_tag, parameters->codec_tag) != parameters->codec_id)
        parameters->codec_tag = 0;
}

static int describe_copy(Track *track, FlnError *error)
{
    TRY(check(error, stream_copy_parameters(track->out, track->in), "describe a track"));
    settle_tag(track->muxer->container->oformat, track->out->codecpar);
    /* A cut takes the padding away. Opus has it in its own header too, which must agree. */
    if (track->is_cut_at_start && track->in->codecpar->codec_id != AV_CODEC_ID_OPUS)
        track->out->codecpar->initial_padding = 0;
    track->out->time_base = track->in->time_base;
    track->out->avg_frame_rate = track->in->avg_frame_rate;
    track->out->r_frame_rate = track->in->r_frame_rate;
    track->out->sample_aspect_ratio = track->in->sample_aspect_ratio.num
                                          ? track->in->sample_aspect_ratio
                                          : track->in->codecpar->sample_aspect_ratio;
    const AVCodecParameters *in = track->in->codecpar;
    AVRational shape = {0, 1};
    TRY(is_moving_picture(track->in) ? track_display_aspect(track, &shape, error) : 0);
    if (shape.num)
        track->out->sample_aspect_ratio = av_mul_q(shape, (AVRational){in->height, in->width});
    track->out->codecpar->sample_aspect_ratio = track->out->sample_aspect_ratio;
    /* AVI has a slot for every tick. */
    if (is_moving_picture(track->in) && muxer_is(track->muxer, "avi") &&
        track->in->r_frame_rate.num)
        track->out->time_base = av_inv_q(track->in->r_frame_rate);
    return track_apply_tag(track, error);
}

int copy_track_open(Track *track, FlnError *error)
{
    Copy *copy = track->state = av_mallocz(sizeof *copy);
    if (!copy)
        return fail_memory(error);
    track->put = put;
    track->close = close_copy;
    if (!(copy->since_keyframe = packet_fifo_alloc()))
        return fail_memory(error);
    copy->frames_left = INT64_MAX;
    TRY(is_moving_picture(track->in) ? track_frame_limit(track, &copy->frames_left, error) : 0);
    if (is_moving_picture(track->in) && track->is_cut_at_start)
        log_notice(track->log, "track %d is copied, so its cut begins at the keyframe before -ss.",
                   track->in->index);
    return describe_copy(track, error);
}

/* Matroska keeps a cover as an attached file, and would make a track of one frame from a stream. */
static int attach_cover(Track *track, FlnError *error)
{
    const AVPacket *picture = &track->in->attached_pic;
    AVCodecParameters *parameters = track->out->codecpar;
    const bool is_png = track->in->codecpar->codec_id == AV_CODEC_ID_PNG;
    const AVCodecDescriptor *codec = avcodec_descriptor_get(track->in->codecpar->codec_id);
    parameters->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    track->out->disposition = 0;
    if (!(parameters->extradata =
              av_mallocz((size_t)picture->size + AV_INPUT_BUFFER_PADDING_SIZE)) ||
        av_dict_set(&track->out->metadata, "filename", is_png ? "cover.png" : "cover.jpg",
                    AV_DICT_DONT_OVERWRITE) < 0 ||
        av_dict_set(&track->out->metadata, "mimetype",
                    codec && codec->mime_types ? codec->mime_types[0] : "image/jpeg",
                    AV_DICT_DONT_OVERWRITE) < 0)
        return fail_memory(error);
    memcpy(parameters->extradata, picture->data, (size_t)picture->size);
    parameters->extradata_size = picture->size;
    return 0;
}

int cover_track_open(Track *track, FlnError *error)
{
    track->is_done = true;
    if (muxer_is(track->muxer, "matroska"))
        return attach_cover(track, error);
    TRY(describe_copy(track, error));
    AVPacket *picture = av_packet_clone(&track->in->attached_pic);
    if (!picture)
        return fail_memory(error);
    picture->pts = picture->dts = 0;
    picture->time_base = track->out->time_base = (AVRational){1, 90000};
    const int status = track_write(track, picture, error);
    av_packet_free(&picture);
    return status;
}
