#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/sweep.h"
#include "cli/whole_job.h"
#include "pipeline/bench/machine.h"
#include "pipeline/route/placement.h"

static const double USUAL_SECONDS = 14, SECONDS_A_CANDIDATE = 2;
/* Each turn gets new threads and memory, whose placement changes its speed. So many short turns
 * give a better median than a few long ones. */
static const double SECONDS_A_TURN = 0.08;
enum { USUAL_ROUNDS = 5, MOST_ROUNDS = 15 };

static int show_progress(void *opaque, double done, FlnError *error)
{
    (void)opaque, (void)error;
    console_status("timing: %.0f%%", 100 * done);
    return 0;
}

static double median_of(const Sweep *sweep, int index)
{
    return estimate_of(&sweep->comparison.candidates[index].fps).median;
}

static bool are_rivals(const Sweep *sweep, int a, int b)
{
    const Candidate *candidates = sweep->comparison.candidates;
    return candidates[a].timed_run.route == candidates[b].timed_run.route;
}

/* Sizes keep their order, and within each the fastest comes first. */
static void rank(const Sweep *sweep, int order[MAX_CANDIDATES])
{
    for (int i = 0; i < sweep->comparison.count; i++) {
        int at = i;
        for (; at && are_rivals(sweep, order[at - 1], i) &&
               median_of(sweep, order[at - 1]) < median_of(sweep, i);
             at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

static bool has_same_bytes(const Sweep *sweep, const Candidate *candidate)
{
    const Candidate *first = sweep->comparison.candidates;
    while (first->timed_run.route != candidate->timed_run.route)
        first++;
    return first->checksum == candidate->checksum;
}

static json_t *describe(const Sweep *sweep, int index, int place, bool is_tied)
{
    const Candidate *candidate = &sweep->comparison.candidates[index];
    const TimedRun *timed_run = &candidate->timed_run;
    const VideoFormat *in = &timed_run->route->in;
    const Estimate fps = estimate_of(&candidate->fps);
    char letters[MAX_STAGES + 1], without[64], key[32];
    placement_letters(timed_run->route, &timed_run->placement, letters);
    settings_describe_without(timed_run->settings.without, without, sizeof without);
    json_t *row = json_pack(
        "{s:s,s:f,s:o,s:f,s:f,s:f,s:i,s:i,s:b,s:b,s:o,s:s,s:i,s:s,s:s,s:o,s:b}", "placement",
        sweep->is_live[index] ? "auto"
        : sweep->is_graph     ? timed_run->settings.place
                              : letters,
        "fps", fps.median, "predicted_fps", json_number(sweep->predicted_fps[index]), "fps_low",
        fps.low, "fps_high", fps.high, "spread", (fps.high - fps.low) / fps.median, "runs",
        candidate->fps.count, "rank", place, "tie", is_tied, "planned", sweep->is_planned[index],
        "size", json_sprintf("%dx%d", in->width, in->height), "pix_fmt",
        av_get_pix_fmt_name(in->pix_fmt), "threads", timed_run->settings.threads, "isa",
        isa_names[timed_run->settings.isa], "without", without, "checksum",
        json_sprintf("x%016" PRIx64, candidate->checksum), "same_bytes",
        has_same_bytes(sweep, candidate));
    if (sweep->times_whole_jobs)
        row = json_with(json_with(row, "checksum", json_string("")), "same_bytes", json_null());
    for (int i = 0; i < ACTIVITY_COUNT; i++) {
        (void)snprintf(key, sizeof key, "%s_ms", activity_keys[i]);
        row = json_with(row, key,
                        json_number(1e3 * json_number_at(json_object_get(timed_run->split, "split"),
                                                         activity_keys[i])));
    }
    return json_merged(row, json_incref(timed_run->split));
}

/* A candidate shares the rank of the fastest one that it cannot be told from. */
static json_t *describe_all(const Sweep *sweep)
{
    int order[MAX_CANDIDATES], leaders[MAX_CANDIDATES];
    const int count = sweep->comparison.count;
    rank(sweep, order);
    for (int i = 0; i < count; i++) {
        const bool follows =
            i && are_rivals(sweep, order[i], order[i - 1]) &&
            estimates_tie(estimate_of(&sweep->comparison.candidates[order[i]].fps),
                          estimate_of(&sweep->comparison.candidates[order[leaders[i - 1]]].fps));
        leaders[i] = follows ? leaders[i - 1] : i;
    }
    json_t *rows = json_array();
    for (int i = 0, first = 0; i < count; i++) {
        first = are_rivals(sweep, order[i], order[first]) ? first : i;
        rows = json_plus(rows, describe(sweep, order[i], leaders[i] - first + 1,
                                        leaders[i] != i || (i + 1 < count && leaders[i + 1] == i)));
    }
    return rows;
}

static void print_table(const json_t *rows)
{
    size_t index;
    const json_t *row, *stage;
    char heading[160] = "", current[160];
    json_array_foreach(rows, index, row) {
        const char *without = json_text_at(row, "without");
        (void)snprintf(current, sizeof current, "%s %s, %s", json_text_at(row, "size"),
                       json_text_at(row, "pix_fmt"), json_text_at(row, "isa"));
        if (strcmp(heading, current) != 0)
            printf(
                "%s%s\n%56s ms a frame\nrank placement  threads       fps spread predicted     cpu "
                "kernels  launch  upload    down    wait\n",
                index ? "\n" : "", current, "");
        memcpy(heading, current, sizeof heading);
        printf("%3.0f%c %-9s%c %7.0f %9.1f %5.1f%%", json_number_at(row, "rank"),
               json_is_true(json_object_get(row, "tie")) ? '=' : ' ',
               json_text_at(row, "placement"),
               json_is_true(json_object_get(row, "planned")) ? '*' : ' ',
               json_number_at(row, "threads"), json_number_at(row, "fps"),
               100 * json_number_at(row, "spread"));
        if (json_is_number(json_object_get(row, "predicted_fps")))
            printf(" %9.1f", json_number_at(row, "predicted_fps"));
        else
            printf(" %9s", "-");
        for (int i = 0; i < ACTIVITY_COUNT; i++)
            if (i != ACTIVITY_HOST_COPIES)
                printf(" %7.3f",
                       1e3 * json_number_at(json_object_get(row, "split"), activity_keys[i]));
        printf("%s%s\n", *without ? "  without " : "", without);
    }
    if (json_array_size(rows) > 1) {
        printf("\n= is a tie within the spread; * is the model's choice.\n");
        return;
    }
    printf("\n");
    json_array_foreach(json_object_get(json_array_get(rows, 0), "stages"), index, stage)
        printf("  %-13s %s %9.3f ms a frame\n", json_text_at(stage, "name"),
               json_text_at(stage, "device"), 1e3 * json_number_at(stage, "seconds"));
}

/* Each row says what it is of, so that the files of several runs can be put together. */
static int print_as_csv(const Sweep *sweep, json_t *rows, FlnError *error)
{
    json_t *machine = machine_describe(sweep->job->settings.gpu.api), *row;
    const json_t *gpu =
        json_array_get(json_object_get(machine, "gpus"), (size_t)sweep->job->settings.gpu.index);
    const char *encoder = sweep->subject.encoder ? sweep->subject.encoder->codec->codec->name : "";
    json_t *about =
        json_pack("{s:o,s:s,s:s,s:s,s:s}", "chain", json_text(job_chain(sweep->job)), "encoder",
                  encoder, "machine", json_text_at(json_object_get(machine, "cpu"), "name"), "gpu",
                  json_text_at(gpu, "name"), "api", json_text_at(gpu, "api"));
    int status = machine && about ? 0 : fail_memory(error);
    size_t index;
    json_array_foreach(rows, index, row)
        if (status >= 0 && json_object_update(row, about))
            status = fail_memory(error);
    json_decref(about);
    json_decref(machine);
    return status < 0 ? status : print_csv(rows, error);
}

static int print_results(const Sweep *sweep, bool all_same, FlnError *error)
{
    Job *job = sweep->job;
    const bool is_whole = sweep->times_whole_jobs;
    json_t *rows = describe_all(sweep);
    if (!rows || job_own(job, "json"))
        return print_json(
            json_merged(json_document(),
                        json_pack("{s:o,s:o,s:o,s:b,s:b,s:o}", "chain", json_text(job_chain(job)),
                                  "machine", machine_describe(sweep->job->settings.gpu.api),
                                  "same_bytes", is_whole ? json_null() : json_boolean(all_same),
                                  "subset", sweep->is_subset, "whole_jobs", is_whole, "results",
                                  rows)),
            error);
    const int status = job_own(job, "csv") ? print_as_csv(sweep, rows, error) : 0;
    if (!job_own(job, "csv")) {
        print_table(rows);
        if (is_whole)
            printf("These are whole jobs, start-up and codecs included.\n");
        else if (all_same && sweep->comparison.count > 1)
            printf("All gave the same bytes.\n");
    }
    json_decref(rows);
    return status;
}

static int run_whole_job(void *opaque, int index, double *fps, FlnError *error)
{
    const Sweep *sweep = opaque;
    return whole_job_run(sweep->job, &sweep->comparison.candidates[index].timed_run,
                         sweep->is_live[index] || sweep->is_graph, fps, error);
}

static int bench(Sweep *sweep, Job *job, FlnError *error)
{
    const int64_t start = now_ns();
    int64_t time = 0;
    TRY(job_own(job, "time") ? parse_time("--time", job_own(job, "time"), &time, error) : 0);
    TRY(sweep_open(sweep, job, error));
    if (!sweep->times_whole_jobs)
        TRY(flags_check_used(&job->output_flags,
                             "bench, which has an encoder only with -i and no --size", &console_log,
                             error));
    if (sweep->is_subset)
        log_notice(&console_log,
                   "there are more than %d placements, so only the model's and those with one "
                   "run of GPU stages are timed.",
                   MAX_PLACEMENTS);
    Comparison *comparison = &sweep->comparison;

    comparison->seconds =
        time ? (double)time / AV_TIME_BASE
             : FFMIN(USUAL_SECONDS - seconds_since(start), SECONDS_A_CANDIDATE * comparison->count);
    comparison->rounds = (int)av_clipd(comparison->seconds / comparison->count / SECONDS_A_TURN,
                                       USUAL_ROUNDS, MOST_ROUNDS);
    comparison->between = show_progress;
    comparison->opaque = sweep;
    if (sweep->times_whole_jobs) {
        comparison->run_whole = run_whole_job;
        console_catch_signals();
        /* An open GPU would spare every run its start. */
        starter_close(&sweep->starter);
        for (int i = 0; i < job->input_flags.count; i++)
            job->input_flags.items[i].is_used = true;
        for (Flag *flag = job->output_flags.items;
             flag < job->output_flags.items + job->output_flags.count; flag++)
            flag->is_used |= strcmp(flag->name, "progress") != 0;
    }
    TRY(comparison_run(comparison, error));
    console_status("%s", "");

    bool all_same = true, has_lavfi = false;
    for (int i = 0; i < comparison->count; i++)
        all_same &= has_same_bytes(sweep, &comparison->candidates[i]);
    for (int i = 0; i < sweep->routes[0]->count; i++)
        has_lavfi |= sweep->routes[0]->steps[i].kind == STEP_LAVFI;
    TRY(print_results(sweep, all_same, error));
    if (!all_same && has_lavfi)
        log_warning(
            &console_log,
            "the runs gave different bytes. libavfilter's filters may do that; ours must not.");
    return all_same || has_lavfi ? 0
                                 : fail(error, AVERROR_BUG,
                                        "the runs gave different bytes, which is a fault in "
                                        "framelane or the machine.");
}

static int run(Job *job, FlnError *error)
{
    Sweep *sweep = av_mallocz(sizeof *sweep);
    if (!sweep)
        return fail_memory(error);
    const int status = bench(sweep, job, error);
    sweep_close(sweep);
    av_free(sweep);
    return status;
}

const Command bench_command = {
    "bench", "json,csv,size=,threads=,without=,place=,working-set=,time=",
    "Usage: framelane bench (-i IN | --size WxH) -vf CHAIN [options] [OUT]\n"
    "\n"
    "Times a chain alone: twelve frames loop from host memory to host memory, transfers included.\n"
    "With -i and an output or its options, such as -c:v, times whole jobs instead; OUT is not "
    "written.\n"
    "  --place LIST       auto, cpu, gpu, letters, or all (up to 64 placements)\n"
    "  --size LIST        such as 720x480,1920x1080; with -i, the clip is scaled to each\n"
    "  --threads LIST     such as 1,2,4\n"
    "  --without SETS     such as none/pinned/pinned,overlap/all; or give the option again\n"
    "  -pix_fmt FORMAT    the frames' format\n"
    "  --working-set MB   loop over this much memory, to outgrow the caches\n"
    "  --time TIME        how long to take in all; by default at most 15 s\n"
    "  --json, --csv\n"
    "\n"
    "Example: framelane bench --size 1920x1080 -vf bwdif=0,hqdn3d,unsharp --place all\n",
    run, "i,inputs,filter,gpu,gpu-api,isa,like-ffmpeg"};
