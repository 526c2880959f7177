#include "pipeline/session.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>

#include "base/text.h"
#include "pipeline/plan/codecs.h"

enum { CUE_MARGIN = 30 * AV_TIME_BASE, SOUND_MARGIN = AV_TIME_BASE };

static int wants_nvdec(Job *job, FlnError *error)
{
    static const char *const names[] = {"none", "auto", "cuda", "nvdec", NULL};
    const char *name = flags_get(&job->input_flags, "hwaccel", NULL, NULL);
    return name ? parse_choice("-hwaccel", name, names, error) : 0;
}

static int check_side_file(const Session *session, const char *option, FlnError *error)
{
    const OutputRequest *request = &session->output.request;
    const char *path = job_own(session->job, option);
    if (path && (file_is_same(path, request->input_name) || file_is_same(path, request->name) ||
                 !strcmp(path, request->name)))
        return fail_usage(error,
                          "--%s %s would overwrite the input or the output. Choose another name.",
                          option, path);
    return 0;
}

int session_create(Session **created, const SessionRequest *request, FlnError *error)
{
    Session *session = *created = av_mallocz(sizeof *session);
    if (!session)
        return fail_memory(error);
    Job *job = session->job = request->job;
    session->log =
        (Log){request->callbacks ? *request->callbacks : (FlnCallbacks){0}, job_own(job, "strict")};
    session->own_starter =
        (GpuStarter){.index = job->settings.gpu, .lock = PTHREAD_MUTEX_INITIALIZER};
    const ChainConfig config = {job_chain(job), job->settings, session->log,
                                request->starter ? request->starter : &session->own_starter};
    TRY(chain_open(&session->chain, &config, error));
    const int nvdec = wants_nvdec(job, error);
    TRY(nvdec);
    if (nvdec)
        starter_begin(config.starter);

    TRY(part_begin(&session->part, request->part, job, error));
    session->output.request =
        (OutputRequest){request->output, request->input, &job->output_flags, &session->log,
                        .is_video_only = session->part.index > 1};
    TRY(check_side_file(session, "report", error));
    TRY(check_side_file(session, "trace", error));
    /* Whether a part exists already is a question for when its job is known. */
    return request->part ? 0 : output_open(&session->output, error);
}

static int open_decoder(Session *session, AVStream *stream, FlnError *error)
{
    AVBufferRef *card = NULL;
    Gpu *gpu;
    if (wants_nvdec(session->job, error) > 0 &&
        (starter_get(chain_config(session->chain)->starter, &gpu, error) < 0 ||
         gpu_share_with_ffmpeg(gpu, &card, error) < 0))
        log_notice(&session->log,
                   "-hwaccel: the video is decoded in software, since NVDEC is out of reach: %s",
                   error->message);
    session->output.video.may_use_card = card || chain_demands_gpu(session->chain);
    const int status = source_decode(&session->source, stream, card, error);
    av_buffer_unref(&card);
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
    int width, height;
    AVRational fixed;
    if (size && av_parse_video_size(&width, &height, size) < 0)
        return fail_usage(error, "-s takes a size such as 1280x720, not \"%s\".", size);
    if (rate && av_parse_video_rate(&fixed, rate) < 0)
        return fail_usage(error, "-r takes a rate such as 25 or 30000/1001, not \"%s\".", rate);
    if (rate)
        av_strlcatf(session->implied, sizeof session->implied, "fps=%d/%d:eof_action=pass,",
                    fixed.num, fixed.den);
    else if (mode && av_match_name(mode, "cfr,1"))
        av_strlcat(session->implied, "fps=source_fps,", sizeof session->implied);
    if (size)
        av_strlcatf(session->implied, sizeof session->implied, "scale=%d:%d", width, height);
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

    const int64_t likely = source_likely_duration(source), limit = session->output.cut.end;
    const int64_t length = likely ? FFMIN(likely, limit) : limit < ENDLESS ? limit : 0;
    double frames =
        (double)length / AV_TIME_BASE * av_q2d(config->frame_rate) / session->part.count;
    if (encoder->frame_limit < INT64_MAX && (!length || frames > (double)encoder->frame_limit))
        frames = (double)encoder->frame_limit;
    config->workload =
        (Workload){frames, decoder_pixel_cost(source->video.codec),
                   encoder_pixel_cost(encoder->codec), !video_decoder_takes_memory(&source->video)};
    return 0;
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
    const int64_t time = part_first_needed(&session->part, &session->output);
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
    if (session->part.is_asked) {
        const int is_finished =
            part_identify(&session->part, job, source, output->request.name, error);
        if (is_finished)
            return is_finished;
        TRY(output_open(output, error));
    }
    TRY(output_plan(output, source->demuxer.container, source->cut, error));
    if (output->video.track)
        TRY(connect_chain(session, error));
    else if (*job_chain(job))
        return fail_usage(error, "-vf was given, but no video goes into the output.");
    TRY(flags_check_used(&job->input_flags, "the demuxer or the video decoder of this input",
                         error));
    if (session->part.is_asked)
        TRY(part_connect(&session->part, source, output, session->chain, error));
    return seek(session, error);
}

double session_duration(const Session *session)
{
    const int64_t input = source_duration(&session->source);
    const Cut cut = session->output.cut;
    const int64_t end = input ? FFMIN(input, cut.end) : cut.end < ENDLESS ? cut.end : 0;
    return (double)FFMAX(end - cut.start, 0) / AV_TIME_BASE;
}

void session_close(Session **closing)
{
    Session *session = *closing;
    if (!session)
        return;
    /* The decoder's threads may still be using the chain's card. */
    source_close(&session->source);
    fln_chain_close(&session->chain);
    output_close(&session->output);
    starter_close(&session->own_starter);
    av_freep(closing);
}
