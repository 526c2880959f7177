#include "pipeline/transcode/session.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "pipeline/plan/codecs.h"
#include "pipeline/transcode/input_files.h"
#include "pipeline/transcode/inspection.h"
#include "pipeline/transcode/job_files.h"
#include "pipeline/transcode/switch_list.h"

enum { CUE_MARGIN = 30 * AV_TIME_BASE, SOUND_MARGIN = AV_TIME_BASE };

static int open_output(Session *session, FlnError *error)
{
    Muxer *muxer = &session->output.muxer;
    TRY(output_open(&session->output, error));
    muxer->destination.on_member = session->request.on_member;
    return destination_claim(&muxer->destination, muxer->container, session->job->files, error);
}

int session_create(Session **created, const SessionRequest *request, FlnError *error)
{
    Session *session = *created = av_mallocz(sizeof *session);
    if (!session)
        return fail_memory(error);
    Job *job = session->job = request->job;
    session->request = *request;
    TRY(job_add_files(job, error));
    session->log =
        (Log){request->callbacks ? *request->callbacks : (FlnCallbacks){0}, job_own(job, "strict")};
    session->own_starter = starter_for(job->settings.gpu);
    TRY(job_switches(job, &session->switches, &session->switch_count, error));
    const ChainConfig config = {job_chain(job),
                                job->settings,
                                session->log,
                                request->starter ? request->starter : &session->own_starter,
                                request->dry_run,
                                .switches = session->switches,
                                .switch_count = session->switch_count};
    TRY(chain_open(&session->chain, &config, error));
    const int nvdec = job_wants_nvdec(job, error);
    TRY(nvdec);
    if (nvdec && !request->decodes_in_software)
        starter_begin(config.starter);

    TRY(part_begin(&session->part, request->part, job, error));
    session->output.request = (OutputRequest){request->output,
                                              request->input,
                                              &job->output_flags,
                                              &session->log,
                                              &session->stop,
                                              .is_video_only = session->part.index > 1,
                                              .dry_run = request->dry_run};
    /* A part's output is opened later: if it exists, it may be this very part, finished. */
    return request->part ? 0 : open_output(session, error);
}

static int open_decoder(Session *session, AVStream *stream, FlnError *error)
{
    AVBufferRef *device = NULL;
    Gpu *gpu;
    if (job_wants_nvdec(session->job, error) > 0 && !session->request.decodes_in_software &&
        (starter_get(chain_config(session->chain)->starter, &gpu, error) < 0 ||
         gpu_share_with_ffmpeg(gpu, &device, error) < 0))
        log_notice(&session->log,
                   "-hwaccel: the video is decoded in software, since NVDEC is out of reach: %s",
                   error->message);
    session->output.video.may_use_gpu = device || chain_demands_gpu(session->chain);
    session->output.video.gpu = chain_config(session->chain)->settings.gpu;
    const int status = source_decode(&session->source, stream, device, error);
    av_buffer_unref(&device);
    return status;
}

static int imply_filters(Session *session, const Track *track, FlnError *error)
{
    static const char *const modes[] = {"passthrough", "0",   "vfr", "2", "auto",
                                        "-1",          "cfr", "1",   NULL};
    const char *size = track_flag(track, "s"), *rate = track_flag(track, "r"),
               *mode = track_flag(track, "fps_mode");
    const int chosen = mode ? parse_choice("-fps_mode", mode, modes, error) : 0;
    TRY(chosen);
    if (rate) {
        AVRational fixed;
        TRY(parse_rate(rate, &fixed, error));
        av_strlcatf(session->implied, sizeof session->implied, "fps=%d/%d:eof_action=pass,",
                    fixed.num, fixed.den);
    } else if (mode && av_match_name(mode, "cfr,1")) {
        av_strlcat(session->implied, "fps=source_fps,", sizeof session->implied);
    }
    if (size) {
        int width, height;
        TRY(parse_dimensions("-s", size, &width, &height, error));
        av_strlcatf(session->implied, sizeof session->implied, "scale=%d:%d", width, height);
    }
    return 0;
}

/* Where the output ends in an input of this length. A length or result of 0 means unknown. */
static int64_t end_within(const Output *output, int64_t length)
{
    const int64_t end = output->cut.end;
    return length ? FFMIN(length, end) : end < ENDLESS ? end : 0;
}

/* Mixed footage comes out of ivtc at a variable rate, which some outputs cannot say. */
static int inspect_footage(Session *session, FlnError *error)
{
    const ChainSpec *spec = chain_spec(session->chain);
    const AVCodecParameters *video = session->source.video.stream->codecpar;
    const AVFrame like = {.width = video->width, .height = video->height, .format = video->format};
    const ChainConfig *config = chain_config(session->chain);
    if (footage_need(spec) && pix_fmt_is_native(like.format) && like.width > 0 && like.height > 0) {
        const VideoFormat format = format_of_frame(&like, config->time_base, config->frame_rate);
        chain_expect(session->chain, &format);
    }
    const int has_looked =
        inspect_for_chain(&session->footage, &session->source, footage_need(spec), error);
    if (has_looked <= 0)
        return has_looked;
    chain_config(session->chain)->footage = &session->footage;
    if (!spec_follows_cadence(spec) || !tally_varies_in_rate(&session->footage.tally) ||
        !video_encoder_has_constant_rate(&session->output.video) ||
        strstr(session->implied, "fps=") || session->part.is_asked)
        return 0;
    log_notice(&session->log, "the footage is mixed and this output has one frame rate, so slower "
                              "scenes repeat frames. A .mkv or .mp4 file would not need to.");
    av_strlcat(session->implied, *session->implied ? ",fps=source_fps" : "fps=source_fps",
               sizeof session->implied);
    return 0;
}

static int connect_chain(Session *session, FlnError *error)
{
    const Source *source = &session->source;
    VideoEncoder *encoder = &session->output.video;
    TRY(open_decoder(session, encoder->track->in, error));
    TRY(imply_filters(session, encoder->track, error));
    ChainConfig *config = chain_config(session->chain);
    config->time_base = source->video.time_base;
    config->frame_rate = source->video.frame_rate;
    config->before = source->orientation;
    config->after = session->implied;
    config->choose = video_encoder_choose;
    config->opaque = encoder;

    const int64_t length = end_within(&session->output, source_likely_duration(source));
    double frames =
        (double)length / AV_TIME_BASE * av_q2d(config->frame_rate) / session->part.count;
    if (encoder->frame_limit < INT64_MAX && (!length || frames > (double)encoder->frame_limit))
        frames = (double)encoder->frame_limit;
    const AVCodecContext *decoder = source->video.codec;
    config->workload =
        (Workload){frames, .input_is_pageable = !video_decoder_takes_memory(&source->video),
                   .runs_alone = !session->request.has_company};
    codecs_describe(&config->workload, decoder->codec_id, decoder->hw_device_ctx, encoder->codec,
                    &session->job->output_flags);
    return inspect_footage(session, error);
}

/* Goes back far enough for any sound or cue that is still running at the cut. */
static int seek(Session *session, FlnError *error)
{
    int64_t margin = 0;
    for (const Track *track = session->output.tracks;
         track < session->output.tracks + session->output.count; track++)
        if (track->put)
            margin =
                FFMAX(margin, track->in->codecpar->codec_type == AVMEDIA_TYPE_AUDIO ? SOUND_MARGIN
                                                                                    : CUE_MARGIN);
    const int64_t time = session->part.is_asked ? session->part.first_needed : 0;
    return time || session->source.cut.start ? source_seek(&session->source, time, margin, error)
                                             : 0;
}

int session_open_input(Session *session, FlnError *error)
{
    Job *job = session->job;
    Output *output = &session->output;
    Source *source = &session->source;
    TRY(source_open(source, output->request.input_name, &job->input_flags, &session->log,
                    &session->stop, error));
    TRY(input_files_add_opened(job->files, &source->demuxer, error));
    if (session->part.is_asked) {
        const int is_finished =
            part_identify(&session->part, job, source, output->request.name, error);
        if (is_finished)
            return is_finished;
        TRY(open_output(session, error));
    }
    TRY(output_plan(output, source->demuxer.container, source->cut, error));
    if (output->video.track)
        TRY(connect_chain(session, error));
    else if (*job_chain(job))
        return fail_usage(error, "-vf was given, but no video goes into the output.");
    TRY(source_check_flags(source, error));
    if (session->part.is_asked)
        TRY(part_connect(&session->part, source, output, session->chain, error));
    return seek(session, error);
}

double session_duration(const Session *session)
{
    const int64_t end = end_within(&session->output, source_duration(&session->source));
    return (double)FFMAX(end - session->output.cut.start, 0) / AV_TIME_BASE;
}

void session_close(Session **closing)
{
    Session *session = *closing;
    if (!session)
        return;
    /* The decoder's threads may still be using the chain's GPU. */
    source_close(&session->source);
    fln_chain_close(&session->chain);
    av_free(session->switches);
    output_close(&session->output);
    starter_close(&session->own_starter);
    av_freep(closing);
}
