#include "pipeline/transcode/transcode.h"

#include "base/json.h"
#include "base/text.h"
#include "pipeline/transcode/queue.h"
#include "pipeline/transcode/run_report.h"

enum {
    DECODED_FRAMES = 4,
    FILTERED_FRAMES = 8, /* the GPU hands over a batch at a time */
    QUEUED_PACKETS = 256,
    TICK_NS = 100000000,
    FLUSH_NS = 900000000,            /* what the encoder gets after a cancel */
    PATIENCE_NS = 1200000000,        /* and when the output is ended without it */
    INTERLEAVING = 5 * AV_TIME_BASE, /* how late in the file a packet may be */
};

typedef struct Run {
    Session *session;
    Queue decoded, filtered, packets;
    RunFacts facts;
    double duration;
    bool has_filtered;      /* a frame has left the chain */
    int64_t cancelled_at;   /* or 0 */
    atomic_bool is_running; /* the session is open */
    atomic_bool tracks_are_done;
    _Atomic int64_t video_end; /* where -frames ended it, or ENDLESS */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    bool has_ended;
    int status;
    FlnError error;
} Run;

typedef struct Thread {
    Run *run;
    int (*work)(Run *run, FlnError *error);
    int64_t *busy;
    pthread_t handle;
    bool has_started;
} Thread;

static void release_frame(void *frame)
{
    av_frame_free(frame);
}

static void release_packet(void *packet)
{
    av_packet_free(packet);
}

static int open_queues(Run *run, FlnError *error)
{
    TRY(queue_open(&run->decoded, DECODED_FRAMES, release_frame, error));
    TRY(queue_open(&run->filtered, FILTERED_FRAMES, release_frame, error));
    return queue_open(&run->packets, QUEUED_PACKETS, release_packet, error);
}

static void stop(Run *run)
{
    run->session->stop = true;
    queue_shut(&run->decoded);
    queue_shut(&run->filtered);
    queue_shut(&run->packets);
}

/* The first failure is the cause; the others follow from stopping. */
static void record_failure(Run *run, int status, const FlnError *error)
{
    if (status >= 0 || (status == AVERROR_EXIT && run->session->stop))
        return;
    pthread_mutex_lock(&run->lock);
    if (!run->status) {
        run->status = status;
        run->error = *error;
    }
    pthread_mutex_unlock(&run->lock);
    stop(run);
}

static bool has_failed(Run *run)
{
    pthread_mutex_lock(&run->lock);
    const bool failed = run->status;
    pthread_mutex_unlock(&run->lock);
    return failed;
}

static Trace *trace_of(const Run *run)
{
    return chain_timings(run->session->chain)->trace;
}

/* A subtitle track never shows that it has passed the cut, so reading goes a little further. */
static bool wants_packets(const Run *run)
{
    const Session *session = run->session;
    const int64_t latest = session->source.timeline.latest;
    bool has_any = false;
    for (const Track *track = session->output.tracks;
         track < session->output.tracks + session->output.count; track++)
        has_any |= track->put != NULL;
    if (!has_any || latest > run->video_end + INTERLEAVING)
        return false;
    return !run->tracks_are_done || latest <= track_cut(session->output.tracks).end + INTERLEAVING;
}

static int read_item(Run *run, AVFrame **frame, AVPacket **packet, FlnError *error)
{
    Source *source = &run->session->source;
    if ((!*frame && !(*frame = av_frame_alloc())) || (!*packet && !(*packet = av_packet_alloc())))
        return fail_memory(error);
    const int64_t start = now_ns();
    const int item = source_read(source, *frame, *packet, error);
    TRY(item);
    if (item == ITEM_FRAME) {
        trace_span(trace_of(run), TRACK_DECODE, "decode", start, now_ns());
        source->video_ended |= !queue_put(&run->decoded, *frame);
        *frame = NULL;
    } else if ((*packet)->data) {
        queue_put(&run->packets, *packet);
        *packet = NULL;
    } else {
        av_packet_unref(*packet);
    }
    return 0;
}

/* As when the video is mapped twice. */
static bool has_copy_of(const Output *output, const AVStream *stream)
{
    for (const Track *track = output->tracks; track < output->tracks + output->count; track++)
        if (track->put && track->in == stream)
            return true;
    return false;
}

static int decode(Run *run, FlnError *error)
{
    Source *source = &run->session->source;
    source->gives_video_packets = has_copy_of(&run->session->output, source->video.stream);
    AVFrame *frame = NULL;
    AVPacket *packet = NULL;
    int status = 0;
    while (status >= 0 && !run->session->stop) {
        if (!source->video.codec || source->video_ended) {
            queue_end(&run->decoded);
            if (!wants_packets(run))
                break;
        }
        status = read_item(run, &frame, &packet, error);
    }
    av_frame_free(&frame);
    av_packet_free(&packet);
    record_failure(run, status == AVERROR_EOF ? 0 : status, error);
    queue_end(&run->decoded);
    queue_end(&run->packets);
    return 0;
}

/* Until the chain can be fed. AVERROR_EOF once it has ended, or the encoder wants no more. */
static int pass_filtered(Run *run, FlnError *error)
{
    FlnChain *chain = run->session->chain;
    while (!chain_has_room(chain) || !queue_has_item(&run->decoded)) {
        AVFrame *frame = av_frame_alloc();
        const int status = frame ? fln_chain_receive(chain, frame, error) : fail_memory(error);
        if (status < 0) {
            av_frame_free(&frame);
            return status == AVERROR(EAGAIN) ? 0 : status;
        }
        if (!run->has_filtered)
            run->session->output.video.frame_rate = chain_frame_rate(chain, frame);
        run->has_filtered = true;
        if (!queue_put(&run->filtered, frame))
            return AVERROR_EOF;
    }
    return 0;
}

static int filter(Run *run, FlnError *error)
{
    Session *session = run->session;
    int status = 0;
    void *memory = NULL;
    for (bool is_first = true; status >= 0; is_first = false) {
        AVFrame *frame = queue_get(&run->decoded);
        status = session->stop ? AVERROR_EOF : fln_chain_send(session->chain, frame, error);
        if (status >= 0 && frame && is_first)
            session->output.video.source = chain_route(session->chain)->in;
        if (status >= 0 && frame && chain_input_allocator(session->chain).opaque != memory) {
            memory = chain_input_allocator(session->chain).opaque;
            video_decoder_use_memory(&session->source.video, chain_input_allocator(session->chain));
        }
        av_frame_free(&frame);
        if (status >= 0)
            status = pass_filtered(run, error);
    }
    record_failure(run, status == AVERROR_EOF ? 0 : status, error);
    queue_shut(&run->decoded);
    queue_end(&run->filtered);
    return 0;
}

static int encode(Run *run, FlnError *error)
{
    Session *session = run->session;
    VideoEncoder *encoder = &session->output.video;
    for (AVFrame *frame; !encoder->track->is_done && (frame = queue_get(&run->filtered));) {
        const int64_t start = now_ns();
        const int64_t time =
            frame->pts == AV_NOPTS_VALUE ? 0 : to_microseconds(frame->pts, frame->time_base);
        const int status = video_encoder_put(encoder, frame, error);
        av_frame_free(&frame);
        TRY(status);
        trace_span(trace_of(run), TRACK_ENCODE, "encode", start, now_ns());
        if (encoder->hit_limit)
            run->video_end = time;
    }
    queue_shut(&run->filtered);
    if (!encoder->frames && !session->stop)
        return fail(error, AVERROR_INVALIDDATA, "there is no video frame to write: %s.",
                    session->part.is_asked ? "this part's span has none. Use fewer parts"
                    : session->source.frames || session->source.cut.start
                        ? "the cut or the filters leave none"
                        : "none could be decoded");
    return video_encoder_finish(encoder, &session->stop, FLUSH_NS, error);
}

static int carry_tracks(Run *run, FlnError *error)
{
    Output *output = &run->session->output;
    for (AVPacket *packet; (packet = queue_get(&run->packets));) {
        const int status = output_put_packet(output, packet, error);
        av_packet_free(&packet);
        TRY(status);
        bool is_done = true;
        for (const Track *track = output->tracks; track < output->tracks + output->count; track++)
            is_done &= !track->put || track->is_done ||
                       track->in->codecpar->codec_type > AVMEDIA_TYPE_AUDIO;
        run->tracks_are_done = is_done;
    }
    return 0;
}

/* After the video, so that endless sound knows where -frames has ended the output. */
static int flush_tracks(Run *run, FlnError *error)
{
    const int64_t start = now_ns();
    const int status = output_put_packet(&run->session->output, NULL, error);
    run->facts.busy[ROLE_TRACKS] += now_ns() - start;
    return status;
}

static void *thread_main(void *opaque)
{
    const Thread *thread = opaque;
    FlnError error;
    const int64_t start = now_ns();
    const NumericLocale locale = numeric_locale_enter();
    record_failure(thread->run, thread->work(thread->run, &error), &error);
    numeric_locale_leave(locale);
    if (thread->busy)
        *thread->busy = now_ns() - start;
    return NULL;
}

static void thread_start(Thread *thread)
{
    FlnError error;
    const int failure = pthread_create(&thread->handle, NULL, thread_main, thread);
    thread->has_started = !failure;
    record_failure(thread->run, check(&error, AVERROR(failure), "start a thread"), &error);
}

static int run_session(Run *run, FlnError *error)
{
    Session *session = run->session;
    const int opened = session_open_input(session, error);
    run->facts.was_finished = opened > 0;
    if (opened)
        return opened;
    TRY(run_report_prepare(session, error));
    TRY(output_start(&session->output, error));
    run->duration = session_duration(session) / session->part.count;
    run->is_running = true;

    Thread threads[ROLE_COUNT] = {{run, decode}, {run, filter}, {run, encode}, {run, carry_tracks}};
    for (int role = 0; role < ROLE_COUNT; role++) {
        threads[role].busy = &run->facts.busy[role];
        if (session->output.video.track || role == ROLE_DECODE || role == ROLE_TRACKS)
            thread_start(&threads[role]);
    }
    for (int role = 0; role < ROLE_COUNT; role++)
        if (threads[role].has_started)
            pthread_join(threads[role].handle, NULL);
    int64_t *busy = run->facts.busy;
    busy[ROLE_DECODE] -= run->decoded.put_wait + run->packets.put_wait;
    busy[ROLE_CHAIN] -= run->decoded.get_wait + run->filtered.put_wait;
    busy[ROLE_ENCODE] -= run->filtered.get_wait;
    busy[ROLE_TRACKS] -= run->packets.get_wait;
    return has_failed(run) ? 0 : flush_tracks(run, error);
}

static int run_and_signal(Run *run, FlnError *error)
{
    record_failure(run, run_session(run, error), error);
    pthread_mutex_lock(&run->lock);
    run->has_ended = true;
    pthread_cond_signal(&run->changed);
    pthread_mutex_unlock(&run->lock);
    return 0;
}

/* Returns whether the caller wants to cancel. */
static bool report_progress(const Run *run)
{
    const Session *session = run->session;
    const FlnCallbacks *callbacks = &session->log.callbacks;
    FlnProgress progress = {.elapsed = seconds_since(run->facts.start)};
    if (run->is_running) {
        const Output *output = &session->output;
        const double skipped = (double)FFMAX(session->part.span.start, 0) / AV_TIME_BASE;
        progress.frames = output->video.frames;
        progress.position = FFMAX((double)output->muxer.position / AV_TIME_BASE - skipped, 0);
        progress.bytes = output->muxer.bytes;
        progress.duration = run->duration;
    }
    return callbacks->progress && callbacks->progress(callbacks->opaque, &progress);
}

static int keep_partial(Run *run, FlnError *error)
{
    Session *session = run->session;
    return muxer_abandon(&session->output.muxer,
                         !session->part.is_asked && !session->request.drops_partial, error);
}

/* An encoder or a filter can take minutes over a frame, and the program may not wait for it. */
static void give_up_waiting(Run *run)
{
    if (has_failed(run))
        return;
    FlnError error;
    const int status = keep_partial(run, &error);
    log_warning(&run->session->log, "%s", error.message);
    pthread_mutex_lock(&run->lock);
    run->status = status;
    run->error = error;
    pthread_mutex_unlock(&run->lock);
}

static void watch(Run *run)
{
    Thread runner = {run, run_and_signal};
    thread_start(&runner);
    for (bool has_ended = !runner.has_started; !has_ended;) {
        const int64_t wake = now_ns() + TICK_NS;
        pthread_mutex_lock(&run->lock);
        if (!run->has_ended)
            pthread_cond_clockwait(&run->changed, &run->lock, CLOCK_MONOTONIC,
                                   &(struct timespec){wake / NS_A_SECOND, wake % NS_A_SECOND});
        has_ended = run->has_ended;
        pthread_mutex_unlock(&run->lock);
        /* Even at the end: Ctrl-C also stops whatever feeds a pipe, and so cuts the input short. */
        if (report_progress(run) && !run->cancelled_at) {
            run->cancelled_at = now_ns();
            stop(run);
        }
        if (run->cancelled_at && !has_ended && run->is_running &&
            now_ns() - run->cancelled_at > PATIENCE_NS)
            give_up_waiting(run);
    }
    if (runner.has_started)
        pthread_join(runner.handle, NULL);
}

static int conclude(Run *run, json_t **report, FlnError *error)
{
    Session *session = run->session;
    const int traced = trace_close(&chain_timings(session->chain)->trace, error);
    if (run->status) {
        *error = run->error;
        return run->status;
    }
    if (run->cancelled_at)
        return keep_partial(run, error);
    if (!run->facts.was_finished) {
        const size_t made = json_array_size(chain_switches(session->chain));
        if (made < (size_t)session->switch_count)
            log_warning(&session->log,
                        "the chain ended before frame %" PRId64
                        ", so --switch did nothing from there on.",
                        session->switches[made].frame);
        TRY(source_report_damage(&session->source, output_damage(&session->output), error));
        TRY(muxer_finish(&session->output.muxer, false, error));
    }
    TRY(check_after_output(traced, error));
    return check_after_output(run_report_describe(session, &run->facts, report, error), error);
}

int transcode_run(const SessionRequest *request, json_t **report, FlnError *error)
{
    Run run = {.facts.start = now_ns(),
               .video_end = ENDLESS,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .changed = PTHREAD_COND_INITIALIZER};
    json_t *described = NULL;
    const NumericLocale locale = numeric_locale_enter();
    int status = open_queues(&run, error);
    if (status >= 0)
        status = session_create(&run.session, request, error);
    numeric_locale_leave(locale);
    if (status >= 0) {
        watch(&run);
        status = conclude(&run, &described, error);
    }
    queue_close(&run.decoded);
    queue_close(&run.filtered);
    queue_close(&run.packets);
    session_close(&run.session);
    if (report && status >= 0)
        *report = described;
    else
        json_decref(described);
    return status;
}
