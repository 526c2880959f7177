#include <math.h>
#include <stdio.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/option_list.h"
#include "cli/plan_print.h"
#include "cli/subject.h"
#include "encode/nvenc.h"
#include "pipeline/plan/break_even.h"
#include "pipeline/plan/cache.h"
#include "pipeline/plan/codecs.h"
#include "pipeline/plan/explain.h"
#include "pipeline/plan/remembered.h"
#include "pipeline/plan/search.h"
#include "pipeline/plan/what_if.h"
#include "pipeline/route/placement.h"

enum { MOST_PLANS = 4096, AN_HOUR = 3600 };

/* The options that take lists, from the one that changes most slowly. */
typedef enum Axis { MACHINE, SIZE, DURATION, THREADS, WITHOUT, PLACE, AXES } Axis;

static const struct {
    const char *name, *separators;
} axes[AXES] = {{"machine", ","},  {"size", ", "},    {"duration", ", "},
                {"threads", ", "}, {"without", "/ "}, {"place", ", "}};

/* A route, and the job that it is part of. */
typedef struct Variant {
    Route *route;
    Workload workload;
} Variant;

typedef struct Planning {
    Job *job;
    Subject subject;
    GpuStarter starter;
    OptionList lists[AXES], what_ifs;
    bool wants_details; /* of each plan, and not only its row */
    json_t *plans, *rows;

    /* The question at hand. */
    const char *values[AXES];
    char set[512];
    Settings settings;
    Profile loaded, profile;
    const char *loaded_from;
    bool has_borrowed, has_guessed_preset; /* and said so */
    Variant asked, on_cpu;                 /* which differ with NVDEC */
    Model model;
} Planning;

static int load_profile(Planning *planning, FlnError *error)
{
    const char *machine = planning->values[MACHINE], *threads = planning->values[THREADS];
    Settings *settings = &planning->settings;
    TRY(*threads ? settings_set(settings, "threads", threads, error) : 0);
    if (!*machine)
        return profile_of_this_machine(&planning->loaded, planning->on_cpu.route, settings,
                                       &planning->starter, &console_log, error);
    if (machine != planning->loaded_from)
        TRY(profile_load(&planning->loaded, machine, &console_log, error));
    planning->loaded_from = machine;
    if (!*threads)
        settings->threads = (int)planning->loaded.cpu.threads;
    const int borrowed =
        calibrate_lavfi(&planning->loaded, planning->on_cpu.route, settings, error);
    if (borrowed > 0 && !planning->has_borrowed)
        log_notice(&console_log, "libavfilter's filters and conversions are not in a profile, so "
                                 "they were timed on this machine.");
    planning->has_borrowed |= borrowed > 0;
    return borrowed;
}

static int resolve(const Planning *planning, Variant *variant, bool uses_nvdec, FlnError *error)
{
    route_close(&variant->route);
    TRY(subject_resolve(&planning->subject, planning->values[SIZE], uses_nvdec, &variant->route,
                        &variant->workload, error));
    if (!*planning->values[MACHINE])
        recall_codecs(&variant->workload, variant->route);
    if (!*planning->values[DURATION])
        return 0;
    int64_t duration;
    TRY(parse_time("--duration", planning->values[DURATION], &duration, error));
    variant->workload.frames =
        FFMAX(1, (double)duration / AV_TIME_BASE * av_q2d(variant->route->in.frame_rate));
    return 0;
}

/* A figure that --set names several times makes a list. Returns the number of combinations, and
 * marks the settings of one. */
static int choose_what_ifs(const OptionList *list, int combination, bool is_chosen[MAX_LIST])
{
    int combinations = 1;
    for (int first = 0; first < list->count && *list->items[first]; first++) {
        const size_t length = strcspn(list->items[first], "=") + 1;
        int alike[MAX_LIST] = {0}, count = 0;
        for (int i = 0; i < list->count; i++)
            if (!strncmp(list->items[i], list->items[first], length))
                alike[count++] = i;
        if (!count || alike[0] != first)
            continue;
        is_chosen[alike[combination / combinations % count]] = true;
        combinations *= count;
    }
    return combinations;
}

static int apply_what_ifs(Planning *planning, int combination, FlnError *error)
{
    bool is_chosen[MAX_LIST] = {0};
    choose_what_ifs(&planning->what_ifs, combination, is_chosen);
    planning->profile = planning->loaded;
    planning->set[0] = 0;
    for (int i = 0; i < MAX_LIST; i++) {
        if (!is_chosen[i])
            continue;
        const char *setting = planning->what_ifs.items[i];
        av_strlcatf(planning->set, sizeof planning->set, "%s%s", *planning->set ? "," : "",
                    setting);
        TRY(what_if_apply(setting, &planning->profile, error));
    }
    if (!*planning->values[THREADS] &&
        planning->profile.cpu.threads != planning->loaded.cpu.threads)
        planning->settings.threads = (int)planning->profile.cpu.threads;
    return 0;
}

static void warn_of_unknown_preset(Planning *planning)
{
    const Subject *subject = &planning->subject;
    const Workload *workload = &planning->asked.workload;
    const char *preset = subject->encoder ? track_flag(subject->encoder->track, "preset") : NULL;
    if (preset && !codecs_know_preset(preset) && workload->encode_cost > 0 &&
        !workload->codecs_are_measured && !planning->has_guessed_preset) {
        log_warning(&console_log,
                    "plan knows only x264's presets, so \"%s\" is priced as the default.", preset);
        planning->has_guessed_preset = true;
    }
}

static int prepare(Planning *planning, int combination, FlnError *error)
{
    const Subject *subject = &planning->subject;
    Settings *settings = &planning->settings;
    bool demands_gpu;
    *settings = planning->job->settings;
    TRY(settings_set(settings, "without", planning->values[WITHOUT], error));
    TRY(*planning->values[PLACE] ? settings_set(settings, "place", planning->values[PLACE], error)
                                 : 0);
    const Settings whole = *settings;
    if (subject->node)
        chain_node_share_place(subject->node, whole.place, settings->place);
    TRY(placement_check(chain_spec(subject->chain), settings, &demands_gpu, error));
    TRY(resolve(planning, &planning->on_cpu, false, error));
    TRY(load_profile(planning, error));
    const bool uses_nvdec =
        subject->wants_nvdec && subject->suits_nvdec && planning->loaded.gpu.name[0];
    if (subject->wants_nvdec && !uses_nvdec && !json_array_size(planning->rows))
        log_notice(&console_log, "-hwaccel: the plan decodes in software, since %s.",
                   subject->suits_nvdec ? "the machine has no GPU"
                                        : "NVDEC cannot take this video");
    TRY(resolve(planning, &planning->asked, uses_nvdec, error));
    warn_of_unknown_preset(planning);
    return apply_what_ifs(planning, combination, error);
}

static int check_gpu(Planning *planning, const Placement *given, FlnError *error)
{
    if (!placement_uses_gpu(planning->asked.route, given) || planning->profile.gpu.name[0])
        return 0;
    Gpu *gpu;
    if (*planning->values[MACHINE] || starter_get(&planning->starter, &gpu, error) >= 0)
        error_set(error, "this machine's profile has no GPU.");
    placement_blame(chain_spec(planning->subject.chain), &planning->settings, error);
    return AVERROR(ENODEV);
}

/* A clip of unknown length is given by the hour. NULL if out of memory. */
static json_t *describe_job(const Planning *planning, const Prediction *planned)
{
    const Route *route = planning->on_cpu.route;
    const Workload *workload = &planning->asked.workload;
    const AVCodec *encoder =
        planning->subject.encoder ? planning->subject.encoder->codec->codec : NULL;
    const bool uses_nvenc = encoder && is_nvenc(encoder);
    Workload on_cpu = planning->on_cpu.workload;
    if (uses_nvenc)
        codecs_assume_x264(&on_cpu);
    Model model;
    Placement cpu = {0};
    Prediction alone;
    FlnError ignored;
    if (model_open(&model, &planning->profile, route, &planning->settings, &on_cpu, 1, &ignored) <
        0)
        return NULL;
    placement_fill(route, &cpu, DEVICE_CPU);
    model_predict(&model, &cpu, &alone);
    const double frames =
                     workload->frames > 0 ? workload->frames : AN_HOUR / clip_seconds(route, 1),
                 without = frames * alone.period,
                 with = planning->profile.gpu.name[0] ? planned->startup + frames * planned->period
                                                      : NAN;
    return json_pack("{s:s,s:s,s:o,s:b,s:b,s:b,s:o,s:o,s:o,s:o}", "decoder",
                     avcodec_get_name(planning->subject.decoder), "encoder",
                     !encoder || encoder->id == AV_CODEC_ID_WRAPPED_AVFRAME ? "" : encoder->name,
                     "codec_ms", json_number(1e3 * planned->codec_work), "codecs_measured",
                     workload->codecs_are_measured, "nvdec", planning->asked.route->from_gpu,
                     "nvenc", uses_nvenc, "video_seconds", json_number(clip_seconds(route, frames)),
                     "seconds_without_gpu", json_number(without), "seconds_with_gpu",
                     json_number(with), "speedup", json_number(without / with));
}

static json_t *row_of(const Planning *planning, const json_t *plan)
{
    const VideoFormat *in = &planning->asked.route->in;
    const json_t *machine = json_object_get(plan, "machine");
    char without[64];
    settings_describe_without(planning->settings.without, without, sizeof without);
    json_t *row = json_pack(
        "{s:O,s:O,s:O,s:O,s:O,s:o,s:s,s:i,s:s,s:O,s:O,s:O,s:O}", "chain",
        json_object_get(plan, "filters"), "machine", json_object_get(machine, "name"), "gpu",
        json_object_get(machine, "gpu"), "modelled", json_object_get(machine, "modelled"), "set",
        json_object_get(plan, "set"), "size", json_sprintf("%dx%d", in->width, in->height),
        "pix_fmt", av_get_pix_fmt_name(in->pix_fmt), "threads", planning->settings.threads,
        "without", without, "placement", json_object_get(plan, "placement"), "predicted_fps",
        json_object_get(plan, "predicted_fps"), "predicted_job_fps",
        json_object_get(plan, "predicted_job_fps"), "bottleneck",
        json_object_get(plan, "bottleneck"));
    return json_merged(row, json_incref(json_object_get(plan, "job")));
}

static int add_plan(Planning *planning, int combination, FlnError *error)
{
    TRY(prepare(planning, combination, error));
    const Route *route = planning->asked.route;
    Model *model = &planning->model;
    Placement given, placement;
    Prediction planned;
    TRY(placement_given(route, &planning->settings, &given, error));
    TRY(check_gpu(planning, &given, error));
    TRY(model_open(model, &planning->profile, route, &planning->settings, &planning->asked.workload,
                   1, error));
    placement = given;
    search_placement(model, &placement, EXHAUSTIVE_STEPS);
    model_predict(model, &placement, &planned);
    json_t *plan =
        json_with(explain_plan(model, &given, &placement), "set", json_text(planning->set));
    const ChainNode *node = planning->subject.node;
    plan = json_with(plan, "filters",
                     node ? chain_node_text(node) : json_text(job_chain(planning->job)));
    plan = json_with(plan, "job", describe_job(planning, &planned));
    if (planning->wants_details)
        plan = json_with(plan, "break_even", break_even_points(model, &given));
    const Subject *subject = &planning->subject;
    if (subject->session && subject->suits_nvdec && !subject->wants_nvdec &&
        placement_starts_on_gpu(route, &placement))
        plan = json_with(plan, "suggestion",
                         json_string("-hwaccel cuda may help: it frees the decoder's cores, and "
                                     "saves the upload."));
    planning->rows = json_plus(planning->rows, row_of(planning, plan));
    planning->plans = json_plus(planning->plans, plan);
    return planning->rows && planning->plans ? 0 : fail_memory(error);
}

static int print_plans(const Planning *planning, FlnError *error)
{
    json_t *only =
        json_array_size(planning->plans) == 1 ? json_array_get(planning->plans, 0) : NULL;
    if (job_own(planning->job, "json"))
        return print_json(only
                              ? json_incref(only)
                              : json_merged(json_document(), json_pack("{s:s,s:O}", "kind", "plans",
                                                                       "plans", planning->plans)),
                          error);
    if (job_own(planning->job, "csv"))
        return print_csv(planning->rows, error);
    if (only)
        print_plan(only);
    else if (planning->wants_details)
        print_graph_plan(planning->plans);
    else
        print_plan_rows(planning->rows, subject_chain_count(&planning->subject));
    return 0;
}

static void warn_of_overridden(Job *job)
{
    static const char *const settings[] = {"gpu", "gpu-api", "isa"};
    for (int i = 0; job_own(job, "machine") && i < COUNT_OF(settings); i++)
        if (flags_get(&job->given_settings, settings[i], NULL, NULL))
            log_warning(&console_log, "plan has ignored --%s. --machine decides that.",
                        settings[i]);
    for (int i = 0; job_own(job, "duration") && job_limits[i]; i++)
        if (job_has_flag(job, job_limits[i]))
            log_warning(&console_log, "plan has ignored -%s. --duration decides that.",
                        job_limits[i]);
    if (job_own(job, "json") && job_own(job, "csv"))
        log_warning(&console_log, "plan has ignored --csv. It prints JSON.");
}

static int plan(Planning *planning, FlnError *error)
{
    Job *job = planning->job;
    TRY(option_list_read(&planning->what_ifs, job, "set", ", ", error));
    const int what_ifs = choose_what_ifs(&planning->what_ifs, 0, (bool[MAX_LIST]){0});
    int64_t count = what_ifs;
    for (int i = 0; i < AXES; i++) {
        TRY(option_list_read(&planning->lists[i], job, axes[i].name, axes[i].separators, error));
        count *= planning->lists[i].count;
    }
    if (count > MOST_PLANS)
        return fail_usage(error, "that is more than %d combinations. Shorten a list.", MOST_PLANS);
    if (job->input && job_own(job, "decoder"))
        return fail_usage(error, "--decoder is for a clip that is not at hand. Leave it out.");
    const char *size = planning->lists[SIZE].items[0];
    TRY(subject_open(&planning->subject, job, *size ? size : NULL, &planning->starter, error));
    warn_of_overridden(job);
    planning->wants_details = job_own(job, "json") || (count == 1 && !job_own(job, "csv"));
    for (int number = 0; number < count; number++) {
        for (int i = AXES - 1, rest = number / what_ifs; i >= 0; rest /= planning->lists[i--].count)
            planning->values[i] = planning->lists[i].items[rest % planning->lists[i].count];
        for (int chain = 0; chain < subject_chain_count(&planning->subject); chain++) {
            TRY(subject_select(&planning->subject, chain, error));
            TRY(add_plan(planning, number % what_ifs, error));
        }
    }
    return print_plans(planning, error);
}

static int run(Job *job, FlnError *error)
{
    Planning *planning = av_mallocz(sizeof *planning);
    if (!planning)
        return fail_memory(error);
    planning->job = job;
    planning->starter = starter_for(job->settings.gpu);
    planning->plans = json_array();
    planning->rows = json_array();
    const int status = plan(planning, error);
    json_decref(planning->plans);
    json_decref(planning->rows);
    route_close(&planning->asked.route);
    route_close(&planning->on_cpu.route);
    subject_close(&planning->subject);
    starter_close(&planning->starter);
    av_free(planning);
    return status;
}

const Command plan_command = {
    "plan", "json,csv,strict,machine=,size=,duration=,threads=,without=,place=,set=,decoder=",
    "Usage: framelane plan (-i IN | --size WxH) -vf CHAIN [options] [OUT]\n"
    "\n"
    "Says what would run where and why, and how long the whole job would take with and without "
    "the\n"
    "GPU. It takes a transcode's options, and writes nothing. A graph gets a plan for each chain.\n"
    "  --size LIST       for a clip that is not at hand; -pix_fmt and -r describe it further\n"
    "  --decoder CODEC   and so does this; h264 by default, or none\n"
    "  --duration LIST   the clip's length; with --size alone, it counts as long\n"
    "  --machine LIST    other machines' profiles, from \"devices --save\"\n"
    "  --threads LIST, --place LIST, --without SETS    as for bench\n"
    "  --set LIST        what if: link=4GB/s, latency=10us, launch=50us, copy=20us, startup=2s,\n"
    "                    gpu=0.25x, cpu=2x, cores=8; name one twice to compare its values\n"
    "  --json, --csv\n"
    "\n"
    "Example: framelane plan --size 720x480 --duration 1:30:00 -vf restore -preset slow out.mp4\n",
    run, "i,inputs,gpu,gpu-api,isa,like-ffmpeg,*"};
