#include "decode/video.h"

#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

#include "base/host.h"
#include "base/stream.h"
#include "decode/nvdec.h"

enum { MOST_THREADS = 16, MOST_GPU_THREADS = 2, MOST_GPU_FAILURES = 64 };

/* The pts of a packet that an edit list hides. Most decoders drop its frame themselves. libdav1d
 * does not in every version, and the frame is then known by this time. */
#define HIDDEN_PTS (-(INT64_C(1) << 36))

bool video_decoder_takes_memory(const VideoDecoder *decoder)
{
    return decoder->codec->codec->capabilities & AV_CODEC_CAP_DR1 &&
           strcmp(decoder->codec->codec->name, "libdav1d") != 0;
}

void video_decoder_use_memory(VideoDecoder *decoder, Allocator allocator)
{
    pthread_mutex_lock(&decoder->lock);
    if (allocator.opaque != decoder->allocator.opaque)
        pool_close(&decoder->pool);
    decoder->allocator = allocator;
    pthread_mutex_unlock(&decoder->lock);
}

/* A decoder leaves parts of a damaged picture unwritten, which must not show what was there. */
static AVBufferRef *allocate_zeroed(void *opaque, size_t size)
{
    const Allocator *inner = opaque;
    AVBufferRef *buffer = (inner->allocate ? inner->allocate : allocate_host)(inner->opaque, size);
    if (buffer)
        memset(buffer->data, 0, size);
    return buffer;
}

static int fill_from_pool(VideoDecoder *decoder, const VideoFormat *format, AVFrame *frame)
{
    FlnError ignored;
    FramePool *pool = &decoder->pool;
    if (!pool->planes[format->planes - 1] || !format_same_pictures(format, &pool->format)) {
        pool_close(pool);
        TRY(pool_open(pool, format, (Allocator){allocate_zeroed, &decoder->allocator}, &ignored));
    }
    for (int plane = 0; plane < format->planes; plane++)
        TRY(pool_get_plane(pool, frame, plane));
    return 0;
}

/* Our own memory is padded as the stages need, and pinned when it is bound for the GPU. */
static int get_buffer(AVCodecContext *codec, AVFrame *frame, int flags)
{
    VideoDecoder *decoder = codec->opaque;
    if (!(codec->codec->capabilities & AV_CODEC_CAP_DR1) || !pix_fmt_is_native(frame->format))
        return avcodec_default_get_buffer2(codec, frame, flags);
    VideoFormat format = {frame->width, frame->height, .aspect = {1, 1}};
    int alignments[AV_NUM_DATA_POINTERS];
    format_set_pix_fmt(&format, frame->format);
    avcodec_align_dimensions2(codec, &format.width, &format.height, alignments);
    /* Codecs count on the planes' pitches being in proportion. */
    format.width = FFALIGN(format.width, ROW_ALIGN << format.shift_x);
    pthread_mutex_lock(&decoder->lock);
    const int status = fill_from_pool(decoder, &format, frame);
    pthread_mutex_unlock(&decoder->lock);
    return status;
}

static void announce_fallback(VideoDecoder *decoder)
{
    if (!decoder->has_fallen_back)
        log_notice(decoder->log, "NVDEC cannot decode this %s video, %s.",
                   avcodec_get_name(decoder->stream->codecpar->codec_id),
                   strcmp(decoder->codec->codec->name, "av1") != 0
                       ? "so it is decoded in software"
                       : "and the decoder av1 needs it. Use -c:v libdav1d before -i");
    decoder->has_fallen_back = true;
}

/* libavcodec asks again, without CUDA on the list, if the GPU turns the stream down. */
static enum AVPixelFormat get_format(AVCodecContext *codec, const enum AVPixelFormat *offered)
{
    const bool can_repack = codec->sw_pix_fmt == AV_PIX_FMT_YUV444P ||
                            (pix_fmt_on_gpu(codec->sw_pix_fmt) != AV_PIX_FMT_NONE &&
                             !((codec->width | codec->height) & 1));
    for (; *offered != AV_PIX_FMT_NONE; offered++) {
        if (*offered == AV_PIX_FMT_CUDA && can_repack)
            return *offered;
        if (!(av_pix_fmt_desc_get(*offered)->flags & AV_PIX_FMT_FLAG_HWACCEL))
            break;
    }
    announce_fallback(codec->opaque);
    return *offered;
}

static int use_gpu(VideoDecoder *decoder, const AVCodec *codec, AVBufferRef *device,
                   FlnError *error)
{
    const AVCodecHWConfig *config;
    for (int i = 0; (config = avcodec_get_hw_config(codec, i)); i++)
        if (config->pix_fmt == AV_PIX_FMT_CUDA)
            break;
    /* NVDEC gives every JPEG as 4:2:0, whatever it was. */
    if (!config || codec->id == AV_CODEC_ID_MJPEG) {
        announce_fallback(decoder);
        return 0;
    }
    decoder->codec->get_format = get_format;
    decoder->codec->thread_count = FFMIN(decoder->codec->thread_count, MOST_GPU_THREADS);
    return (decoder->codec->hw_device_ctx = av_buffer_ref(device)) ? 0 : fail_memory(error);
}

static bool has_side_alpha(const AVStream *stream)
{
    const AVDictionaryEntry *mode = av_dict_get(stream->metadata, "alpha_mode", NULL, 0);
    const enum AVCodecID id = stream->codecpar->codec_id;
    return mode && strcmp(mode->value, "0") != 0 &&
           (id == AV_CODEC_ID_VP8 || id == AV_CODEC_ID_VP9);
}

/* WebM keeps alpha in a second VP8 or VP9 stream, which FFmpeg's own decoders ignore. */
static const AVCodec *default_decoder(const AVStream *stream)
{
    const enum AVCodecID id = stream->codecpar->codec_id;
    const AVCodec *libvpx =
        has_side_alpha(stream)
            ? avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9")
            : NULL;
    return libvpx ? libvpx : avcodec_find_decoder(id);
}

int video_decoder_open(VideoDecoder *decoder, AVFormatContext *container, AVStream *stream,
                       Flags *flags, AVBufferRef *device, const Log *log, FlnError *error)
{
    *decoder = (VideoDecoder){container, stream, .log = log, .lock = PTHREAD_MUTEX_INITIALIZER};
    const char *name = flags_get(flags, "c", container, stream);
    const AVCodec *codec = name ? avcodec_find_decoder_by_name(name) : default_decoder(stream);
    if (!codec || codec->type != AVMEDIA_TYPE_VIDEO)
        return fail(error, name ? FLN_ERROR_USAGE : AVERROR_DECODER_NOT_FOUND,
                    "this FFmpeg has no video decoder for %s.",
                    name ? name : avcodec_get_name(stream->codecpar->codec_id));
    if (has_side_alpha(stream) && !name && !av_strstart(codec->name, "libvpx", NULL))
        TRY(log_loss(log, error, "the video's alpha is dropped: this FFmpeg has no libvpx."));
    AVCodecContext *context = decoder->codec = avcodec_alloc_context3(codec);
    if (!context || !(decoder->held = av_frame_alloc()) || !(decoder->next = av_frame_alloc()))
        return fail_memory(error);
    TRY(check(error, avcodec_parameters_to_context(context, stream->codecpar),
              "set the decoder up"));
    TRY(frame_clock_init(&decoder->clock, container, stream, context, flags, error));
    decoder->time_base = decoder->clock.time_base;
    decoder->frame_rate = decoder->clock.frame_rate;
    context->opaque = decoder;
    context->get_buffer2 = get_buffer;
    context->pkt_timebase = stream->time_base;
    context->max_pixels = (int64_t)MAX_SIDE * MAX_SIDE;
    const int threads = host_threads();
    context->thread_count = FFMIN(threads + (threads > 1), MOST_THREADS);
    decoder_allow_threaded_callbacks(context);
    if (device)
        TRY(use_gpu(decoder, codec, device, error));
    TRY(flags_apply_to_codec(flags, context, container, stream, error));
    const int status = avcodec_open2(context, codec, NULL);
    if (status < 0 && strstr(codec->name, "cuvid"))
        return fail(error, status,
                    "cannot open the decoder %s: %s.\nIt needs an NVIDIA driver and a GPU. Use "
                    "-hwaccel cuda instead, which decodes in software where NVDEC cannot.",
                    codec->name, av_err2str(status));
    return check(error, status, "open the video decoder");
}

void video_decoder_close(VideoDecoder *decoder)
{
    avcodec_free_context(&decoder->codec);
    av_frame_free(&decoder->held);
    av_frame_free(&decoder->next);
    av_buffer_unref(&decoder->gpu_frames);
    pool_close(&decoder->pool);
}

static int count_damage(VideoDecoder *decoder, int status, FlnError *error)
{
    /* NVDEC gives the same code for a bad picture as for a GPU that has stopped working. */
    decoder->gpu_failures += status == AVERROR_EXTERNAL && decoder->codec->hw_frames_ctx;
    if (status == AVERROR(ENOMEM) || decoder->gpu_failures > MOST_GPU_FAILURES)
        return check(error, status, "decode the video");
    decoder->damaged += status < 0;
    return 0;
}

/* When the MPEG-2 decoder starts afresh, it drops the frame that it was holding back. An end of
 * sequence makes it give that frame first. */
static int end_changed_sequence(VideoDecoder *decoder, const AVPacket *packet, FlnError *error)
{
    enum { SEQUENCE_HEADER = 0x1b3, SEQUENCE_END = 0x1b7, SIZE_BITS = 24, ASPECT_BITS = 4 };
    if (!av_match_name(decoder->codec->codec->name, "mpeg1video,mpeg2video") || packet->size < 8 ||
        AV_RB32(packet->data) != SEQUENCE_HEADER)
        return 0;
    const uint32_t before = decoder->mpeg_shape;
    decoder->mpeg_shape = AV_RB32(packet->data + 4) >>
                          (32 - SIZE_BITS - (MPEG2_RESTARTS_AT_NEW_ASPECT ? ASPECT_BITS : 0));
    if (!before || before == decoder->mpeg_shape)
        return 0;
    AVPacket *end = av_packet_alloc();
    int status = end ? av_new_packet(end, 4) : AVERROR(ENOMEM);
    if (status >= 0) {
        AV_WB32(end->data, SEQUENCE_END);
        status = avcodec_send_packet(decoder->codec, end);
    }
    av_packet_free(&end);
    return count_damage(decoder, status, error);
}

int video_decoder_send(VideoDecoder *decoder, const AVPacket *packet, FlnError *error)
{
    /* An empty packet would be taken for the end. */
    if (packet && !packet->size)
        return 0;
    TRY(packet ? end_changed_sequence(decoder, packet, error) : 0);
    AVPacket *hidden = NULL;
    if (packet && packet->flags & AV_PKT_FLAG_DISCARD) {
        if (!(packet = hidden = av_packet_clone(packet)))
            return fail_memory(error);
        hidden->pts = HIDDEN_PTS;
    }
    const int status = avcodec_send_packet(decoder->codec, packet);
    av_packet_free(&hidden);
    return count_damage(decoder, status, error);
}

static bool codec_flags_fields(enum AVCodecID id)
{
    return id == AV_CODEC_ID_H264 || id == AV_CODEC_ID_HEVC || id == AV_CODEC_ID_MPEG2VIDEO ||
           id == AV_CODEC_ID_VC1 || id == AV_CODEC_ID_DVVIDEO || id == AV_CODEC_ID_MPEG4;
}

static bool nearly_equal(AVRational a, AVRational b)
{
    return a.num > 0 && b.num > 0 && fabs(av_q2d(a) / av_q2d(b) - 1) < 0.01;
}

/* The container's aspect ratio overrides the codec's. But where it only repeats that of the first
 * frames, as in a remuxed broadcast, a later frame's own is the truth. */
static bool has_changed_aspect(const AVStream *stream, const AVFrame *frame)
{
    const AVRational first = stream->codecpar->sample_aspect_ratio;
    return frame->sample_aspect_ratio.num > 0 && nearly_equal(stream->sample_aspect_ratio, first) &&
           !nearly_equal(frame->sample_aspect_ratio, first);
}

static int add_stream_properties(const VideoDecoder *decoder, AVFrame *frame)
{
    const AVCodecParameters *stream = decoder->stream->codecpar;
    if (!has_changed_aspect(decoder->stream, frame))
        frame->sample_aspect_ratio =
            av_guess_sample_aspect_ratio(decoder->container, decoder->stream, frame);
    frame->pict_type = AV_PICTURE_TYPE_NONE;
    if (frame->color_range == AVCOL_RANGE_UNSPECIFIED)
        frame->color_range = stream->color_range;
    if (frame->colorspace == AVCOL_SPC_UNSPECIFIED)
        frame->colorspace = stream->color_space;
    if (frame->color_primaries == AVCOL_PRI_UNSPECIFIED)
        frame->color_primaries = stream->color_primaries;
    if (frame->color_trc == AVCOL_TRC_UNSPECIFIED)
        frame->color_trc = stream->color_trc;
    if (frame->chroma_location == AVCHROMA_LOC_UNSPECIFIED)
        frame->chroma_location = stream->chroma_location;
    if (stream->field_order > AV_FIELD_PROGRESSIVE && !frame_is_interlaced(frame) &&
        !codec_flags_fields(stream->codec_id))
        frame_set_fields(frame, true,
                         stream->field_order == AV_FIELD_TT || stream->field_order == AV_FIELD_TB);

    for (int i = 0; i < STATIC_SIDE_DATA_COUNT; i++) {
        size_t size;
        const uint8_t *data =
            stream_side_data(decoder->stream, static_side_data[i].in_stream, &size);
        if (!data || av_frame_get_side_data(frame, static_side_data[i].in_frame))
            continue;
        const AVFrameSideData *added =
            av_frame_new_side_data(frame, static_side_data[i].in_frame, size);
        if (!added)
            return AVERROR(ENOMEM);
        memcpy(added->data, data, size);
    }
    return 0;
}

static int receive_past_errors(VideoDecoder *decoder, AVFrame *frame, FlnError *error)
{
    enum { MOST_FAILURES_IN_A_ROW = 64 };
    int status;
    for (int failures = 0; (status = avcodec_receive_frame(decoder->codec, frame)) < 0;
         failures++) {
        if (status == AVERROR(EAGAIN) || status == AVERROR_EOF)
            return status;
        if (failures == MOST_FAILURES_IN_A_ROW)
            return AVERROR(EAGAIN);
        TRY(count_damage(decoder, status, error));
    }
    return 0;
}

static int decode_frame(VideoDecoder *decoder, AVFrame *frame, FlnError *error)
{
    do
        TRY(receive_past_errors(decoder, frame, error));
    while (frame->pts == HIDDEN_PTS);
    decoder->damaged += frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
    decoder->gpu_failures = 0;
    if (NVDEC_LENDS_SURFACES && frame->format == AV_PIX_FMT_CUDA)
        TRY(nvdec_release_surface(frame, &decoder->gpu_frames, error));
    frame_clock_read(&decoder->clock, frame);
    return add_stream_properties(decoder, frame) < 0 ? fail_memory(error) : 0;
}

/* A frame whose time is unexpected is held until the next one shows whether that time is right. */
int video_decoder_receive(VideoDecoder *decoder, AVFrame *frame, FlnError *error)
{
    AVFrame *held = decoder->held, *next = decoder->next;
    if (!held->buf[0])
        TRY(decode_frame(decoder, held, error));
    if (!frame_clock_expects(&decoder->clock, held)) {
        const int status = decode_frame(decoder, next, error);
        TRY(status == AVERROR_EOF ? 0 : status);
    }
    frame_clock_stamp(&decoder->clock, held, next->buf[0] ? next : NULL);
    av_frame_unref(frame);
    av_frame_move_ref(frame, held);
    av_frame_move_ref(held, next);
    return 0;
}
