#include "study/study.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"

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
        is_wanted[i] = !job->name_count;
    }
    for (int i = 0; i < job->name_count; i++) {
        const int index = parse_choice("study", job_name(job, i), names, error);
        TRY(index);
        is_wanted[index] = true;
    }
    return 0;
}

static int run(Job *job, FlnError *error)
{
    StudyRequest request = {job, job_own(job, "out"), .is_quick = job_own(job, "quick"),
                            .log = &console_log, .progress = show_progress};
    TRY(choose_experiments(job, request.is_wanted, error));
    if (!request.folder)
        return fail_usage(error, "study needs --out DIR for its results.");
    char path[PATH_MAX];
    TRY(path_join(path, request.folder, "results.json", error));
    if (!access(path, F_OK) && !flags_get(&job->output_flags, "y", NULL, NULL))
        return fail(error, AVERROR(EEXIST),
                    "%s already exists. Add -y to replace it, or choose another folder.", path);
    TRY(add_study_files(job, request.folder, true, error));
    console_catch_signals();
    json_t *results = NULL;
    int status = study_run(&request, &results, error);
    if (status >= 0 && console_is_chatty())
        console_say("The report is %s/report.html.", request.folder);
    if (status >= 0 && job_own(job, "json"))
        status = print_json(json_incref(results), error);
    json_decref(results);
    return status;
}

const Command study_command = {
    "study", "out=,quick,json",
    "Usage: framelane study [NAME...] --out DIR [--quick] [-i CLIP] [-y]\n"
    "\n"
    "Runs the CPU-against-GPU experiments on four cores, and writes results.json, CSV tables and\n"
    "report.html. It takes about five minutes, or under one with --quick. The experiments:\n"
    "  finding     the 2009 job: the quad-core against a naive GPU program, then better ones\n"
    "  ladder      filters added one by one\n"
    "  launch      small frames, and many launches\n"
    "  traffic     round trips, pinned memory, bank conflicts, the CPU's caches\n"
    "  reach       each stage alone, on a roofline\n"
    "  startup     how long a clip repays starting CUDA\n"
    "  blend       an alpha blend from pageable and pinned memory\n"
    "  blocks      CPU threads and GPU block sizes\n"
    "  reduction   barriers, shuffles and serial loops\n",
    run, "i,gpu,isa,n,y"};
