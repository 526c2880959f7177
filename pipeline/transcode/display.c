#include "pipeline/transcode/display.h"

#include <math.h>
#include <stdio.h>

#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>

#include "base/lavfi.h"
#include "pipeline/chain.h"
#include "pipeline/route/convert.h"

/* Replaces the frame by what a chain makes of it. */
static int run_chain(FlnChain *chain, AVFrame *frame, FlnError *error)
{
    TRY(fln_chain_send(chain, frame, error));
    TRY(fln_chain_send(chain, NULL, error));
    return fln_chain_receive(chain, frame, error);
}

/* A frame that sdr refuses, such as Dolby Vision profile 5, is still here, and is shown as coded.
 */
static int convert_colours(AVFrame *frame, FlnError *error)
{
    const ChainConfig config = {"sdr@cpu=wide=1", settings_default(),
                                .time_base = frame->time_base};
    FlnChain *chain;
    TRY(chain_open(&chain, &config, error));
    const int status = run_chain(chain, frame, error);
    fln_chain_close(&chain);
    return frame->buf[0] && status != AVERROR(ENOMEM) ? 0 : status;
}

static int apply_filters(AVFilterGraph *graph, const char *const filters[][2], int count,
                         AVFrame *frame, FlnError *error)
{
    const VideoFormat format = format_of_frame(frame, frame->time_base, (AVRational){0, 1});
    AVFilterContext *source, *sink;
    TRY(lavfi_add_source(graph, &format, &source, error));
    AVFilterContext *last = source;
    for (int i = 0; i < count; i++)
        TRY(lavfi_append(&last, AVMEDIA_TYPE_VIDEO, filters[i][0], filters[i][1], error));
    TRY(lavfi_finish(last, &sink, error));
    TRY(check(error, av_buffersrc_add_frame(source, frame), "draw the picture"));
    TRY(check(error, av_buffersrc_add_frame(source, NULL), "draw the picture"));
    return check(error, av_buffersink_get_frame(sink, frame), "draw the picture");
}

static double displayed_shape(const AVFrame *frame)
{
    return frame->width *
           (frame->sample_aspect_ratio.num > 0 ? av_q2d(frame->sample_aspect_ratio) : 1) /
           frame->height;
}

int display_frame(AVFrame *frame, Share share, int height, bool keeps_pixels_sharp, FlnError *error)
{
    TRY(convert_colours(frame, error));
    const VideoFormat format = format_of_frame(frame, frame->time_base, (AVRational){0, 1});
    const VideoFormat rgb = conversion_result(&format, NULL, AV_PIX_FMT_RGB24);
    const long width = lround(height * displayed_shape(frame) * share.width / share.height);
    char conversion[CONVERSION_TEXT], crop[96], scale[96];
    conversion_arguments(&format, &rgb, NULL, conversion);
    (void)snprintf(crop, sizeof crop, "%ld:%ld:%ld:%ld",
                   FFMAX(1, lround(share.width * frame->width)),
                   FFMAX(1, lround(share.height * frame->height)), lround(share.x * frame->width),
                   lround(share.y * frame->height));
    (void)snprintf(scale, sizeof scale, "%ld:%d:flags=%s+full_chroma_int+full_chroma_inp",
                   FFMAX(1, FFMIN(width, MAX_SIDE)), height,
                   keeps_pixels_sharp ? "neighbor" : "bicubic+accurate_rnd");
    const char *pix_fmt = av_get_pix_fmt_name(rgb.pix_fmt);
    const char *const filters[][2] = {{"scale", conversion},
                                      {"format", pix_fmt},
                                      {"crop", crop},
                                      {"scale", scale},
                                      {"format", pix_fmt}};
    AVFilterGraph *graph = avfilter_graph_alloc();
    const int status =
        graph ? apply_filters(graph, filters, COUNT_OF(filters), frame, error) : fail_memory(error);
    avfilter_graph_free(&graph);
    return status;
}
