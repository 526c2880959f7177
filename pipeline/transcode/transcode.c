#include "pipeline/transcode/transcode.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "pipeline/transcode/run_report.h"

enum {
    TICK_NS = 100000000,
    PATIENCE_NS = 1200000000, /* after a cancel, when the outputs are ended without the encoders */
};

typedef struct Run {
    Session *session;
    RunFacts facts;
    double duration;
    int64_t cancelled_at;   /* or 0 */
    atomic_bool is_running; /* the session is open */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    bool has_ended;
    int status;
    FlnError error;
} Run;

typedef struct Thread {
    Run *run;
    Node *node; /* NULL for the one that opens the session and starts the others */
    pthread_t handle;
    bool has_started;
} Thread;

static void stop(Run *run)
{
    run->session->set.stop = true;
    flow_stop(&run->session->set.flow);
}

/* The first failure is the cause; the others follow from stopping. */
static void record_failure(Run *run, int status, const FlnError *error)
{
    if (status >= 0 || (status == AVERROR_EXIT && run->session->set.stop))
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

static void *run_node(void *opaque)
{
    const Thread *thread = opaque;
    Node *node = thread->node;
    FlnError error;
    const int64_t start = now_ns();
    const NumericLocale locale = numeric_locale_enter();
    record_failure(thread->run, node->run(node, &error), &error);
    numeric_locale_leave(locale);
    node_finish(node);
    node->busy_ns = now_ns() - start - node->actor.waited_ns;
    return NULL;
}

static void thread_start(Thread *thread, void *(*work)(void *thread))
{
    FlnError error;
    const int failure = pthread_create(&thread->handle, NULL, work, thread);
    thread->has_started = !failure;
    record_failure(thread->run, check(&error, AVERROR(failure), "start a thread"), &error);
}

static int run_nodes(Run *run, FlnError *error)
{
    const NodeSet *set = &run->session->set;
    Thread *threads = av_calloc((size_t)set->count + 1, sizeof *threads);
    if (!threads)
        return fail_memory(error);
    for (int i = 0; i < set->count; i++) {
        threads[i] = (Thread){run, set->nodes[i]};
        thread_start(&threads[i], run_node);
    }
    for (int i = 0; i < set->count; i++)
        if (threads[i].has_started)
            pthread_join(threads[i].handle, NULL);
    av_free(threads);
    return 0;
}

static int run_session(Run *run, FlnError *error)
{
    Session *session = run->session;
    const int opened = session_open_inputs(session, error);
    run->facts.was_finished = opened > 0;
    if (opened)
        return opened;
    TRY(run_report_prepare(session, &run->facts, error));
    for (int i = 0; i < session->output_count; i++)
        TRY(output_start(&session->outputs[i].output, error));
    run->duration = session_duration(session) / session->part.count;
    run->is_running = true;
    TRY(run_nodes(run, error));
    for (int i = 0; i < session->output_count && !has_failed(run); i++)
        TRY(output_flush(&session->outputs[i].output, error));
    return 0;
}

static void *run_and_signal(void *opaque)
{
    Run *run = ((Thread *)opaque)->run;
    FlnError error;
    const NumericLocale locale = numeric_locale_enter();
    record_failure(run, run_session(run, &error), &error);
    numeric_locale_leave(locale);
    pthread_mutex_lock(&run->lock);
    run->has_ended = true;
    pthread_cond_signal(&run->changed);
    pthread_mutex_unlock(&run->lock);
    return NULL;
}

/* Of the first output. Returns whether the caller wants to cancel. */
static bool report_progress(const Run *run)
{
    const Session *session = run->session;
    const FlnCallbacks *callbacks = &session->set.log.callbacks;
    FlnProgress progress = {.elapsed = seconds_since(run->facts.start)};
    if (run->is_running) {
        const Muxer *muxer = &session->outputs->output.muxer;
        const double skipped = (double)FFMAX(session->part.span.start, 0) / AV_TIME_BASE;
        progress.position = FFMAX((double)muxer->position / AV_TIME_BASE - skipped, 0);
        progress.bytes = muxer->bytes;
        progress.duration = run->duration;
    }
    const VideoEncoder *video = run->is_running ? session_first_video(session) : NULL;
    if (video) {
        progress.frames = video->frames;
        progress.repeated = video->fitter.repeated;
        progress.dropped = video->fitter.dropped;
        progress.quantiser = (double)video->quality / FF_QP2LAMBDA;
    }
    return callbacks->progress && callbacks->progress(callbacks->opaque, &progress);
}

/* The message says what became of each output. A failure counts for more than the interruption. */
static int keep_partial(Run *run, FlnError *error)
{
    Session *session = run->session;
    int status = fail(error, AVERROR_EXIT, "interrupted; no output was kept.");
    for (int i = 0; run->is_running && i < session->output_count; i++) {
        FlnError own;
        const int ended =
            muxer_abandon(&session->outputs[i].output.muxer,
                          !session->part.is_asked && !session->request.drops_partial, &own);
        status = ended == AVERROR_EXIT ? status : ended;
        if (!i)
            *error = own;
        else if (!strstr(error->message, own.message))
            error_append(error, "\n%s", own.message);
    }
    return status;
}

/* An encoder or a filter can take minutes over a frame, and the program may not wait for it. */
static void give_up_waiting(Run *run)
{
    if (has_failed(run))
        return;
    FlnError error;
    const int status = keep_partial(run, &error);
    log_warning(&run->session->set.log, "%s", error.message);
    pthread_mutex_lock(&run->lock);
    run->status = status;
    run->error = error;
    pthread_mutex_unlock(&run->lock);
}

static void watch(Run *run)
{
    Thread runner = {run};
    thread_start(&runner, run_and_signal);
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

static void warn_of_idle_switches(const Session *session)
{
    size_t made = 0;
    for (int i = 0; i < session->chain_count; i++)
        made = FFMAX(made, json_array_size(chain_switches(session->chains[i]->chain)));
    if (made < (size_t)session->switch_count)
        log_warning(&session->set.log,
                    "the chain ended before frame %" PRId64
                    ", so --switch did nothing from there on.",
                    session->switches[made].frame);
}

/* No output gets its name until all are whole. */
static int finish_outputs(Session *session, FlnError *error)
{
    warn_of_idle_switches(session);
    for (int i = 0; i < session->input_count; i++) {
        const Input *input = session->inputs[i];
        TRY(input->reader ? source_report_damage(&input->source, input_damage(input), error) : 0);
    }
    for (int i = 0; i < session->output_count; i++)
        TRY(muxer_finish(&session->outputs[i].output.muxer, error));
    for (int i = 0; i < session->output_count; i++)
        TRY(muxer_commit(&session->outputs[i].output.muxer, error));
    return 0;
}

static int conclude(Run *run, json_t **report, FlnError *error)
{
    Session *session = run->session;
    for (int i = 0; run->facts.trace && i < session->chain_count; i++)
        chain_timings(session->chains[i]->chain)->trace = NULL;
    const int traced = trace_close(&run->facts.trace, error);
    if (run->status) {
        *error = run->error;
        return run->status;
    }
    if (run->cancelled_at)
        return keep_partial(run, error);
    TRY(run->facts.was_finished ? 0 : finish_outputs(session, error));
    TRY(check_after_output(traced, error));
    return check_after_output(run_report_describe(session, &run->facts, report, error), error);
}

int transcode_run(const SessionRequest *request, json_t **report, FlnError *error)
{
    Run run = {.facts.start = now_ns(),
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .changed = PTHREAD_COND_INITIALIZER};
    json_t *described = NULL;
    const NumericLocale locale = numeric_locale_enter();
    int status = session_create(&run.session, request, error);
    numeric_locale_leave(locale);
    if (status >= 0) {
        watch(&run);
        status = conclude(&run, &described, error);
    }
    session_close(&run.session);
    if (report && status >= 0)
        *report = described;
    else
        json_decref(described);
    return status;
}
