#include "pipeline/transcode/session.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/route/check.h"
#include "pipeline/route/placement.h"
#include "pipeline/transcode/job_files.h"
#include "pipeline/transcode/node_builder.h"
#include "pipeline/transcode/respell.h"
#include "pipeline/transcode/switch_list.h"

/* ---- What needs no input ---- */

static int add_inputs(Session *session, FlnError *error)
{
    const Job *job = session->set.job;
    const char *only = session->request.input;
    for (int i = 0; i < (only ? 1 : job->input_count); i++) {
        Input *input = av_mallocz(sizeof *input);
        if (!input || av_dynarray_add_nofree(&session->inputs, &session->input_count, input) < 0) {
            av_free(input);
            return fail_memory(error);
        }
        input->name = only ? only : job->inputs[i];
        job_input_flags(job, only ? ALL_FILES : i, &input->flags);
        const char *format = flags_get(&input->flags, "f", NULL, NULL);
        input->is_generated = format && !strcmp(format, "lavfi");
        const int nvdec = flags_want_nvdec(&input->flags, error);
        TRY(nvdec);
        if (nvdec && !session->set.is_only_planned)
            starter_begin(session->set.starter);
    }
    return 0;
}

static int name_output(Session *session, SessionOutput *each, int index, FlnError *error)
{
    const SessionRequest *request = &session->request;
    const char *name = request->output ? request->output : job_name(session->set.job, index);
    if (request->folder)
        name = av_asprintf("%s/%d-%s", request->folder, index, path_leaf(name));
    each->output.request.name =
        request->folder ? texts_keep(&session->set.texts, (char *)name) : name;
    return each->output.request.name ? 0 : fail_memory(error);
}

static int open_output(Session *session, SessionOutput *each, FlnError *error)
{
    Muxer *muxer = &each->output.muxer;
    TRY(output_open(&each->output, error));
    for (const SessionOutput *other = session->outputs; other < each; other++)
        if (!strcmp(other->output.request.name, each->output.request.name) &&
            !muxer_is(muxer, "null") && !muxer_is(&other->output.muxer, "null"))
            return fail_usage(error, "%s is named as two outputs.", muxer->destination.name);
    muxer->destination.on_member = session->request.on_member;
    return destination_claim(&muxer->destination, muxer->container, session->set.job->files, error);
}

/* A part's output may be this very part, finished, and a -target may go by the input's rate. */
static bool opens_late(const Session *session, SessionOutput *each)
{
    return session->request.part || flags_get(&each->flags, "target", NULL, NULL);
}

static int add_outputs(Session *session, FlnError *error)
{
    const SessionRequest *request = &session->request;
    const Job *job = session->set.job;
    const int count = request->output ? 1 : job->name_count;
    if (!(session->outputs = av_calloc((size_t)count + 1, sizeof *session->outputs)))
        return fail_memory(error);
    while (session->output_count < count) {
        const int index = session->output_count++;
        SessionOutput *each = &session->outputs[index];
        job_output_flags(job, request->output ? ALL_FILES : index, &each->flags);
        each->output.request = (OutputRequest){NULL,
                                               &each->flags,
                                               &session->set.log,
                                               &session->set.stop,
                                               .is_video_only = session->part.index > 1,
                                               .dry_run = request->dry_run};
        TRY(name_output(session, each, index, error));
        TRY(opens_late(session, each) ? 0 : open_output(session, each, error));
    }
    return 0;
}

/* Before a pipe is waited for, and so that a GPU which is named starts early. */
static int check_chain(Session *session, const char *text, FlnError *error)
{
    ChainSpec spec;
    Settings settings = session->set.job->settings;
    bool demands_gpu = false;
    if (settings_place_is_letters(&settings))
        av_strlcpy(settings.place, strchr(settings.place, 'g') ? "gpu" : "cpu",
                   sizeof settings.place);
    int status = spec_parse(&spec, text, error);
    if (status >= 0)
        status = route_check_spec(&spec, NULL, error);
    if (status >= 0)
        status = placement_check(&spec, &settings, &demands_gpu, error);
    spec_free(&spec);
    if (demands_gpu && !session->set.is_only_planned)
        starter_begin(session->set.starter);
    return status;
}

int session_create(Session **created, const SessionRequest *request, FlnError *error)
{
    Session *session = *created = av_mallocz(sizeof *session);
    if (!session)
        return fail_memory(error);
    Job *job = request->job;
    session->request = *request;
    session->stats_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    session->own_starter = starter_for(job->settings.gpu);
    session->set = (NodeSet){
        job,
        {request->callbacks ? *request->callbacks : (FlnCallbacks){0}, job_own(job, "strict")},
        request->starter ? request->starter : &session->own_starter,
        request->dry_run,
        request->is_only_planned,
        .finishes = request->finishes,
        .flow = FLOW_INIT};
    TRY(job_add_files(job, error));
    if (job->trailing)
        log_warning(&session->set.log, "-%s comes after the last output, and is ignored.",
                    job->trailing);
    TRY(job_switches(job, &session->switches, &session->switch_count, error));
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (flag_is_chain(flag) && !spec_branches(flag->value))
            TRY(check_chain(session, flag->value, error));
    TRY(add_inputs(session, error));
    TRY(part_begin(&session->part, request->part, job, error));
    if (request->part && (session->input_count != 1 || (!request->output && job->name_count > 1)))
        return fail_usage(error, "--part cannot be used with several inputs or outputs.");
    return add_outputs(session, error);
}

/* ---- With the inputs ---- */

static AVRational first_frame_rate(const Session *session)
{
    for (int i = 0; i < session->input_count; i++) {
        const Input *input = session->inputs[i];
        const AVStream *video = input->is_generated ? NULL : source_first_video(&input->source);
        if (video)
            return video->r_frame_rate;
    }
    return (AVRational){0, 1};
}

static int plan_outputs(Session *session, FlnError *error)
{
    int tracks = 0;
    for (SessionOutput *each = session->outputs; each < session->outputs + session->output_count;
         each++) {
        Output *output = &each->output;
        if (opens_late(session, each)) {
            TRY(flags_expand_target(&each->flags, first_frame_rate(session), error));
            TRY(open_output(session, each, error));
        }
        output->request.first_track_number = tracks;
        TRY(output_plan(output, &session->wiring.feeds, error));
        TRY(wiring_add_output(&session->wiring, output, error));
        tracks += output->count;
    }
    return wiring_settle(&session->wiring, error);
}

static int check_letters(const char *option, const char *place, int stages, FlnError *error)
{
    return !place[strspn(place, "cg")] && strlen(place) != (size_t)stages
               ? fail_usage(error, "%s %s has %zu letters, but the job has %d stages.", option,
                            place, strlen(place), stages)
               : 0;
}

static bool filters_sound(const Job *job)
{
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (!strcmp(flag->name, "filter") && !flag_is_chain(flag))
            return true;
    return false;
}

static int open_chains(Session *session, FlnError *error)
{
    ChainShare share = {.switches = session->switches,
                        .switch_count = session->switch_count,
                        .parts = session->part.count,
                        .runs_alone = !session->request.has_company && session_is_linear(session) &&
                                      !filters_sound(session->set.job)};
    for (int i = 0; i < session->chain_count; i++)
        share.letters += session->chains[i]->spec.count;
    TRY(check_letters("--place", session->set.job->settings.place, share.letters, error));
    for (int i = 0; i < session->switch_count; i++)
        TRY(check_letters("--switch", session->switches[i].place, share.letters, error));
    for (int i = 0; i < session->chain_count;
         share.first_letter += session->chains[i++]->spec.count)
        TRY(chain_node_open(session->chains[i], &share, error));
    for (int i = 0; i < session->chain_count; i++)
        TRY(chain_node_inspect(session->chains[i], session->part.is_asked, error));
    return 0;
}

/* Nothing waits for subtitles, which may not come for minutes. They wait for the other tracks, so
 * as to be stored near them, unless that would hold up sound or video of their own input. */
static void pace_track(Pacing *pacing, const Track *track, const Input *input)
{
    const bool is_sparse = !is_continuous(track->out);
    for (int i = 0; is_sparse && input && i < input->track_count; i++)
        if (is_continuous(input->tracks[i]->in) || input->source.video.codec)
            return;
    pacing_add(pacing, &track->outlet->paced, track->outlet->writer);
    track->outlet->paced.has_ended = is_sparse;
}

/* The packets of a single input come in step by themselves. */
static void pace_tracks(Session *session)
{
    bool has_generator = false;
    for (int i = 0; i < session->set.count; i++)
        has_generator |=
            session->set.nodes[i]->role == ROLE_CHAIN && !session->set.nodes[i]->port_count;
    for (SessionOutput *each = session->outputs; each < session->outputs + session->output_count;
         each++) {
        each->pacing.is_strict = each->output.muxer.ends_with_shortest;
        if (!each->pacing.is_strict && session->input_count == 1 && !has_generator)
            continue;
        for (Track *track = each->output.tracks; track < each->output.tracks + each->output.count;
             track++)
            if (track->outlet->writer)
                pace_track(&each->pacing, track, wiring_input_of(&session->wiring, track->in));
    }
}

static int connect_part(Session *session, FlnError *error)
{
    if (!session_is_linear(session) || session->outputs->output.muxer.ends_with_shortest)
        return fail_usage(error,
                          "--part cannot be used with -shortest, or with a graph that branches.");
    return part_connect(&session->part, &session->inputs[0]->source, &session->outputs->output,
                        session->chain_count ? session->chains[0]->chain : NULL, error);
}

int session_open_inputs(Session *session, FlnError *error)
{
    Part *part = &session->part;
    for (int i = 0; i < session->input_count; i++) {
        Input *input = session->inputs[i];
        TRY(input_open(input, &session->set, error));
        if (session->request.on_input && !input->is_generated)
            session->request.on_input(input->source.demuxer.container, i, input->name);
    }
    if (!session->output_count)
        return fail(error, AVERROR(EINVAL), "At least one output file must be specified.");
    if (part->is_asked) {
        const int is_finished = part_identify(part, session->set.job, &session->inputs[0]->source,
                                              session->outputs->output.request.name, error);
        if (is_finished)
            return is_finished;
    }
    session->wiring = (Wiring){&session->set, session->inputs, session->input_count};
    TRY(wiring_open(&session->wiring, error));
    TRY(plan_outputs(session, error));
    TRY(session_build_nodes(session, error));
    TRY(open_chains(session, error));
    pace_tracks(session);
    TRY(part->is_asked ? connect_part(session, error) : 0);
    for (int i = 0; i < session->input_count; i++) {
        Input *input = session->inputs[i];
        TRY(input->is_generated
                ? flags_check_used(&input->flags, "-f lavfi", &session->set.log, error)
                : source_check_flags(&input->source, error));
        TRY(input_seek(input, part->is_asked ? part->first_needed : 0, error));
    }
    return 0;
}

bool session_is_linear(const Session *session)
{
    int filters = 0;
    for (int i = 0; i < session->set.count; i++)
        filters += session->set.nodes[i]->role == ROLE_CHAIN;
    return session->input_count == 1 && session->output_count == 1 &&
           filters == session->chain_count && filters <= 1;
}

const VideoEncoder *session_first_video(const Session *session)
{
    for (int i = 0; i < session->output_count; i++)
        if (session->outputs[i].output.video)
            return session->outputs[i].output.video;
    return NULL;
}

double session_duration(const Session *session)
{
    const Output *output = &session->outputs->output;
    int64_t length = 0;
    for (int i = 0; i < session->input_count; i++) {
        const Input *input = session->inputs[i];
        const int64_t own = input->reader ? source_total_duration(&input->source) : 0;
        if (own && (!length || (own < length) == output->muxer.ends_with_shortest))
            length = own;
    }
    const int64_t cut = output->cut.end, end = length          ? FFMIN(length, cut)
                                               : cut < ENDLESS ? cut
                                                               : 0;
    return (double)FFMAX(end - output->cut.start, 0) / AV_TIME_BASE;
}

void session_close(Session **closing)
{
    Session *session = *closing;
    if (!session)
        return;
    /* A decoder's threads may still be using a chain's GPU. */
    for (int i = 0; i < session->input_count; i++)
        source_close(&session->inputs[i]->source);
    nodes_close(&session->set);
    for (int i = 0; i < session->output_count; i++)
        output_close(&session->outputs[i].output);
    wiring_close(&session->wiring);
    for (int i = 0; i < session->input_count; i++) {
        input_close(session->inputs[i]);
        av_free(session->inputs[i]);
    }
    av_free(session->inputs);
    av_free(session->outputs);
    av_free(session->chains);
    av_free(session->switches);
    starter_close(&session->own_starter);
    av_freep(closing);
}
