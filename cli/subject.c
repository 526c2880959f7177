#include "cli/subject.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/console.h"
#include "pipeline/bench/frame_loop.h"
#include "pipeline/plan/codecs.h"
#include "pipeline/transcode/forecast.h"

int parse_size(const char *text, VideoFormat *format, FlnError *error)
{
    TRY(parse_dimensions("--size", text, &format->width, &format->height, error));
    return format_check_size(format->width, format->height, error);
}

int imagine_format(Job *job, const char *size, VideoFormat *format, FlnError *error)
{
    const char *name = flags_get(&job->output_flags, "pix_fmt", NULL, NULL),
               *rate = flags_get(&job->output_flags, "r", NULL, NULL);
    const char *chain = job_chain(job);
    const enum AVPixelFormat pix_fmt = name ? av_get_pix_fmt(name) : AV_PIX_FMT_YUV420P;
    if (!size)
        return fail_usage(error, "give a clip with -i IN, or a size with --size WxH.");
    if (!pix_fmt_is_native(pix_fmt))
        return fail_usage(
            error,
            "with --size, -pix_fmt takes planar YUV or grey at 8, 10 or 12 bits, not \"%s\".",
            name);
    *format = frame_loop_format(1, 1, pix_fmt,
                                strstr(chain, "bwdif") || strstr(chain, "yadif") ||
                                    strstr(chain, "deinterlace") || strstr(chain, "restore"));
    TRY(rate ? parse_rate(rate, &format->frame_rate, error) : 0);
    format->time_base = av_inv_q(format->frame_rate);
    return parse_size(size, format, error);
}

static int open_clips(Subject *subject, GpuStarter *starter, FlnError *error)
{
    Job *job = subject->job;
    TRY(session_create(&subject->session,
                       &(SessionRequest){job, .output = job->name_count ? NULL : "-",
                                         .callbacks = &console_log.callbacks, starter, DRY_RUN_ON,
                                         .is_only_planned = true},
                       error));
    TRY(session_open_inputs(subject->session, error));
    return session_forecast(subject->session, error);
}

/* A file with one track, for the output to choose and check its encoder by. */
static int imagine_input(Subject *subject, FlnError *error)
{
    const char *name = job_own(subject->job, "decoder");
    const bool is_free = name && !strcmp(name, "none");
    const AVCodecDescriptor *codec = avcodec_descriptor_get_by_name(!name     ? "h264"
                                                                    : is_free ? "rawvideo"
                                                                              : name);
    if (!codec || codec->type != AVMEDIA_TYPE_VIDEO)
        return fail_usage(
            error, "--decoder takes none, or a video codec such as h264 or mpeg2video, not \"%s\".",
            name);
    AVFormatContext *input = subject->imagined = avformat_alloc_context();
    AVStream *stream = input ? avformat_new_stream(input, NULL) : NULL;
    if (!stream)
        return fail_memory(error);
    input->iformat = av_find_input_format("rawvideo");
    stream->time_base = subject->format.time_base;
    stream->avg_frame_rate = stream->r_frame_rate = subject->format.frame_rate;
    stream->codecpar->codec_type = AVMEDIA_TYPE_VIDEO;
    stream->codecpar->codec_id = codec->id;
    subject->decoder = is_free ? AV_CODEC_ID_NONE : codec->id;
    stream->codecpar->width = subject->format.width;
    stream->codecpar->height = subject->format.height;
    stream->codecpar->format = subject->format.pix_fmt;
    return 0;
}

static int open_imagined(Subject *subject, const char *size, const char *name, GpuStarter *starter,
                         FlnError *error)
{
    Job *job = subject->job;
    Output *output = &subject->own_output;
    TRY(job_check_names(job, 1, error));
    TRY(chain_open(&subject->chain,
                   &(ChainConfig){job_chain(job), job->settings, console_log, starter,
                                  .after = subject->implied, .choose = video_encoder_choose},
                   error));
    TRY(imagine_format(job, size, &subject->format, error));
    TRY(imagine_input(subject, error));
    output->request = (OutputRequest){name, &job->output_flags, &console_log};
    TRY(output_open(output, error));
    TRY(output_plan(output, &(Feeds){&(Feed){subject->imagined, {0, ENDLESS}}, 1}, error));
    if (!(chain_config(subject->chain)->opaque = subject->encoder = output->video))
        return 0;
    const char *resized = flags_get(&job->output_flags, "s", NULL, NULL);
    int width, height;
    TRY(resized ? parse_dimensions("-s", resized, &width, &height, error) : 0);
    if (resized)
        (void)snprintf(subject->implied, sizeof subject->implied, "scale=%d:%d", width, height);
    const int64_t length = output->cut.end < ENDLESS ? output->cut.end : 0;
    chain_config(subject->chain)->workload.frames =
        output->video->frame_limit < INT64_MAX
            ? (double)output->video->frame_limit
            : (double)length / AV_TIME_BASE * av_q2d(subject->format.frame_rate);
    return 0;
}

int subject_chain_count(const Subject *subject)
{
    return subject->session ? subject->session->chain_count : subject->encoder != NULL;
}

int subject_select(Subject *subject, int chain, FlnError *error)
{
    Flags *flags = &subject->job->input_flags;
    if (subject->session) {
        const ChainNode *node = subject->session->chains[chain];
        const Wire *in = node->node.ports->wire;
        const bool decodes = node->input && in->producer == node->input->reader;
        subject->node = session_is_linear(subject->session) ? NULL : node;
        subject->chain = node->chain;
        subject->encoder = node->track ? node->track->video : NULL;
        subject->format = in->foreseen.video;
        subject->decoder = decodes ? node->input->source.video.codec->codec_id : AV_CODEC_ID_NONE;
        flags = decodes ? &node->input->flags : NULL;
    }
    const int nvdec = flags ? flags_want_nvdec(flags, error) : 0;
    TRY(nvdec);
    const AVCodec *decoder = avcodec_find_decoder(subject->decoder);
    subject->wants_nvdec = nvdec;
    subject->suits_nvdec = decoder && avcodec_get_hw_config(decoder, 0) &&
                           pix_fmt_on_gpu(subject->format.pix_fmt) != AV_PIX_FMT_NONE;
    return 0;
}

int subject_open(Subject *subject, Job *job, const char *size, GpuStarter *starter, FlnError *error)
{
    const char *name = job_name(job, 0);
    subject->job = job;
    TRY(flags_add(&job->output_flags, &(Flag){"y", "", "1", true, true, ALL_FILES}, error));
    if (!name && !flags_get(&job->output_flags, "f", NULL, NULL))
        TRY(flags_add(&job->output_flags, &(Flag){"f", "", "null", .is_ours = true}, error));
    TRY(job->input || job_has_graph(job)
            ? open_clips(subject, starter, error)
            : open_imagined(subject, size, name ? name : "-", starter, error));
    if (!subject_chain_count(subject))
        return fail_usage(error,
                          "no video would go through a chain, so there is nothing to place.");
    return subject_select(subject, 0, error);
}

int subject_resolve(const Subject *subject, const char *size, bool uses_nvdec, Route **route,
                    Workload *workload, FlnError *error)
{
    VideoEncoder *encoder = subject->encoder;
    VideoFormat format = subject->format;
    if (*size && subject->node)
        return fail_usage(
            error, "--size is for a job with one chain. A graph takes its clips as they are.");
    TRY(*size ? parse_size(size, &format, error) : 0);
    if (encoder)
        encoder->may_use_gpu = uses_nvdec || chain_demands_gpu(subject->chain);
    *workload = chain_config(subject->chain)->workload;
    codecs_describe(workload, subject->decoder, uses_nvdec, encoder ? encoder->codec : NULL,
                    encoder ? encoder->track->flags : NULL);
    return chain_resolve(subject->chain, &format, uses_nvdec, route, error);
}

void subject_close(Subject *subject)
{
    if (!subject->session)
        fln_chain_close(&subject->chain);
    session_close(&subject->session);
    output_close(&subject->own_output);
    avformat_free_context(subject->imagined);
}
