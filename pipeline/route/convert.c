#include "pipeline/route/convert.h"

#include <stdio.h>

#include <libavutil/avstring.h>

static bool is_grey(enum AVPixelFormat pix_fmt)
{
    return av_pix_fmt_desc_get(pix_fmt)->nb_components < 3 && !pix_fmt_is_rgb(pix_fmt);
}

static bool is_float(enum AVPixelFormat pix_fmt)
{
    return av_pix_fmt_desc_get(pix_fmt)->flags & AV_PIX_FMT_FLAG_FLOAT;
}

/* libswscale takes grey as full range, whatever it is told. */
static bool is_full_range(const VideoFormat *format)
{
    return format->range == AVCOL_RANGE_JPEG || pix_fmt_is_rgb(format->pix_fmt) ||
           is_grey(format->pix_fmt);
}

/* The earlier matrix suits the picture only as long as no filter has changed its primaries. */
static enum AVColorSpace matrix_from_rgb(const VideoFormat *rgb, const VideoFormat *earlier_yuv)
{
    if (!earlier_yuv)
        return format_matrix(rgb);
    if (earlier_yuv->primaries == rgb->primaries || earlier_yuv->matrix == AVCOL_SPC_UNSPECIFIED)
        return earlier_yuv->matrix;
    return rgb->primaries == AVCOL_PRI_BT2020  ? AVCOL_SPC_BT2020_NCL
           : rgb->primaries == AVCOL_PRI_BT709 ? AVCOL_SPC_BT709
                                               : format_matrix(rgb);
}

VideoFormat conversion_result(const VideoFormat *from, const VideoFormat *earlier_yuv,
                              enum AVPixelFormat pix_fmt)
{
    VideoFormat to = *from;
    if (pix_fmt == from->pix_fmt)
        return to;
    if (pix_fmt_is_rgb(pix_fmt)) {
        to.matrix = AVCOL_SPC_RGB;
        to.range = AVCOL_RANGE_JPEG;
    } else if (pix_fmt_is_rgb(from->pix_fmt)) {
        to.matrix = matrix_from_rgb(from, earlier_yuv);
        to.range = earlier_yuv ? earlier_yuv->range : AVCOL_RANGE_MPEG;
    }
    if (is_grey(pix_fmt) || is_grey(from->pix_fmt))
        to.range = AVCOL_RANGE_JPEG;
    format_set_pix_fmt(&to, pix_fmt);
    /* JPEG has one matrix, and no way to name another. */
    if (pix_fmt != pix_fmt_without_range(pix_fmt) && pix_fmt_is_rgb(from->pix_fmt))
        to.matrix = AVCOL_SPC_BT470BG;
    return to;
}

bool conversion_needed(const VideoFormat *from, const VideoFormat *to)
{
    return from->pix_fmt != to->pix_fmt || is_full_range(from) != is_full_range(to);
}

bool conversion_is_ours(const VideoFormat *from, const VideoFormat *to)
{
    const enum AVPixelFormat in = pix_fmt_unpacked(from->pix_fmt),
                             out = pix_fmt_unpacked(to->pix_fmt);
    return pix_fmt_is_native(in) && pix_fmt_is_native(out) &&
           (in != out || is_full_range(from) != is_full_range(to));
}

void conversion_stage_arguments(const VideoFormat *from, const VideoFormat *to,
                                char text[CONVERSION_TEXT])
{
    av_strlcpy(text, av_get_pix_fmt_name(pix_fmt_unpacked(to->pix_fmt)), CONVERSION_TEXT);
    if (is_full_range(from) || is_full_range(to))
        av_strlcatf(text, CONVERSION_TEXT, ":color_ranges=%s", is_full_range(to) ? "pc" : "tv");
}

int conversion_announce(const VideoFormat *from, const VideoFormat *to, const char *purpose,
                        const Log *log, FlnError *error)
{
    const struct {
        bool happens;
        const char *what;
    } losses[] = {
        {to->depth < from->depth, "bit depth"},
        {is_grey(to->pix_fmt) && !is_grey(from->pix_fmt), "colour"},
        {!is_grey(from->pix_fmt) && (to->shift_x > from->shift_x || to->shift_y > from->shift_y),
         "colour resolution"},
        {pix_fmt_has_alpha(from->pix_fmt) && !pix_fmt_has_alpha(to->pix_fmt), "transparency"},
        {(pix_fmt_is_rgb(to->pix_fmt) != pix_fmt_is_rgb(from->pix_fmt) && !is_float(to->pix_fmt)) ||
             is_full_range(from) > is_full_range(to),
         "a little precision"},
    };
    char lost[128] = "";
    for (int i = 0; i < COUNT_OF(losses); i++)
        if (losses[i].happens)
            av_strlcatf(lost, sizeof lost, "%s%s", lost[0] ? " and " : "", losses[i].what);
    if (!lost[0])
        return 0;
    return log_loss(log, error, "%s is converted to %s for %s, which loses %s.",
                    av_get_pix_fmt_name(from->pix_fmt), av_get_pix_fmt_name(to->pix_fmt), purpose,
                    lost);
}

bool palette_shows_through(const AVFrame *frame)
{
    const uint32_t *palette = (const uint32_t *)frame->data[1];
    uint32_t common = UINT32_MAX;
    for (int y = 0; y < frame->height; y++)
        for (int x = 0; x < frame->width; x++)
            common &= palette[frame->data[0][(ptrdiff_t)y * frame->linesize[0] + x]];
    return common >> 24 != UINT8_MAX;
}

const char *matrix_option(enum AVColorSpace matrix)
{
    switch (matrix) {
    case AVCOL_SPC_BT709: return "bt709";
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL: return "bt2020";
    case AVCOL_SPC_SMPTE240M: return "smpte240m";
    case AVCOL_SPC_FCC: return "fcc";
    default: return "bt601";
    }
}

void conversion_arguments(const VideoFormat *from, const VideoFormat *to, const char *flags,
                          char text[CONVERSION_TEXT])
{
    const bool from_rgb = pix_fmt_is_rgb(from->pix_fmt), to_rgb = pix_fmt_is_rgb(to->pix_fmt);
    /* An untagged result is a return from a filter's RGB, which libswscale made with BT.601. */
    const char *matrix = matrix_option(from_rgb ? to->matrix
                                       : flags  ? from->matrix
                                                : format_matrix(from));
    /* Field by field, libswscale leaves a chroma row unwritten unless each field has whole ones. */
    (void)snprintf(text, CONVERSION_TEXT,
                   "flags=bicubic+accurate_rnd+bitexact+full_chroma_int+full_chroma_inp:interl=%d",
                   from->height % 4 ? 0 : -1);
    if (flags)
        (void)snprintf(text, CONVERSION_TEXT, "flags=%.100s", flags);
    if (!from_rgb)
        av_strlcatf(text, CONVERSION_TEXT, ":in_range=%s:in_color_matrix=%s",
                    is_full_range(from) ? "pc" : "tv", matrix);
    if (!to_rgb)
        av_strlcatf(text, CONVERSION_TEXT, ":out_range=%s:out_color_matrix=%s",
                    is_full_range(to) ? "pc" : "tv", matrix);
}
