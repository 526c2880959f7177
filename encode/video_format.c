/* The format that a chain is asked to give its encoder. */
#include "encode/video.h"

#include <libavutil/avstring.h>

#include "encode/pixel_format.h"

static bool needs_whole_chroma(const AVCodec *codec)
{
    return codec->id == AV_CODEC_ID_H264 || codec->id == AV_CODEC_ID_HEVC ||
           codec->id == AV_CODEC_ID_HUFFYUV || codec->id == AV_CODEC_ID_UTVIDEO ||
           codec->id == AV_CODEC_ID_PRORES || av_match_name(codec->name, "libsvtav1,av1_nvenc");
}

AVRational video_encoder_aspect(const VideoEncoder *encoder, int width, int height)
{
    return av_mul_q(encoder->display_aspect, (AVRational){height, width});
}

static int choose_pix_fmt(const VideoEncoder *encoder, VideoFormat *format, bool *on_gpu,
                          FlnError *error)
{
    const Track *track = encoder->track;
    const enum AVPixelFormat *list = encoder_limits(track->encoder).pix_fmts;
    const bool is_forced = encoder->forced_pix_fmt != AV_PIX_FMT_NONE;
    enum AVPixelFormat wanted = is_forced ? encoder->forced_pix_fmt : format->pix_fmt;
    *on_gpu = encoder->may_use_gpu && list && pix_fmt_is_listed(list, AV_PIX_FMT_CUDA) &&
              pix_fmt_on_gpu(pix_fmt_unpacked(wanted)) != AV_PIX_FMT_NONE;
    if (*on_gpu)
        wanted = pix_fmt_unpacked(wanted);
    const bool is_taken = *on_gpu || (is_forced && list && pix_fmt_is_listed(list, wanted) &&
                                      track->encoder->id != AV_CODEC_ID_MJPEG);
    const enum AVPixelFormat chosen =
        is_taken ? wanted : encoder_pix_fmt(track, encoder->codec, wanted);
    if (is_forced && pix_fmt_without_range(chosen) != pix_fmt_without_range(wanted)) {
        error_set(error, "%s cannot take -pix_fmt %s. The nearest that it can is %s.",
                  track->encoder->name, av_get_pix_fmt_name(wanted), av_get_pix_fmt_name(chosen));
        if (!track->flags->defaults.takes_nearest_format)
            return FLN_ERROR_USAGE;
        log_warning(track->log, "%s", error->message);
    }
    if (pix_fmt_has_alpha(format->pix_fmt) && pix_fmt_has_alpha(chosen) &&
        encoder_drops_alpha(track, encoder->codec))
        TRY(log_loss(track->log, error, "%s takes %s, but loses its transparency in this output.",
                     track->encoder->name, av_get_pix_fmt_name(chosen)));
    format_set_pix_fmt(format, chosen);
    return 0;
}

int video_encoder_choose(void *opaque, VideoFormat *format, bool *on_gpu, FlnError *error)
{
    const VideoEncoder *encoder = opaque;
    const Track *track = encoder->track;
    if (encoder->display_aspect.num)
        format->aspect = video_encoder_aspect(encoder, format->width, format->height);
    TRY(choose_pix_fmt(encoder, format, on_gpu, error));
    const int width = format->width >> format->shift_x << format->shift_x;
    const int height = format->height >> format->shift_y << format->shift_y;
    if (!needs_whole_chroma(track->encoder) || !width || !height ||
        (width == format->width && height == format->height))
        return 0;
    TRY(log_loss(track->log, error, "%s needs an even size, so %dx%d is cropped to %dx%d.",
                 track->encoder->name, format->width, format->height, width, height));
    format->width = width;
    format->height = height;
    return 0;
}
