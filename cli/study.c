#include "study/study.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "pipeline/route/check.h"
#include "study/cores.h"
#include "study/results.h"

static int show_progress(const char *experiment, int number, int count, double done,
                         FlnError *error)
{
    static int announced;
    if (number != announced && console_is_chatty())
        console_say("[%d/%d] %s", announced = number, count, experiment);
    console_status("%s: %.0f%%", experiment, 100 * done);
    return console_interrupted ? fail(error, AVERROR_EXIT,
                                      "interrupted; the experiments that had finished are kept.")
                               : 0;
}

static int choose_experiments(const Job *job, bool is_wanted[EXPERIMENT_COUNT], FlnError *error)
{
    const char *names[EXPERIMENT_COUNT + 1] = {0};
    for (int i = 0; i < EXPERIMENT_COUNT; i++) {
        names[i] = experiments[i]->name;
        is_wanted[i] = !job->name_count && (!*job_chain(job) || experiments[i]->takes_chain);
    }
    for (int i = 0; i < job->name_count; i++) {
        const int index = parse_choice("study", job_name(job, i), names, error);
        TRY(index);
        is_wanted[index] = true;
        if (*job_chain(job) && !experiments[index]->takes_chain)
            log_warning(&console_log, "%s has chains of its own, and has ignored -vf.",
                        names[index]);
    }
    return 0;
}

static int check_chain(const char *chain, FlnError *error)
{
    if (strlen(chain) >= CHAIN_TEXT)
        return fail_usage(error, "study takes a chain of up to %d characters.", CHAIN_TEXT - 1);
    ChainSpec spec;
    int status = spec_parse(&spec, chain, error);
    if (status >= 0)
        status = route_check_spec(&spec, NULL, error);
    for (int i = 0; status >= 0 && i < spec.count; i++)
        if (spec.filters[i].pin)
            status = fail_usage(error, "study places the stages itself, so %s cannot be pinned.",
                                spec.filters[i].name);
    spec_free(&spec);
    return status;
}

static int run(Job *job, FlnError *error)
{
    StudyRequest request = {
        job,
        job_own(job, "out"),
        .is_quick = job_own(job, "quick"),
        flags_get(&job->given_settings, "threads", NULL, NULL) ? job->settings.threads : QUAD,
        *job_chain(job) ? job_chain(job) : NULL,
        .log = &console_log,
        .progress = show_progress};
    TRY(choose_experiments(job, request.is_wanted, error));
    if (!request.folder)
        return fail_usage(error, "study needs --out DIR for its results.");
    char path[PATH_MAX];
    TRY(path_join(path, request.folder, "results.json", error));
    TRY(request.chain ? check_chain(request.chain, error) : 0);
    TRY(add_study_files(job, request.folder, true, error));
    json_t *earlier = NULL, *results = NULL;
    if (!access(path, F_OK) && !flags_get(&job->output_flags, "y", NULL, NULL)) {
        if (flags_get(&job->output_flags, "n", NULL, NULL))
            return fail(error, AVERROR(EEXIST), "%s already exists, and -n was given.", path);
        TRY(results_load(&earlier, path, error));
    }
    request.earlier = earlier;
    console_catch_signals();
    int status = study_run(&request, &results, error);
    json_decref(earlier);
    if (status >= 0 && console_is_chatty())
        console_say("The report is %s/report.html.", request.folder);
    if (status >= 0 && job_own(job, "json"))
        status = print_json(json_incref(results), error);
    json_decref(results);
    return status;
}

const Command study_command = {
    "study", "out=,quick,json",
    "Usage: framelane study [NAME...] --out DIR [--quick] [-i CLIP] [-vf CHAIN] [--threads N] "
    "[-y]\n"
    "\n"
    "Runs the CPU-against-GPU experiments on four cores, and writes results.json, CSV tables and\n"
    "report.html. It takes several minutes, or about one with --quick. It adds to the results\n"
    "in DIR, unless -y replaces them. With -vf, causes and when run on that chain.\n"
    "\n"
    "  finding     the 2009 job: the quad-core against a naive GPU program, then better ones\n"
    "  causes      where the naive program's time goes, and every combination of its cures\n"
    "  when        slower calls and links, emulated: where the quad-core wins\n"
    "  motion      a widening motion search, and the restoration stages in whole jobs\n"
    "  energy      joules and processor time a frame\n"
    "  apis        the same kernels through CUDA and Vulkan\n"
    "  ladder      filters added one by one\n"
    "  launch      small frames, and many launches\n"
    "  traffic     round trips, pinned memory, bank conflicts, the CPU's caches\n"
    "  reach       each stage alone, on a roofline\n"
    "  startup     how long a clip repays starting the GPU\n"
    "  blend       an alpha blend from pageable and pinned memory\n"
    "  blocks      CPU threads and GPU block sizes\n"
    "  reduction   barriers, shuffles and serial loops\n",
    run, "i,filter,gpu,gpu-api,isa,n,y"};
