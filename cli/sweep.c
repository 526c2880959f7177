#include "cli/sweep.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/whole_job.h"
#include "pipeline/plan/cache.h"
#include "pipeline/plan/search.h"
#include "pipeline/plan/vetting.h"
#include "pipeline/route/placement.h"
#include "pipeline/transcode/excerpt.h"

static int make_frame_loop(Sweep *sweep, const FrameLoop *decoded, const char *size,
                           FrameLoop *made, FlnError *error)
{
    VideoFormat format = decoded->format;
    if (!decoded->count) {
        TRY(imagine_format(sweep->job, *size ? size : NULL, &format, error));
        return frame_loop_generate(made, &format, FRAME_LOOP_FRAMES, error);
    }
    const char *pix_fmt = flags_get(&sweep->job->output_flags, "pix_fmt", NULL, NULL);
    char chain[128];
    TRY(*size ? parse_size(size, &format, error) : 0);
    if (pix_fmt && av_get_pix_fmt(pix_fmt) == AV_PIX_FMT_NONE)
        return fail_usage(error, "there is no pixel format \"%s\".", pix_fmt);
    (void)snprintf(chain, sizeof chain, "scale=%d:%d%s%s", format.width, format.height,
                   pix_fmt ? ",format=" : "", pix_fmt ? pix_fmt : "");
    return excerpt_filter(made, decoded, *size || pix_fmt ? chain : "", error);
}

static int add_size(Sweep *sweep, const FrameLoop *decoded, const char *size, FlnError *error)
{
    const char *working_set = job_own(sweep->job, "working-set");
    int megabytes = 0;
    TRY(working_set ? parse_int("--working-set", working_set, 1, 1 << 16, &megabytes, error) : 0);
    FrameLoop made = {0}, *frame_loop = &sweep->frame_loop[sweep->size_count];
    Route **route = &sweep->routes[sweep->size_count++];
    int status = make_frame_loop(sweep, decoded, size, &made, error);
    if (status >= 0) {
        const size_t wanted = (size_t)megabytes * 1000000 / format_bytes(&made.format) + 1;
        status = frame_loop_copy(frame_loop, &made,
                                 megabytes ? (int)FFMIN(wanted, 1 << 20) : FRAME_LOOP_FRAMES,
                                 (Allocator){0}, error);
    }
    frame_loop_free(&made);
    TRY(status);
    return route_open(route,
                      &(RouteRequest){&sweep->spec, .in = frame_loop->format,
                                      .isa = sweep->job->settings.isa, .log = &console_log},
                      error);
}

/* An output, or one of its options, asks for whole jobs. They need a clip, at its own size. */
static bool asks_for_whole_jobs(Job *job)
{
    if (job_has_graph(job) || job->input_count > 1 || spec_branches(job_chain(job)))
        return true;
    bool has_output = job->name_count;
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        has_output |=
            !flag->is_used && !flag_is_chain(flag) &&
            !av_match_name(flag->name, "pix_fmt,y,n,hide_banner,nostdin,nostats,progress");
    return has_output && job->input && !job_own(job, "size") && !job_own(job, "working-set");
}

static int load_job(Sweep *sweep, FlnError *error)
{
    Job *job = sweep->job;
    TRY(whole_job_limit(job, error));
    TRY(subject_open(&sweep->subject, job, NULL, &sweep->starter, error));
    const Session *session = sweep->subject.session;
    if (!session || job_own(job, "size") || job_own(job, "working-set"))
        return fail_usage(
            error, "a graph is timed as a whole job, on its own clips: with -i, and no --size.");
    for (int i = 0; i < session->output_count; i++) {
        const Muxer *muxer = &session->outputs[i].output.muxer;
        if (muxer->container->oformat->flags & AVFMT_NOFILE && !muxer_is(muxer, "null"))
            return fail_usage(error,
                              "%s writes files of its own, which bench would leave behind. Time "
                              "the job with one file for each output, or -f null.",
                              muxer->container->oformat->name);
    }
    sweep->is_graph = !session_is_linear(session);
    return subject_resolve(&sweep->subject, "", false, &sweep->routes[sweep->size_count++],
                           &sweep->workload, error);
}

static int load_sizes(Sweep *sweep, FlnError *error)
{
    Job *job = sweep->job;
    OptionList sizes;
    TRY(option_list_read(&sizes, job, "size", ", ", error));
    FrameLoop decoded = {0};
    int status = job->input
                     ? excerpt_decode(&decoded, job->input, &job->input_flags, &console_log, error)
                     : 0;
    for (int i = 0; status >= 0 && i < sizes.count; i++)
        status = add_size(sweep, &decoded, sizes.items[i], error);
    frame_loop_free(&decoded);
    return status;
}

typedef struct CandidateGroup {
    Sweep *sweep;
    const Model *model;
    const FrameLoop *frame_loop;
    Placement planned;
    int first;    /* of its candidates */
    bool is_live; /* the next one is left to --place auto */
} CandidateGroup;

static int check_room(const Comparison *comparison, FlnError *error)
{
    return comparison->count == MAX_CANDIDATES
               ? fail_usage(error, "that is more than %d combinations. Shorten a list.",
                            MAX_CANDIDATES)
               : 0;
}

static int enter(CandidateGroup *group, const Placement *wanted, FlnError *error)
{
    Sweep *sweep = group->sweep;
    Comparison *comparison = &sweep->comparison;
    const Model *model = group->model;
    Placement vetted = *wanted, *placement = &vetted;
    if (placement_uses_gpu(model->route, placement) && !group->is_live) {
        if (starter_get(&sweep->starter, &sweep->gpu, error) < 0) {
            placement_blame(&sweep->spec, &model->settings, error);
            return AVERROR(ENODEV);
        }
        TRY(vet_placement(sweep->gpu, model->route, placement, &console_log, error));
    }
    for (int i = group->first; i < comparison->count; i++)
        if (sweep->is_live[i] == group->is_live &&
            placement_equals(&comparison->candidates[i].timed_run.placement, placement))
            return 0;
    TRY(check_room(comparison, error));
    Prediction prediction;
    model_predict(model, placement, &prediction);
    sweep->predicted_fps[comparison->count] = 1 / prediction.period;
    sweep->is_planned[comparison->count] = placement_equals(placement, &group->planned);
    sweep->is_live[comparison->count] = group->is_live;
    comparison->candidates[comparison->count++] =
        (Candidate){{model->route, *placement, model->settings, sweep->gpu}, group->frame_loop};
    return 0;
}

/* Where there are too many placements to time all: the model's choice, and those with one run of
 * stages on the GPU, longest first. */
static int enter_all(CandidateGroup *group, const Placement *given, FlnError *error)
{
    const Route *route = group->model->route;
    int open[MAX_STEPS], count = 0;
    for (int i = 0; group->model->profile->gpu.name[0] && i < route->count; i++)
        if (!given->devices[i] && !route->steps[i].is_helper &&
            !(group->sweep->times_whole_jobs && route->steps[i].position == IMPLIED))
            open[count++] = i;
    Placement cpu = *given;
    placement_fill(route, &cpu, DEVICE_CPU);
    TRY(enter(group, &cpu, error));
    TRY(enter(group, &group->planned, error));
    group->sweep->is_subset = count > av_log2(MAX_PLACEMENTS);
    for (unsigned bits = 1; !group->sweep->is_subset && bits < 1U << count; bits++) {
        Placement placement = cpu;
        for (int i = 0; i < count; i++)
            placement_move(route, &placement, open[i], bits >> i & 1 ? DEVICE_GPU : DEVICE_CPU);
        TRY(enter(group, &placement, error));
    }
    for (int length = count; length; length--) {
        for (int first = 0; first + length <= count &&
                            group->sweep->comparison.count - group->first < MAX_PLACEMENTS;
             first++) {
            Placement placement = cpu;
            for (int i = first; i < first + length; i++)
                placement_move(route, &placement, open[i], DEVICE_GPU);
            TRY(enter(group, &placement, error));
        }
    }
    return 0;
}

static int add_group(Sweep *sweep, Profile *profile, int size, Settings settings,
                     const OptionList *places, FlnError *error)
{
    const Route *route = sweep->routes[size];
    Model model;
    Placement given = {0};
    CandidateGroup group = {sweep, &model, &sweep->frame_loop[size],
                            .first = sweep->comparison.count};
    TRY(profile_of_this_machine(profile, route, &settings, &sweep->starter, &console_log, error));
    TRY(model_open(&model, profile, route, &settings, &sweep->workload, 1, error));
    TRY(placement_given(route, &settings, &group.planned, error));
    search_placement(&model, &group.planned, EXHAUSTIVE_STEPS);
    for (int i = 0; i < places->count; i++) {
        const char *place = places->items[i];
        const bool is_all = !strcmp(place, "all");
        bool demands_gpu;
        TRY(settings_set(&model.settings, "place", is_all || !*place ? "auto" : place, error));
        TRY(placement_check(&sweep->spec, &model.settings, &demands_gpu, error));
        TRY(placement_given(route, &model.settings, &given, error));
        if (is_all && !profile->gpu.name[0])
            log_notice(&console_log, "there is no usable GPU, so only the CPU is timed.");
        group.is_live = sweep->times_whole_jobs && !is_all && !strcmp(model.settings.place, "auto");
        if (!is_all)
            search_placement(&model, &given, EXHAUSTIVE_STEPS);
        TRY(is_all ? enter_all(&group, &given, error) : enter(&group, &given, error));
    }
    return 0;
}

/* A graph's chains place themselves, so a place is all that a candidate has. */
static int add_graph_group(Sweep *sweep, Settings settings, const OptionList *places,
                           FlnError *error)
{
    static const char *const every[] = {"cpu", "gpu", "auto"};
    Comparison *comparison = &sweep->comparison;
    for (int i = 0; i < places->count; i++) {
        const char *place = *places->items[i] ? places->items[i] : "auto";
        const bool is_all = !strcmp(place, "all");
        const int count =
            is_all && starter_get(&sweep->starter, &sweep->gpu, error) >= 0 ? COUNT_OF(every) : 1;
        for (int k = 0; k < count; k++) {
            TRY(check_room(comparison, error));
            TRY(settings_set(&settings, "place", is_all ? every[k] : place, error));
            sweep->predicted_fps[comparison->count] = NAN;
            comparison->candidates[comparison->count++] =
                (Candidate){{sweep->routes[0], .settings = settings}};
        }
    }
    return 0;
}

static int add_groups(Sweep *sweep, Profile *profile, FlnError *error)
{
    OptionList threads, withouts, places;
    TRY(option_list_read(&threads, sweep->job, "threads", ", ", error));
    TRY(option_list_read(&withouts, sweep->job, "without", "/ ", error));
    TRY(option_list_read(&places, sweep->job, "place", ", ", error));
    for (int size = 0; size < sweep->size_count; size++) {
        for (int i = 0; i < threads.count * withouts.count; i++) {
            Settings settings = sweep->job->settings;
            const char *count = threads.items[i / withouts.count];
            TRY(*count ? settings_set(&settings, "threads", count, error) : 0);
            TRY(settings_set(&settings, "without", withouts.items[i % withouts.count], error));
            TRY(sweep->is_graph ? add_graph_group(sweep, settings, &places, error)
                                : add_group(sweep, profile, size, settings, &places, error));
        }
    }
    return 0;
}

int sweep_open(Sweep *sweep, Job *job, FlnError *error)
{
    sweep->job = job;
    sweep->starter = starter_for(job->settings.gpu);
    sweep->times_whole_jobs = asks_for_whole_jobs(job);
    TRY(spec_branches(job_chain(job)) ? 0 : spec_parse(&sweep->spec, job_chain(job), error));
    if (!*job_chain(job) && !job_has_graph(job))
        return fail_usage(error, "there is no chain to time. Give one with -vf.");
    TRY(route_check_spec(&sweep->spec, NULL, error));
    if (!sweep->times_whole_jobs && job->name_count)
        return fail_usage(error,
                          "\"%s\" is not an option. As an output it asks for whole jobs, which "
                          "need -i, and take neither --size nor --working-set.",
                          job_name(job, 0));
    TRY(sweep->times_whole_jobs ? load_job(sweep, error) : load_sizes(sweep, error));
    Profile *profile = av_malloc(sizeof *profile);
    sweep->comparison.candidates = av_calloc(MAX_CANDIDATES, sizeof *sweep->comparison.candidates);
    const int status = profile && sweep->comparison.candidates ? add_groups(sweep, profile, error)
                                                               : fail_memory(error);
    av_free(profile);
    return status;
}

void sweep_close(Sweep *sweep)
{
    comparison_free(&sweep->comparison);
    for (int i = 0; i < sweep->size_count; i++) {
        frame_loop_free(&sweep->frame_loop[i]);
        route_close(&sweep->routes[i]);
    }
    subject_close(&sweep->subject);
    spec_free(&sweep->spec);
    starter_close(&sweep->starter);
}
