#include "cli/sweep.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/subject.h"
#include "pipeline/placement.h"
#include "pipeline/plan/cache.h"
#include "pipeline/plan/search.h"

typedef struct List {
    char items[MAX_LIST][80];
    int count;
} List;

/* Gathers every use of an option, each split at `separators`. With none, there is one empty item.
 */
static int read_list(Job *job, const char *name, const char *separators, List *list,
                     FlnError *error)
{
    *list = (List){0};
    for (const Flag *flag = job->own.items; flag < job->own.items + job->own.count; flag++) {
        for (const char *text = flag->value;
             !strcmp(flag->name, name) && *(text += strspn(text, separators));) {
            const size_t length = strcspn(text, separators);
            if (list->count == MAX_LIST)
                return fail_usage(error, "--%s takes at most %d values.", name, MAX_LIST);
            av_strlcpy(list->items[list->count++], text, FFMIN(length + 1, sizeof list->items[0]));
            text += length;
        }
    }
    list->count += !list->count;
    return 0;
}

static int make_footage(Sweep *sweep, const Footage *decoded, const char *size, Footage *made,
                        FlnError *error)
{
    VideoFormat format = decoded->format;
    if (!decoded->count) {
        TRY(imagine_format(sweep->job, *size ? size : NULL, &format, error));
        return footage_generate(made, &format, FOOTAGE_FRAMES, error);
    }
    const char *pix_fmt = flags_get(&sweep->job->output_flags, "pix_fmt", NULL, NULL);
    char chain[128];
    TRY(*size ? parse_size(size, &format, error) : 0);
    if (pix_fmt && av_get_pix_fmt(pix_fmt) == AV_PIX_FMT_NONE)
        return fail_usage(error, "there is no pixel format \"%s\".", pix_fmt);
    (void)snprintf(chain, sizeof chain, "scale=%d:%d%s%s", format.width, format.height,
                   pix_fmt ? ",format=" : "", pix_fmt ? pix_fmt : "");
    return footage_filter(made, decoded, *size || pix_fmt ? chain : "", error);
}

static int add_size(Sweep *sweep, const Footage *decoded, const char *size, FlnError *error)
{
    const char *working_set = job_own(sweep->job, "working-set");
    int megabytes = 0;
    TRY(working_set ? parse_int("--working-set", working_set, 1, 1 << 16, &megabytes, error) : 0);
    Footage made = {0}, *footage = &sweep->footage[sweep->size_count];
    Route **route = &sweep->routes[sweep->size_count++];
    int status = make_footage(sweep, decoded, size, &made, error);
    if (status >= 0) {
        const size_t wanted = (size_t)megabytes * 1000000 / format_bytes(&made.format) + 1;
        status =
            footage_copy(footage, &made, megabytes ? (int)FFMIN(wanted, 1 << 20) : FOOTAGE_FRAMES,
                         (Allocator){0}, error);
    }
    footage_free(&made);
    TRY(status);
    return route_open(route,
                      &(RouteRequest){&sweep->spec, .in = footage->format,
                                      .isa = sweep->job->settings.isa, .log = &console_log},
                      error);
}

static int load_sizes(Sweep *sweep, FlnError *error)
{
    Job *job = sweep->job;
    List sizes;
    TRY(read_list(job, "size", ", ", &sizes, error));
    Footage decoded = {0};
    int status = job->input
                     ? footage_decode(&decoded, job->input, &job->input_flags, &console_log, error)
                     : 0;
    for (int i = 0; status >= 0 && i < sizes.count; i++)
        status = add_size(sweep, &decoded, sizes.items[i], error);
    footage_free(&decoded);
    return status;
}

typedef struct Heat {
    Sweep *sweep;
    const Model *model;
    const Footage *footage;
    Placement planned;
    int first; /* of its entrants */
} Heat;

static int enter(Heat *heat, const Placement *placement, FlnError *error)
{
    Sweep *sweep = heat->sweep;
    Race *race = &sweep->race;
    for (int i = heat->first; i < race->count; i++)
        if (placement_equals(&race->entrants[i].trial.placement, placement))
            return 0;
    if (race->count == MAX_ENTRANTS)
        return fail_usage(error, "that is more than %d combinations. Shorten a list.",
                          MAX_ENTRANTS);
    const Model *model = heat->model;
    if (placement_uses_gpu(model->route, placement) &&
        starter_get(&sweep->starter, &sweep->gpu, error) < 0) {
        placement_blame(&sweep->spec, &model->settings, error);
        return AVERROR(ENODEV);
    }
    Prediction prediction;
    model_predict(model, placement, &prediction);
    sweep->predicted_fps[race->count] = 1 / prediction.chain_period;
    sweep->is_planned[race->count] = placement_equals(placement, &heat->planned);
    sweep->group[race->count] = heat->first;
    race->entrants[race->count++] =
        (Entrant){{model->route, *placement, model->settings, sweep->gpu}, heat->footage};
    return 0;
}

/* Past the cap: the planner's choice, and those with one run of stages on the GPU, longest first.
 */
static int enter_all(Heat *heat, const Placement *given, FlnError *error)
{
    const Route *route = heat->model->route;
    int open[MAX_STEPS], count = 0;
    for (int i = 0; heat->model->profile->gpu.name[0] && i < route->count; i++)
        if (!given->devices[i])
            open[count++] = i;
    Placement cpu = *given;
    placement_fill(route, &cpu, DEVICE_CPU);
    TRY(enter(heat, &cpu, error));
    TRY(enter(heat, &heat->planned, error));
    heat->sweep->is_subset = count > av_log2(MAX_PLACEMENTS);
    for (unsigned bits = 1; !heat->sweep->is_subset && bits < 1U << count; bits++) {
        Placement placement = cpu;
        for (int i = 0; i < count; i++)
            placement.devices[open[i]] = bits >> i & 1 ? DEVICE_GPU : DEVICE_CPU;
        TRY(enter(heat, &placement, error));
    }
    for (int length = count; length; length--) {
        for (int first = 0;
             first + length <= count && heat->sweep->race.count - heat->first < MAX_PLACEMENTS;
             first++) {
            Placement placement = cpu;
            for (int i = first; i < first + length; i++)
                placement.devices[open[i]] = DEVICE_GPU;
            TRY(enter(heat, &placement, error));
        }
    }
    return 0;
}

static int add_heat(Sweep *sweep, Profile *profile, int size, Settings settings, const List *places,
                    FlnError *error)
{
    const Route *route = sweep->routes[size];
    Model model;
    Placement given = {0};
    Heat heat = {sweep, &model, &sweep->footage[size], .first = sweep->race.count};
    TRY(profile_of_this_machine(profile, route, &settings, &sweep->starter, &console_log, error));
    TRY(model_open(&model, profile, route, &settings, &(Workload){0}, 1, error));
    TRY(placement_given(route, &settings, &heat.planned, error));
    search_placement(&model, &heat.planned, EXHAUSTIVE_STEPS);
    for (int i = 0; i < places->count; i++) {
        const char *place = places->items[i];
        const bool is_all = !strcmp(place, "all");
        bool demands_gpu;
        TRY(settings_set(&model.settings, "place", is_all || !*place ? "auto" : place, error));
        TRY(placement_check(&sweep->spec, &model.settings, &demands_gpu, error));
        TRY(placement_given(route, &model.settings, &given, error));
        if (is_all && !profile->gpu.name[0])
            log_notice(&console_log, "there is no usable GPU, so only the CPU is timed.");
        if (!is_all)
            search_placement(&model, &given, EXHAUSTIVE_STEPS);
        TRY(is_all ? enter_all(&heat, &given, error) : enter(&heat, &given, error));
    }
    return 0;
}

static int add_heats(Sweep *sweep, Profile *profile, FlnError *error)
{
    List threads, withouts, places;
    TRY(read_list(sweep->job, "threads", ", ", &threads, error));
    TRY(read_list(sweep->job, "without", "/ ", &withouts, error));
    TRY(read_list(sweep->job, "place", ", ", &places, error));
    for (int size = 0; size < sweep->size_count; size++) {
        for (int i = 0; i < threads.count * withouts.count; i++) {
            Settings settings = sweep->job->settings;
            const char *count = threads.items[i / withouts.count];
            TRY(*count ? settings_set(&settings, "threads", count, error) : 0);
            TRY(settings_set(&settings, "without", withouts.items[i % withouts.count], error));
            TRY(add_heat(sweep, profile, size, settings, &places, error));
        }
    }
    return 0;
}

int sweep_open(Sweep *sweep, Job *job, FlnError *error)
{
    sweep->job = job;
    sweep->starter = starter_for(job->settings.gpu);
    TRY(spec_parse(&sweep->spec, job_chain(job), error));
    if (!sweep->spec.count)
        return fail_usage(error, "there is no chain to time. Give one with -vf.");
    TRY(route_check_spec(&sweep->spec, NULL, error));
    TRY(load_sizes(sweep, error));
    Profile *profile = av_malloc(sizeof *profile);
    sweep->race.entrants = av_calloc(MAX_ENTRANTS, sizeof *sweep->race.entrants);
    const int status =
        profile && sweep->race.entrants ? add_heats(sweep, profile, error) : fail_memory(error);
    av_free(profile);
    return status;
}

void sweep_close(Sweep *sweep)
{
    race_free(&sweep->race);
    for (int i = 0; i < sweep->size_count; i++) {
        footage_free(&sweep->footage[i]);
        route_close(&sweep->routes[i]);
    }
    spec_free(&sweep->spec);
    starter_close(&sweep->starter);
}
