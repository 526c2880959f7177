#include "pipeline/preview.h"

#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>

#include "base/file.h"
#include "base/lavfi.h"
#include "decode/source.h"
#include "pipeline/chain.h"
#include "pipeline/convert.h"
#include "pipeline/foreign.h"
#include "pipeline/plain.h"

/* Frames for temporal stages to settle. A chain without any gets only its neighbours. */
enum { SETTLING_FRAMES = 16, NEIGHBOUR_FRAMES = 2, ZOOMED_WIDTH = 640 };

/* A chain, and its latest frame that starts no later than the time asked for. */
typedef struct Side {
    FlnChain *chain;
    AVFrame *shown;
    bool has_passed;
} Side;

typedef struct Preview {
    const PreviewRequest *request;
    Source source;
    Side sides[2]; /* before, after */
    AVFrame *frame, *canvas;
    AVCodecContext *encoder;
    AVPacket *packet;
} Preview;

/* NULL is the end. The frame stays the caller's. */
static int feed(Side *side, const AVFrame *frame, int64_t time, FlnError *error)
{
    AVFrame *copy = frame ? av_frame_clone(frame) : av_frame_alloc();
    int status =
        copy ? fln_chain_send(side->chain, frame ? copy : NULL, error) : fail_memory(error);
    while (status >= 0 && !side->has_passed &&
           (status = fln_chain_receive(side->chain, copy, error)) >= 0) {
        side->has_passed = copy->pts > to_ticks(time, copy->time_base);
        if (!side->has_passed || !side->shown->buf[0]) {
            av_frame_unref(side->shown);
            av_frame_move_ref(side->shown, copy);
        }
    }
    av_frame_free(&copy);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0 : status;
}

static int open_side(Side *side, const char *text, Settings settings, const Preview *preview,
                     FlnError *error)
{
    const Source *source = &preview->source;
    const ChainConfig config = {text,
                                settings,
                                *preview->request->log,
                                .time_base = source->video.time_base,
                                .frame_rate = source->video.frame_rate,
                                .workload = {.frames = 1},
                                .before = source->orientation};
    return (side->shown = av_frame_alloc()) ? chain_open(&side->chain, &config, error)
                                            : fail_memory(error);
}

static int frames_to_settle(const FlnChain *chain)
{
    const ChainSpec *spec = chain_spec(chain);
    for (int i = 0; i < spec->count; i++)
        if (av_match_name(spec->filters[i].name, "hqdn3d,denoise,deinterlace") ||
            !(stage_find(spec->filters[i].name) || plain_find(spec->filters[i].name)))
            return SETTLING_FRAMES;
    return NEIGHBOUR_FRAMES;
}

static int run_chains(Preview *preview, FlnError *error)
{
    const PreviewRequest *request = preview->request;
    Source *source = &preview->source;
    const VideoDecoder *video = &source->video;
    const int settling = frames_to_settle(preview->sides[1].chain);
    const int64_t first = request->time - to_microseconds(settling, av_inv_q(video->frame_rate));
    const int64_t time = to_ticks(request->time, video->time_base);
    TRY(source_seek(source, first, 0, error));
    int status = 0;
    for (int later = 0; later < FFMAX(settling / 2, NEIGHBOUR_FRAMES) && status >= 0;
         av_frame_unref(preview->frame)) {
        const AVFrame *frame = preview->frame;
        if ((status = source_read_frame(source, preview->frame, error)) < 0)
            break;
        later += frame->pts > time;
        const bool is_needed =
            to_microseconds(frame->pts + FRAME_DURATION(frame), video->time_base) > first ||
            source->input_ended;
        for (int i = 0; is_needed && i < 2; i++)
            TRY(preview->sides[i].has_passed
                    ? 0
                    : feed(&preview->sides[i], frame, request->time, error));
    }
    TRY(status == AVERROR_EOF ? 0 : status);
    if (status == AVERROR_EOF && video->next_pts < time && request->time > source_duration(source))
        return fail_usage(error, "--at is past the end of the video, which comes at %.2f s.",
                          (double)video->next_pts * av_q2d(video->time_base));
    for (int i = 0; i < 2; i++) {
        TRY(feed(&preview->sides[i], NULL, request->time, error));
        if (!preview->sides[i].shown->buf[0])
            return fail(error, AVERROR_INVALIDDATA, "there is no frame to show at that time.");
    }
    return 0;
}

static double displayed_shape(const AVFrame *frame)
{
    return frame->width *
           (frame->sample_aspect_ratio.num > 0 ? av_q2d(frame->sample_aspect_ratio) : 1) /
           frame->height;
}

static int check_zoom(Region *zoom, const AVFrame *before, FlnError *error)
{
    if (!zoom->width)
        *zoom = (Region){0, 0, before->width, before->height};
    if (zoom->x < 0)
        *zoom = (Region){(before->width - zoom->width) / 2, (before->height - zoom->height) / 2,
                         zoom->width, zoom->height};
    if (zoom->x < 0 || zoom->y < 0 || zoom->x + zoom->width > before->width ||
        zoom->y + zoom->height > before->height)
        return fail_usage(error, "--zoom reaches outside the picture, which is %dx%d.",
                          before->width, before->height);
    return 0;
}

static int apply_filters(AVFilterGraph *graph, const char *const filters[][2], int count,
                         AVFrame *frame, FlnError *error)
{
    const VideoFormat format = format_of_frame(frame, frame->time_base, (AVRational){0, 1});
    AVFilterContext *source, *sink;
    TRY(foreign_add_source(graph, &format, &source, error));
    AVFilterContext *last = source;
    for (int i = 0; i < count; i++)
        TRY(lavfi_append(&last, AVMEDIA_TYPE_VIDEO, filters[i][0], filters[i][1], error));
    TRY(lavfi_finish(last, AVMEDIA_TYPE_VIDEO, &sink, error));
    TRY(check(error, av_buffersrc_add_frame(source, frame), "draw the picture"));
    TRY(check(error, av_buffersrc_add_frame(source, NULL), "draw the picture"));
    return check(error, av_buffersink_get_frame(sink, frame), "draw the picture");
}

/* Turns a share of the frame (x, y, width and height, from 0 to 1) into what a player would show:
 * RGB with square pixels. A zoom keeps the pixels sharp. */
static int display(AVFrame *frame, const double share[4], int height, bool is_zoomed,
                   FlnError *error)
{
    const VideoFormat format = format_of_frame(frame, frame->time_base, (AVRational){0, 1});
    const VideoFormat rgb = conversion_result(&format, NULL, AV_PIX_FMT_RGB24);
    const long width = lround(height * displayed_shape(frame) * share[2] / share[3]);
    char conversion[CONVERSION_TEXT], crop[64], scale[96];
    conversion_arguments(&format, &rgb, conversion);
    (void)snprintf(crop, sizeof crop, "%ld:%ld:%ld:%ld", FFMAX(1, lround(share[2] * frame->width)),
                   FFMAX(1, lround(share[3] * frame->height)), lround(share[0] * frame->width),
                   lround(share[1] * frame->height));
    (void)snprintf(scale, sizeof scale, "%ld:%d:flags=%s", FFMAX(1, FFMIN(width, MAX_SIDE)), height,
                   is_zoomed ? "neighbor+full_chroma_int+full_chroma_inp"
                             : "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp");
    const char *const filters[][2] = {{"scale", conversion},
                                      {"format", "rgb24"},
                                      {"crop", crop},
                                      {"scale", scale},
                                      {"format", "rgb24"}};
    AVFilterGraph *graph = avfilter_graph_alloc();
    const int status =
        graph ? apply_filters(graph, filters, COUNT_OF(filters), frame, error) : fail_memory(error);
    avfilter_graph_free(&graph);
    return status;
}

/* Both are as tall as the taller, so that neither loses detail. */
static int compose(Preview *preview, FlnError *error)
{
    AVFrame *before = preview->sides[0].shown, *after = preview->sides[1].shown,
            *canvas = preview->canvas;
    Region zoom = preview->request->zoom;
    const bool is_zoomed = zoom.width;
    TRY(check_zoom(&zoom, before, error));
    const double share[] = {(double)zoom.x / before->width, (double)zoom.y / before->height,
                            (double)zoom.width / before->width,
                            (double)zoom.height / before->height};
    const int factor = is_zoomed ? FFMAX(1, ZOOMED_WIDTH / FFMAX(zoom.width, zoom.height)) : 1;
    const int height = FFMAX(zoom.height * factor, (int)lround(share[3] * after->height));
    TRY(display(before, share, height, is_zoomed, error));
    TRY(display(after, share, height, is_zoomed, error));
    canvas->format = AV_PIX_FMT_RGB24;
    canvas->width = before->width + after->width;
    canvas->height = height;
    if (av_frame_get_buffer(canvas, 0) < 0)
        return fail_memory(error);
    av_image_copy_plane(canvas->data[0], canvas->linesize[0], before->data[0], before->linesize[0],
                        3 * before->width, height);
    av_image_copy_plane(canvas->data[0] + 3 * before->width, canvas->linesize[0], after->data[0],
                        after->linesize[0], 3 * after->width, height);
    /* A viewer that manages colour then shows wide-gamut and HDR pictures as they were meant. */
    if (after->color_primaries == AVCOL_PRI_BT2020) {
        canvas->color_primaries = after->color_primaries;
        canvas->color_trc = after->color_trc;
    }
    return 0;
}

static int write_png(Preview *preview, FlnError *error)
{
    const AVCodec *png = avcodec_find_encoder(AV_CODEC_ID_PNG);
    if (!png)
        return fail(error, AVERROR_ENCODER_NOT_FOUND, "this FFmpeg has no PNG encoder.");
    AVCodecContext *encoder = preview->encoder = avcodec_alloc_context3(png);
    if (!encoder)
        return fail_memory(error);
    encoder->width = preview->canvas->width;
    encoder->height = preview->canvas->height;
    encoder->pix_fmt = AV_PIX_FMT_RGB24;
    encoder->time_base = encoder->sample_aspect_ratio = (AVRational){1, 1};
    encoder->compression_level = 1;
    TRY(check(error, avcodec_open2(encoder, png, NULL), "open the PNG encoder"));
    TRY(check(error, avcodec_send_frame(encoder, preview->canvas), "encode the picture"));
    TRY(check(error, avcodec_receive_packet(encoder, preview->packet), "encode the picture"));
    const char *path = preview->request->output;
    return file_write(is_standard_stream(path, 1) ? "/dev/stdout" : path, preview->packet->data,
                      (size_t)preview->packet->size, error);
}

static int check_output(const PreviewRequest *request, FlnError *error)
{
    const char *path = request->output;
    if (is_standard_stream(path, 1) || file_is_special(path))
        return 0;
    if (av_strcasecmp(path_extension(path), ".png"))
        return fail_usage(error, "a preview is a PNG picture, so its name must end in .png.");
    if (file_is_same(path, request->job->input))
        return fail(error, AVERROR(EEXIST),
                    "%s is the input itself. Choose another name for the output.", path);
    if (file_is_same(path, path) && !flags_get(&request->job->output_flags, "y", NULL, NULL))
        return fail(error, AVERROR(EEXIST),
                    "%s already exists. Add -y to replace it, or choose another name.", path);
    return 0;
}

static int make(Preview *preview, FlnError *error)
{
    const PreviewRequest *request = preview->request;
    Source *source = &preview->source;
    Job *job = request->job;
    TRY(check_output(request, error));
    if (!(preview->frame = av_frame_alloc()) || !(preview->canvas = av_frame_alloc()) ||
        !(preview->packet = av_packet_alloc()))
        return fail_memory(error);
    TRY(source_open(source, job->input, &job->input_flags, request->log, NULL, error));
    TRY(source_decode(source, source_first_video(source), NULL, error));
    TRY(open_side(&preview->sides[0], "", settings_default(), preview, error));
    TRY(open_side(&preview->sides[1], job_chain(job), job->settings, preview, error));
    TRY(run_chains(preview, error));
    TRY(compose(preview, error));
    return write_png(preview, error);
}

int preview_write(const PreviewRequest *request, FlnError *error)
{
    Preview preview = {request};
    const int status = make(&preview, error);
    for (int i = 0; i < 2; i++) {
        fln_chain_close(&preview.sides[i].chain);
        av_frame_free(&preview.sides[i].shown);
    }
    source_close(&preview.source);
    av_frame_free(&preview.frame);
    av_frame_free(&preview.canvas);
    avcodec_free_context(&preview.encoder);
    av_packet_free(&preview.packet);
    return status;
}
