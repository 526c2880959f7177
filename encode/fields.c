#include "encode/fields.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/compat.h"
#include "encode/capacity.h"

/* DNxHR has no interlaced form, and NVIDIA's GPUs lost theirs with Turing. */
#define MAY_REFUSE_FIELDS "dnxhd,h264_nvenc"
/* Encoders that mark fields without being asked. */
#define MARK_FIELDS "ffv1,dvvideo,vc2"
/* Their bitstreams say "progressive" unless fields are coded, and players believe that. */
#define SAY_THEIR_SCAN   "h264,hevc,vvc,av1,vp8,vp9,theora,mpeg1video,mpeg2video,mpeg4,prores,dnxhd"
#define HOLD_FIELD_ORDER "matroska,mov,mxf,mxf_d10,mxf_opatom,yuv4mpegpipe"

static bool can_code_fields(const AVCodecContext *codec)
{
    const char *name = codec->codec->name;
    return av_match_name(name, "mpeg2video,mpeg4,prores,prores_aw,prores_ks") ||
           (av_match_name(name, "libx264,libx264rgb") && codec->height % 4 == 0);
}

static enum AVFieldOrder order_of(const AVFrame *frame)
{
    if (!frame_is_interlaced(frame))
        return AV_FIELD_PROGRESSIVE;
    return frame_is_top_first(frame) ? AV_FIELD_TT : AV_FIELD_BB;
}

int fields_prepare_encoder(const Track *track, AVCodecContext *codec, const AVFrame *frame,
                           bool may_fail, FlnError *error)
{
    if (track_flag(track, "field_order"))
        return false;
    codec->field_order = order_of(frame);
    if (!frame_is_interlaced(frame))
        return false;
    if (track->flags->defaults.leaves_fields_uncoded &&
        !(codec->flags & AV_CODEC_FLAG_INTERLACED_DCT))
        return false;
    const bool tries = may_fail && av_match_name(codec->codec->name, MAY_REFUSE_FIELDS);
    if (tries || can_code_fields(codec))
        codec->flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
    /* x264 starts as top field first, and changes only after its first frames. */
    if (!frame_is_top_first(frame) && codec->flags & AV_CODEC_FLAG_INTERLACED_DCT &&
        av_match_name(codec->codec->name, "libx264,libx264rgb"))
        TRY(check(error, encoder_prepend_parameters(codec, "x264-params", "bff=1"),
                  "set the encoder up"));
    return tries;
}

static int copy_with_spare_rows(AVFrame *copy, const AVFrame *frame, int rows)
{
    copy->format = frame->format;
    copy->width = frame->width;
    copy->height = frame->height + rows;
    TRY(av_frame_get_buffer(copy, 0));
    memset(copy->buf[0]->data, 0, copy->buf[0]->size);
    copy->height = frame->height;
    TRY(av_frame_copy(copy, frame));
    return av_frame_copy_props(copy, frame);
}

/* prores reads past the last row if the frame is whole macroblocks high and its fields are not. */
int fields_pad_frame(const AVCodecContext *codec, AVFrame *frame, FlnError *error)
{
    enum { MACROBLOCK = 16 };
    if (!(codec->flags & AV_CODEC_FLAG_INTERLACED_DCT) ||
        frame->height % (2 * MACROBLOCK) != MACROBLOCK ||
        !av_match_name(codec->codec->name, "prores,prores_aw"))
        return 0;
    AVFrame *copy = av_frame_alloc();
    const int status = copy ? copy_with_spare_rows(copy, frame, MACROBLOCK) : AVERROR(ENOMEM);
    if (status >= 0) {
        av_frame_unref(frame);
        av_frame_move_ref(frame, copy);
    }
    av_frame_free(&copy);
    return status < 0 ? fail_memory(error) : 0;
}

static bool is_marked(const Track *track, const AVCodecContext *codec, const AVFrame *frame)
{
    const char *name = codec->codec->name;
    if (av_match_name(name, MARK_FIELDS) ||
        (codec->flags & AV_CODEC_FLAG_INTERLACED_DCT &&
         !av_match_name(avcodec_get_name(codec->codec_id), "hevc,av1,vp8,vp9")))
        return true;
    return codec->field_order == order_of(frame) && muxer_is(track->muxer, HOLD_FIELD_ORDER) &&
           !av_match_name(avcodec_get_name(codec->codec_id), SAY_THEIR_SCAN);
}

int fields_check_frame(const Track *track, const AVCodecContext *codec, const AVFrame *frame,
                       FlnError *error)
{
    if (!frame_is_interlaced(frame) || is_marked(track, codec, frame) ||
        muxer_is(track->muxer, SINKS ",rawvideo," STILL_PICTURES) ||
        track_flag(track, "field_order"))
        return false;
    const double time = (double)frame->pts * av_q2d(frame->time_base);
    if (codec->field_order == AV_FIELD_PROGRESSIVE)
        TRY(log_loss(track->log, error,
                     "the video becomes interlaced at %.2f s, but the output began as progressive "
                     "and cannot say so. Add -vf deinterlace%s.",
                     time, can_code_fields(codec) ? ", or -flags +ildct to keep the fields" : ""));
    else if (codec->field_order != order_of(frame))
        TRY(log_loss(track->log, error,
                     "the field order changes at %.2f s, and the output can say only the first. "
                     "Add -vf deinterlace.",
                     time));
    else
        TRY(log_loss(track->log, error,
                     "the video is interlaced, and %s in %s cannot mark these frames so: players "
                     "will show combing. Add -vf deinterlace, or %s.",
                     codec->codec->name, track->muxer->container->oformat->name,
                     can_code_fields(codec) ? "-flags +ildct to keep the fields"
                                            : "choose another encoder"));
    return true;
}
