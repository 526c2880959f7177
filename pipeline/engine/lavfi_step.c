#include "pipeline/engine/lavfi_step.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/spherical.h>

#include "base/captions.h"
#include "base/compat.h"
#include "base/ticks.h"
#include "pipeline/engine/input_props.h"
#include "pipeline/route/convert.h"
#include "pipeline/route/negotiate.h"
#include "pipeline/route/step_graph.h"

typedef struct LavfiStep {
    Segment segment;
    const Step *step;
    StepGraph graph;
    Account *account;
    Trace *trace;
    const Log *log;
    bool wants_input;
    bool watches_palette; /* until the loss of its transparency has been reported */
    struct {
        enum AVColorSpace matrix;
        int64_t pts, end;
        int64_t gap; /* since the frame before, or 0 */
    } last_in;
    int64_t last_out;       /* its pts */
    bool forgets_durations; /* after setpts, as FFmpeg's frame-rate rules expect */
    bool moves_captions;
    CaptionQueue captions;
    InputProps input_props;
} LavfiStep;

static int account_for(LavfiStep *lavfi, int64_t start, int status, FlnError *error)
{
    const int64_t end = now_ns();
    account_charge(lavfi->account, end - start, 0);
    trace_span(lavfi->trace, TRACK_CHAIN, lavfi->step->name, start, end);
    if (status < 0 && status != AVERROR(EAGAIN) && status != AVERROR_EOF)
        error_set(error, "%s failed: %s.", lavfi->step->name, av_err2str(status));
    return status;
}

static bool has_room(const Segment *segment)
{
    return ((const LavfiStep *)segment)->wants_input;
}

static int64_t end_of(const AVFrame *frame, const VideoFormat *format)
{
    int64_t length = FRAME_DURATION(frame);
    if (length <= 0 && format->frame_rate.num)
        length = ticks_per_frame(format->frame_rate, format->time_base);
    return frame->pts == AV_NOPTS_VALUE ? AV_NOPTS_VALUE : av_sat_add64(frame->pts, length);
}

/* The format filter loses what it was told to. */
static bool flattens_palette(const Step *step)
{
    return step->in.pix_fmt == AV_PIX_FMT_PAL8 && step->out.pix_fmt != AV_PIX_FMT_PAL8 &&
           !pix_fmt_has_alpha(step->out.pix_fmt) && strcmp(step->name, "format") != 0;
}

static int watch_palette(LavfiStep *lavfi, const AVFrame *frame, FlnError *error)
{
    if (!lavfi->watches_palette || !palette_shows_through(frame))
        return 0;
    lavfi->watches_palette = false;
    return log_loss(lavfi->log, error,
                    "pal8 is converted to %s, which loses the palette's transparency. Begin the "
                    "chain with format=rgba to keep it.",
                    av_get_pix_fmt_name(lavfi->step->out.pix_fmt));
}

/* Whether it drops or adds frames and keeps their times. */
static bool changes_rate(const Step *step)
{
    return step->in.frame_rate.num && step->out.frame_rate.num &&
           (av_cmp_q(step->in.frame_rate, step->out.frame_rate) ||
            av_match_name(step->name, "fps,mpdecimate,pullup"));
}

static bool moves_captions(const Step *step)
{
    return changes_rate(step) ||
           (step->in.frame_rate.num && step->out.frame_rate.num && !strcmp(step->name, "select"));
}

static int take_captions(LavfiStep *lavfi, AVFrame *frame, FlnError *error)
{
    const VideoFormat *in = &lavfi->step->in;
    if (!lavfi->moves_captions || frame->pts == AV_NOPTS_VALUE)
        return 0;
    return captions_take(&lavfi->captions, frame, to_microseconds(frame->pts, in->time_base),
                         to_microseconds(1, av_inv_q(in->frame_rate))) < 0
               ? fail_memory(error)
               : 0;
}

/* select thins frames out, or cuts scenes out, and only the length of the gap tells which. */
static bool follows_cut(const LavfiStep *lavfi, const AVFrame *frame)
{
    const int64_t longest_thinning = to_ticks(AV_TIME_BASE / 2, lavfi->step->out.time_base);
    return !strcmp(lavfi->step->name, "select") &&
           (lavfi->last_out == AV_NOPTS_VALUE ||
            av_sat_sub64(frame->pts, lavfi->last_out) > longest_thinning);
}

static int give_captions(LavfiStep *lavfi, AVFrame *frame, FlnError *error)
{
    const VideoFormat *out = &lavfi->step->out;
    if (!lavfi->moves_captions || frame->pts == AV_NOPTS_VALUE)
        return 0;
    /* From 6.1 on, some filters add padding of their own. */
    av_frame_remove_side_data(frame, AV_FRAME_DATA_A53_CC);
    const int64_t start = to_microseconds(frame->pts, out->time_base);
    if (follows_cut(lavfi, frame))
        captions_skip(&lavfi->captions, start);
    return captions_give(&lavfi->captions, frame, start, out->frame_rate) < 0 ? fail_memory(error)
                                                                              : 0;
}

static int finish_captions(LavfiStep *lavfi, FlnError *error)
{
    const bool are_lost =
        lavfi->last_out != AV_NOPTS_VALUE &&
        captions_are_late(&lavfi->captions,
                          to_microseconds(lavfi->last_out, lavfi->step->out.time_base));
    captions_close(&lavfi->captions);
    if (are_lost)
        TRY(log_loss(lavfi->log, error,
                     "%s leaves too few frames to carry the closed captions, so some are lost.",
                     lavfi->step->name));
    return AVERROR_EOF;
}

static bool is_aligned(const AVFrame *frame)
{
    uintptr_t bits = 0;
    for (int plane = 0; plane < MAX_PLANES; plane++)
        bits |= (uintptr_t)frame->data[plane] | (uintptr_t)frame->linesize[plane];
    return bits % ZIMG_ALIGN == 0;
}

static int realign(AVFrame *frame, FlnError *error)
{
    AVFrame *copy = av_frame_alloc();
    if (!copy)
        return fail_memory(error);
    copy->format = frame->format;
    copy->width = frame->width;
    copy->height = frame->height;
    const bool is_copied = av_frame_get_buffer(copy, ZIMG_ALIGN) >= 0 &&
                           av_frame_copy(copy, frame) >= 0 && av_frame_copy_props(copy, frame) >= 0;
    av_frame_unref(frame);
    av_frame_move_ref(frame, copy);
    av_frame_free(&copy);
    return is_copied ? 0 : fail_memory(error);
}

static int64_t gap_between(int64_t earlier, int64_t later)
{
    return earlier != AV_NOPTS_VALUE && later > earlier ? av_sat_sub64(later, earlier) : 0;
}

static int prepare_input(LavfiStep *lavfi, AVFrame *frame, FlnError *error)
{
    lavfi->last_in.matrix = frame->colorspace;
    lavfi->last_in.gap = gap_between(lavfi->last_in.pts, frame->pts);
    lavfi->last_in.pts = frame->pts;
    lavfi->last_in.end = end_of(frame, &lavfi->step->in);
    frame_leave_alpha_unsaid(frame);
    TRY(watch_palette(lavfi, frame, error));
    TRY(take_captions(lavfi, frame, error));
    if (lavfi->step->kind == STEP_LAVFI && input_props_keep(&lavfi->input_props, frame) < 0)
        return fail_memory(error);
    return strcmp(lavfi->step->name, "zscale") != 0 || is_aligned(frame) ? 0
                                                                         : realign(frame, error);
}

static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    LavfiStep *lavfi = (LavfiStep *)segment;
    const int64_t start = now_ns();
    const int prepared = frame ? prepare_input(lavfi, frame, error) : 0;
    if (prepared < 0) {
        av_frame_free(&frame);
        return prepared;
    }
    /* Filters such as fps drop the last frame unless they are told how long it lasts. */
    const int status = frame ? av_buffersrc_add_frame(lavfi->graph.source, frame)
                             : av_buffersrc_close(lavfi->graph.source, lavfi->last_in.end, 0);
    av_frame_free(&frame);
    lavfi->wants_input = false;
    /* A filter that has all it wants, such as trim, says so when it is next asked for a frame. */
    return account_for(lavfi, start, status == AVERROR_EOF ? 0 : status, error);
}

/* For setpts and settb, which give out each frame as it comes, and leave its duration stale or
 * unknown. It is stretched as the time since the frame before was. */
static int64_t retimed_duration(const LavfiStep *lavfi, const AVFrame *frame)
{
    const AVRational from = lavfi->step->in.time_base, to = lavfi->step->out.time_base;
    const int64_t length = gap_between(lavfi->last_in.pts, lavfi->last_in.end);
    const int64_t gap_in = lavfi->last_in.gap, gap_out = gap_between(lavfi->last_out, frame->pts);
    if (!gap_in || !gap_out || FFABS(av_rescale_q(gap_in, from, to) - gap_out) <= 1)
        return av_rescale_q(length, from, to);
    return length / 2 >= gap_in ? av_rescale(length, gap_out, gap_in) : gap_out;
}

static void correct_duration(LavfiStep *lavfi, AVFrame *frame)
{
    const Step *step = lavfi->step;
    const bool forgets = lavfi->forgets_durations && !strcmp(step->name, "setpts");
    if (av_match_name(step->name, "setpts,settb"))
        FRAME_DURATION(frame) = forgets ? 0 : retimed_duration(lavfi, frame);
    else if (!FILTERS_KEEP_DURATIONS_TRUE &&
             (av_cmp_q(step->out.time_base, step->in.time_base) || changes_rate(step)))
        FRAME_DURATION(frame) = 0;
    lavfi->last_out = frame->pts;
}

/* Whether v360 gives an equirectangular picture, as when it only turns the view. */
static bool gives_equirectangular(const Step *step)
{
    Argument argument = {.rest = step->arguments};
    FlnError ignored;
    bool gives = false;
    for (int i = 0; argument_next(&argument, &ignored) > 0; i++)
        if (argument.key ? !strcmp(argument.key, "output") : i == 1)
            gives = av_match_name(argument.value, "e,equirect");
    argument_free(&argument);
    return gives;
}

static bool has_same_projection(const Step *step, const AVFrame *frame)
{
    const AVFrameSideData *data = av_frame_get_side_data(frame, AV_FRAME_DATA_SPHERICAL);
    return data &&
           ((const AVSphericalMapping *)data->data)->projection == AV_SPHERICAL_EQUIRECTANGULAR &&
           gives_equirectangular(step);
}

static void correct_description(const LavfiStep *lavfi, AVFrame *frame)
{
    const Step *step = lavfi->step;
    const VideoFormat *out = &step->out;
    if (step->kind == STEP_CONVERT) {
        frame->color_range = out->range;
        /* An earlier filter may have changed the matrix, which older graphs do not tell. */
        frame->colorspace = out->matrix == step->in.matrix ? lavfi->last_in.matrix : out->matrix;
        frame->chroma_location = out->siting;
    }
    /* Before 7.0, scale converts to the matrix that it is told, and leaves the old tag. */
    if (step_named_matrix(step) != AVCOL_SPC_UNSPECIFIED)
        frame->colorspace = out->matrix;
    /* These change the layout that the side data describes, and leave the side data. */
    if (!strcmp(step->name, "v360") && !has_same_projection(step, frame))
        av_frame_remove_side_data(frame, AV_FRAME_DATA_SPHERICAL);
    if (!strcmp(step->name, "stereo3d"))
        av_frame_remove_side_data(frame, AV_FRAME_DATA_STEREO3D);
}

static int finish_output(LavfiStep *lavfi, AVFrame *frame, FlnError *error)
{
    const VideoFormat *out = &lavfi->step->out;
    if (frame->width != out->width || frame->height != out->height || frame->format != out->pix_fmt)
        return fail(
            error, AVERROR(ENOTSUP),
            "%s changed its output from %dx%d to %dx%d between frames. Give it a fixed size.",
            lavfi->step->name, out->width, out->height, frame->width, frame->height);
    if (input_props_restore(&lavfi->input_props, lavfi->step, frame) < 0)
        return fail_memory(error);
    TRY(give_captions(lavfi, frame, error));
    correct_duration(lavfi, frame);
    correct_description(lavfi, frame);
    return 0;
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    (void)wait;
    LavfiStep *lavfi = (LavfiStep *)segment;
    if (lavfi->wants_input)
        return AVERROR(EAGAIN);
    if (!(*frame = av_frame_alloc()))
        return fail_memory(error);
    const int64_t start = now_ns();
    int status = av_buffersink_get_frame(lavfi->graph.sink, *frame);
    lavfi->wants_input = status == AVERROR(EAGAIN);
    if (account_for(lavfi, start, status, error) >= 0)
        status = finish_output(lavfi, *frame, error);
    if (status < 0)
        av_frame_free(frame);
    return status == AVERROR_EOF ? finish_captions(lavfi, error) : status;
}

static void close_lavfi(Segment *segment)
{
    avfilter_graph_free(&((LavfiStep *)segment)->graph.graph);
    captions_close(&((LavfiStep *)segment)->captions);
    input_props_close(&((LavfiStep *)segment)->input_props);
    av_free(segment);
}

int lavfi_step_open(Segment **segment, const Context *context, StepRange range, FlnError *error)
{
    LavfiStep *lavfi = av_mallocz(sizeof *lavfi);
    if (!lavfi)
        return fail_memory(error);
    *lavfi = (LavfiStep){
        .segment = {has_room, put, take, close_lavfi},
        .step = range_step(range, 0),
        .account = range_account(range, 0, context->timings, DEVICE_CPU),
        .trace = context->timings->trace,
        .log = context->log,
        .wants_input = true,
        .last_in.pts = AV_NOPTS_VALUE,
        .last_out = AV_NOPTS_VALUE,
        .watches_palette = flattens_palette(range_step(range, 0)),
        .forgets_durations = range.route->defaults.fits_frame_rate,
        .moves_captions = moves_captions(range_step(range, 0)),
    };
    *segment = &lavfi->segment;
    const NumericLocale locale = numeric_locale_enter();
    const int status = step_graph_open(&lavfi->graph, lavfi->step, context->settings.threads,
                                       context->dry_run, error);
    numeric_locale_leave(locale);
    return status;
}
