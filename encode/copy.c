/* Tracks that are carried over as they are. */
#include <string.h>

#include "base/frame_grid.h"
#include "base/stream.h"
#include "encode/packet_fifo.h"
#include "encode/side_data.h"
#include "encode/sound_change.h"

/* A decoder needs a packet or two of sound before the first that is heard. */
enum { AUDIO_LEAD_IN = AV_TIME_BASE / 10 };

typedef struct Copy {
    bool has_started;
    int64_t next; /* where the next packet should begin */
    SoundChange sound;

    PacketFifo since_keyframe; /* video before the cut, which the frames after it depend on */
    PacketFifo hidden;         /* video that an edit list hides, until it proves to be needed */
    FrameGrid grid;
    int64_t next_dts;    /* of the video, as it is written */
    int64_t frames_left; /* by -frames */
    bool has_written, warned_of_hidden, warned_of_header;
    SideData side_data;
} Copy;

typedef int (*VideoStep)(Track *track, AVPacket *packet, FlnError *error);

static void move_to_output_clock(const Track *track, AVPacket *packet)
{
    const int64_t start = to_ticks(track->after.start, packet->time_base);
    if (packet->pts != AV_NOPTS_VALUE)
        packet->pts -= start;
    if (packet->dts != AV_NOPTS_VALUE)
        packet->dts -= start;
}

/* For a packet on the output's clock. */
static int write_admitted(Track *track, AVPacket *packet, FlnError *error)
{
    const int64_t start = packet->dts != AV_NOPTS_VALUE ? packet->dts : packet->pts;
    if (start == AV_NOPTS_VALUE ||
        track_admits(track, to_microseconds(start, packet->time_base),
                     to_microseconds(packet_time(packet) + packet->duration, packet->time_base)))
        return track_write(track, packet, error);
    track->is_done = true;
    return 0;
}

static int drain(Track *track, PacketFifo *fifo, VideoStep step, FlnError *error)
{
    AVPacket *packet;
    int status;
    while ((status = packet_fifo_first(fifo, &packet, error)) > 0) {
        TRY(step(track, packet, error));
        packet_fifo_drop(fifo);
    }
    return status;
}

/* MP4 hides the frames before zero with an edit list of its own. A cut has its own notice. */
static int check_stays_hidden(const Track *track, const AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    if (copy->warned_of_hidden || muxer_is(track->muxer, SINKS) ||
        (packet->pts < 0 && (track->is_cut_at_start || muxer_is(track->muxer, MP4_FAMILY))))
        return 0;
    copy->warned_of_hidden = true;
    return log_loss(track->log, error,
                    "track %d is copied, so frames that its edit list hides are shown: others "
                    "depend on them. Encode it to leave them out.",
                    track->in->index);
}

static int write_video(Track *track, AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    if (!copy->frames_left) {
        track->is_done = true;
        return 0;
    }
    move_to_output_clock(track, packet);
    if (packet->flags & AV_PKT_FLAG_DISCARD)
        TRY(check_stays_hidden(track, packet, error));
    else
        copy->frames_left--;
    if (copy->grid.period) {
        if (!copy->has_written)
            frame_grid_anchor(&copy->grid, packet->pts);
        packet->pts = frame_grid_time(&copy->grid, packet->pts);
        packet->dts = frame_grid_time(&copy->grid, packet->dts);
        packet->duration = frame_grid_duration(&copy->grid, packet->duration);
        packet->time_base = copy->grid.time_base;
    }
    /* Matroska stores no dts, and libavformat cannot work out those of the first packets. */
    if (!copy->has_written)
        copy->next_dts = packet->pts - track->in->codecpar->video_delay * packet->duration;
    if (packet->dts == AV_NOPTS_VALUE)
        packet->dts = copy->next_dts;
    copy->next_dts = packet->dts + packet->duration;
    copy->has_written = true;
    return write_admitted(track, packet, error);
}

static int cut_video(Track *track, AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    const Cut cut = track_cut(track);
    const int64_t start = to_ticks(cut.start, packet->time_base);
    if (packet->dts != AV_NOPTS_VALUE) {
        track->is_done |= packet->dts >= to_ticks(cut.end, packet->time_base);
        copy->next = packet->dts + FFMAX(packet->duration, 1);
    }
    if (track->is_done)
        return 0;
    if (copy->has_started || !track->is_cut_at_start)
        return write_video(track, packet, error);
    const bool is_key = packet->flags & AV_PKT_FLAG_KEY;
    if (track->after.start && track->flags->defaults.copies_as_stamped)
        return (copy->has_started = is_key && packet->pts >= start)
                   ? write_video(track, packet, error)
                   : 0;
    if (is_key && packet->pts <= start)
        packet_fifo_clear(&copy->since_keyframe);
    if (!is_key && !copy->since_keyframe.count)
        return 0;
    copy->has_started = packet->pts >= start;
    TRY(packet_fifo_put(&copy->since_keyframe, packet, error));
    return copy->has_started ? drain(track, &copy->since_keyframe, write_video, error) : 0;
}

/* Hidden frames are left out, unless a shown frame follows them before the next keyframe. */
static int put_video(Track *track, AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    TRY(side_data_check_packet(&copy->side_data, packet, error));
    if (packet->flags & AV_PKT_FLAG_KEY)
        packet_fifo_clear(&copy->hidden);
    if (packet->flags & AV_PKT_FLAG_DISCARD)
        return packet_fifo_put(&copy->hidden, packet, error);
    TRY(drain(track, &copy->hidden, cut_video, error));
    return cut_video(track, packet, error);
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
static int put_audio(Track *track, AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    const AVCodecParameters *sound = copy->sound.parameters;
    const Cut cut = track_cut(track);
    const int64_t start = to_ticks(cut.start, packet->time_base),
                  end = to_ticks(cut.end, packet->time_base);
    trim_pcm(sound, packet, start, end);
    const int64_t middle = packet->dts + packet->duration / 2;
    track->is_done = middle >= end;
    if (middle >= end)
        return 0;
    /* The header may promise more to skip than that, as after an edit list. */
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
    move_to_output_clock(track, packet);
    return write_admitted(track, packet, error);
}

/* Returns whether the packet was converted, since the sound's format has changed. */
static int convert_changed_sound(Track *track, AVPacket *packet, FlnError *error)
{
    SoundChange *change = &((Copy *)track->state)->sound;
    const int status = sound_change_put(change, packet, error);
    if (status > 0) {
        track->is_done = change->converter.is_done;
        track->damaged = change->converter.damaged;
    }
    return status;
}

static void remove_side_data(AVPacket *packet, enum AVPacketSideDataType type)
{
    for (int i = 0; i < packet->side_data_elems; i++) {
        if (packet->side_data[i].type == type) {
            av_free(packet->side_data[i].data);
            packet->side_data[i--] = packet->side_data[--packet->side_data_elems];
        }
    }
}

/* A stream may repeat its codec header. The Matroska muxer of FFmpeg 5.1 would write that over the
 * first one, and damage the file. Only FLV and NUT can hold a header that differs. */
static int check_new_header(Track *track, AVPacket *packet, FlnError *error)
{
    Copy *copy = track->state;
    const AVCodecParameters *in = track->in->codecpar;
    size_t size;
    const uint8_t *header = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (!header || !in->extradata_size || muxer_is(track->muxer, SINKS ",flv,nut"))
        return 0;
    const bool is_same = size == (size_t)in->extradata_size && !memcmp(header, in->extradata, size);
    if (in->codec_type == AVMEDIA_TYPE_AUDIO || (is_same && !copy->warned_of_header))
        remove_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA);
    if (in->codec_type == AVMEDIA_TYPE_AUDIO || is_same || copy->warned_of_header)
        return 0;
    copy->warned_of_header = true;
    return log_loss(track->log, error,
                    "track %d changes its codec header mid-stream, so the rest of the copy may not "
                    "play. Encode it.",
                    track->in->index);
}

static int put(Track *track, AVPacket *packet, FlnError *error)
{
    const enum AVMediaType type = track->in->codecpar->codec_type;
    const int is_converted =
        type == AVMEDIA_TYPE_AUDIO ? convert_changed_sound(track, packet, error) : false;
    if (is_converted || !packet)
        return FFMIN(is_converted, 0);
    if (type != AVMEDIA_TYPE_VIDEO && type != AVMEDIA_TYPE_AUDIO)
        return track_cut_cue(track, packet) ? write_admitted(track, packet, error) : 0;

    const Copy *copy = track->state;
    TRY(check_new_header(track, packet, error));
    if (packet->dts == AV_NOPTS_VALUE &&
        (type == AVMEDIA_TYPE_AUDIO || packet->pts == AV_NOPTS_VALUE))
        packet->dts = packet->pts != AV_NOPTS_VALUE ? packet->pts : copy->next;
    if (packet->pts == AV_NOPTS_VALUE)
        packet->pts = packet->dts;
    return type == AVMEDIA_TYPE_AUDIO ? put_audio(track, packet, error)
                                      : put_video(track, packet, error);
}

static void close_copy(Track *track)
{
    Copy *copy = track->state;
    sound_change_close(&copy->sound);
    packet_fifo_clear(&copy->since_keyframe);
    packet_fifo_clear(&copy->hidden);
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
    copy->side_data.track = track;
    track->put = put;
    track->close = close_copy;
    TRY(describe_copy(track, error));
    if (track->in->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
        return sound_change_open(&copy->sound, track, error);
    if (!is_moving_picture(track->in))
        return 0;
    if (track->is_cut_at_start && !track->flags->defaults.copies_as_stamped)
        log_notice(track->log, "track %d is copied, so its cut begins at the keyframe before -ss.",
                   track->in->index);
    if (muxer_is(track->muxer, MP4_FAMILY) &&
        frame_grid_init(&copy->grid, track->in->time_base,
                        av_guess_frame_rate(NULL, track->in, NULL)))
        track->out->time_base = copy->grid.time_base;
    copy->frames_left = INT64_MAX;
    return track_frame_limit(track, &copy->frames_left, error);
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
    TRY(track_ready(track, error));
    AVPacket *picture = av_packet_clone(&track->in->attached_pic);
    if (!picture)
        return fail_memory(error);
    picture->pts = picture->dts = 0;
    picture->time_base = track->out->time_base = (AVRational){1, 90000};
    const int status = track_write(track, picture, error);
    av_packet_free(&picture);
    return status;
}
