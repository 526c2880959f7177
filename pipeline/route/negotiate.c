#include "pipeline/route/negotiate.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/compat.h"
#include "pipeline/route/convert.h"
#include "pipeline/route/step_graph.h"

#define CONVERTERS "scale,zscale,libplacebo"
/* These may change the colour tags. A graph reports only some tags, and before 7.0 none. */
#define COLOUR_FILTERS CONVERTERS ",colorspace,colormatrix,setparams,setrange"

bool filter_passes_frames(const char *name, const char *arguments)
{
    return av_match_name(name,
                         "null,setsar,setdar,setparams,setfield,setrange,settb,setpts,fps,trim") ||
           (!strcmp(name, "select") && !strstr(arguments, "scene"));
}

bool step_converts_freely(const Step *step)
{
    return step->kind == STEP_LAVFI && av_match_name(step->name, CONVERTERS);
}

enum AVColorSpace step_named_matrix(const Step *step)
{
    static const enum AVColorSpace matrices[] = {AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL,
                                                 AVCOL_SPC_SMPTE240M, AVCOL_SPC_FCC};
    static const char key[] = "out_color_matrix=";
    const char *value = strcmp(step->name, "scale") != 0 ? NULL : strstr(step->arguments, key);
    if (!value || av_strstart(value += strlen(key), "auto", NULL))
        return AVCOL_SPC_UNSPECIFIED;
    for (int i = 0; i < COUNT_OF(matrices); i++)
        if (av_strstart(value, matrix_option(matrices[i]), NULL))
            return matrices[i];
    return AVCOL_SPC_SMPTE170M;
}

/* As the format filter's options. The colours are left open if they are those of `before`. */
static void describe_link(const AVFilterLink *link, const AVFilterLink *before,
                          char text[AGREED_TEXT])
{
    const LinkColour colour = link_colour(link), earlier = link_colour(before);
    av_strlcpy(text, av_get_pix_fmt_name(link->format), AGREED_TEXT);
    if (!pix_fmt_is_rgb(link->format) &&
        (colour.matrix != earlier.matrix || colour.range != earlier.range))
        av_strlcatf(text, AGREED_TEXT, ":color_spaces=%s:color_ranges=%s",
                    av_color_space_name(colour.matrix), av_color_range_name(colour.range));
}

static int agree(StepGraph *graph, Step *steps, int count, enum AVPixelFormat wanted,
                 FlnError *error)
{
    AVFilterContext *filters[MAX_STEPS + 1];
    TRY(step_graph_begin(graph, &steps->in, 1, DRY_RUN_SILENT, error));
    AVFilterContext *last = filters[0] = graph->source;
    for (int i = 0; i < count; i++) {
        TRY(lavfi_append(&last, AVMEDIA_TYPE_VIDEO, steps[i].name, steps[i].arguments, error));
        filters[i + 1] = last;
    }
    TRY(step_graph_demand(&last, wanted == AV_PIX_FMT_NONE ? "" : av_get_pix_fmt_name(wanted),
                          error));
    TRY(lavfi_finish(last, &graph->sink, error));
    for (int i = 0; i < count; i++) {
        const AVFilterLink *offered = filters[i]->outputs[0], *taken = filters[i + 1]->inputs[0];
        /* They are two links where libavfilter has put a conversion in. */
        if (taken != offered)
            describe_link(taken, offered, steps[i].agreed.in);
        describe_link(filters[i + 1]->outputs[0], taken, steps[i].agreed.out);
    }
    return 0;
}

static int read_output(const AVFilterContext *sink, VideoFormat *out, FlnError *error)
{
    const enum AVPixelFormat pix_fmt = av_buffersink_get_format(sink);
    if (av_pix_fmt_desc_get(pix_fmt)->flags & AV_PIX_FMT_FLAG_HWACCEL)
        return fail_usage(error, "FFmpeg's hardware filters do not work here. Use @gpu instead.");
    /* What libswscale does when it is told nothing; newer versions say so themselves. */
    if (pix_fmt_is_rgb(pix_fmt) != pix_fmt_is_rgb(out->pix_fmt)) {
        out->matrix = pix_fmt_is_rgb(pix_fmt) ? AVCOL_SPC_RGB : AVCOL_SPC_UNSPECIFIED;
        out->range = pix_fmt_is_rgb(pix_fmt) ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
    } else if (pix_fmt != out->pix_fmt && out->pix_fmt != pix_fmt_without_range(out->pix_fmt)) {
        out->range = AVCOL_RANGE_MPEG;
    }
    buffersink_read_colour(sink, &out->matrix, &out->range);
    format_set_pix_fmt(out, pix_fmt);
    out->width = av_buffersink_get_w(sink);
    out->height = av_buffersink_get_h(sink);
    out->aspect = av_buffersink_get_sample_aspect_ratio(sink);
    out->time_base = av_buffersink_get_time_base(sink);
    const AVRational rate = av_buffersink_get_frame_rate(sink);
    out->frame_rate = rate.num > 0 && rate.den > 0 ? rate : (AVRational){0, 1};
    return format_check_size(out->width, out->height, error);
}

static int filter_blank_frame(const StepGraph *graph, const VideoFormat *in, AVFrame *frame)
{
    format_describe_frame(in, frame);
    frame->pts = 0;
    TRY(av_frame_get_buffer(frame, ZIMG_ALIGN));
    for (int i = 0; i < AV_NUM_DATA_POINTERS && frame->buf[i]; i++)
        memset(frame->buf[i]->data, 0, frame->buf[i]->size);
    TRY(av_buffersrc_add_frame(graph->source, frame));
    TRY(av_buffersrc_add_frame(graph->source, NULL));
    return av_buffersink_get_frame(graph->sink, frame);
}

/* Later steps must know the real tags, or they would convert by a guess, and write that guess. A
 * filter that refuses this frame is left to say why when it gets a real one. */
static int read_tags(const StepGraph *graph, Step *step, FlnError *error)
{
    AVFrame *frame = av_frame_alloc();
    const int status = frame ? filter_blank_frame(graph, &step->in, frame) : AVERROR(ENOMEM);
    VideoFormat *out = &step->out;
    if (status >= 0) {
        out->transfer = frame->color_trc;
        out->primaries = frame->color_primaries;
        out->siting = frame->chroma_location;
    }
    if (status >= 0 && !pix_fmt_is_rgb(out->pix_fmt)) {
        const enum AVColorSpace named = step_named_matrix(step);
        out->matrix = FFMPEG_7_0 || named == AVCOL_SPC_UNSPECIFIED ? frame->colorspace : named;
        out->range = frame->color_range;
        format_set_pix_fmt(out, out->pix_fmt);
    }
    av_frame_free(&frame);
    return status == AVERROR(ENOMEM) ? fail_memory(error) : 0;
}

/* libavfilter converts by putting a scale filter in. */
static bool has_conversion(const AVFilterGraph *graph)
{
    for (unsigned i = 0; i < graph->nb_filters; i++)
        if (!strcmp(graph->filters[i]->filter->name, "scale"))
            return true;
    return false;
}

static int resolve(StepGraph *graph, Step *step, FlnError *error)
{
    step->out = step->in;
    TRY(step_graph_open(graph, step, 1, DRY_RUN_SILENT, error));
    step->agreed.taken = graph->filter->inputs[0]->format;
    step->passes_frames =
        filter_passes_frames(step->name, step->arguments) && !has_conversion(graph->graph);
    TRY(read_output(graph->sink, &step->out, error));
    return av_match_name(step->name, COLOUR_FILTERS) ? read_tags(graph, step, error) : 0;
}

int negotiate_formats(Step *steps, int count, enum AVPixelFormat wanted, FlnError *error)
{
    for (int i = 0; i < count; i++)
        steps[i].agreed = (Agreed){0};
    StepGraph graph = {0};
    const int agreed =
        count > 1 || wanted != AV_PIX_FMT_NONE ? agree(&graph, steps, count, wanted, error) : 0;
    avfilter_graph_free(&graph.graph);
    /* Even after a failure, since one filter alone can be named as its cause. */
    for (int i = 0; i < count; i++) {
        if (i)
            steps[i].in = steps[i - 1].out;
        const int status = resolve(&graph, &steps[i], error);
        avfilter_graph_free(&graph.graph);
        TRY(status);
    }
    return agreed;
}
