/* The conventions here are those seen in FFmpeg's output, so that borders match it exactly: an
 * untagged picture is BT.601 at any size, grey is full range, and limited range scales to peak,
 * which puts neutral chroma at 514 in 10 bits. */
#include "filters/pad/pad_colour.h"

#include <libavutil/avstring.h>
#include <libavutil/csp.h>
#include <libavutil/parseutils.h>

#include "filters/options.h"

static double weigh(const double rgb[3], double red, double green, double blue)
{
    return red * rgb[0] + green * rgb[1] + blue * rgb[2];
}

int pad_read_colour(const char *text, const VideoFormat *format, int samples[MAX_PLANES],
                    FlnError *error)
{
    /* A stage must give the same bytes every time that it is opened. */
    if (av_stristart(text, "random", NULL) || av_stristart(text, "bikeshed", NULL))
        return fail(error, ERROR_UNSUPPORTED, "a random colour");
    uint8_t rgba[4];
    if (av_parse_color(rgba, text, -1, NULL) < 0)
        return fail_usage(error,
                          "color=%s is not a colour: give a name such as black, or #RRGGBB, with "
                          "@0.5 after it for an opacity.",
                          text);
    const bool is_grey = format->planes == 1;
    const bool is_untagged = format->matrix == AVCOL_SPC_UNSPECIFIED ||
                             format->matrix == AVCOL_SPC_RESERVED ||
                             format->matrix == AVCOL_SPC_RGB;
    const enum AVColorSpace matrix = is_grey || is_untagged ? AVCOL_SPC_SMPTE170M : format->matrix;
    const AVLumaCoefficients *luma = av_csp_luma_coeffs_from_avcsp(matrix);
    if (!luma || matrix == AVCOL_SPC_YCGCO)
        return fail(error, ERROR_UNSUPPORTED, "a border in this colour matrix");

    const double rgb[] = {rgba[0] / 255.0, rgba[1] / 255.0, rgba[2] / 255.0};
    const double red = av_q2d(luma->cr), green = av_q2d(luma->cg), blue = av_q2d(luma->cb);
    const double to_cb = 0.5 / (blue - 1), to_cr = 0.5 / (red - 1);
    const double y = weigh(rgb, red, green, blue);
    const double cb = weigh(rgb, red * to_cb, green * to_cb, 0.5);
    const double cr = weigh(rgb, 0.5, green * to_cr, blue * to_cr);
    const double full[] = {y, cb + 0.5, cr + 0.5, rgba[3] / 255.0};
    const double limited[] = {(219 * y + 16) / 255, (224 * cb + 128) / 255, (224 * cr + 128) / 255,
                              full[3]};
    const double *levels = is_grey || format->range == AVCOL_RANGE_JPEG ? full : limited;
    for (int plane = 0; plane < MAX_PLANES; plane++)
        samples[plane] = (int)floor(levels[plane] * format_peak(format) + 0.5);
    return 0;
}
