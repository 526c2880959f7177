#include "study/report.h"

#include "base/file.h"
#include "cli/commands.h"
#include "study/experiment.h"

static int add_file(Job *job, const char *folder, const char *name, FlnError *error)
{
    char path[PATH_MAX];
    TRY(path_join(path, folder, name, error));
    TRY(file_set_add(job->files, &(FileUse){path, FILE_OUTPUT, path}, error));
    return file_check_replaceable(path, error);
}

int add_study_files(Job *job, const char *folder, bool with_results, FlnError *error)
{
    TRY(with_results ? add_file(job, folder, "results.json", error) : 0);
    TRY(add_file(job, folder, "report.html", error));
    TRY(add_file(job, folder, "chart.svg", error));
    for (int i = 0; i < EXPERIMENT_COUNT; i++) {
        char name[NAME_MAX];
        (void)snprintf(name, sizeof name, "%s.csv", experiments[i]->name);
        TRY(add_file(job, folder, name, error));
    }
    return 0;
}

static int run(Job *job, FlnError *error)
{
    const char *folder = job_own(job, "out");
    if (job->name_count != 1 || !folder)
        return fail_usage(error, "report takes one results.json and --out DIR.");
    TRY(file_set_add(job->files, &(FileUse){job_name(job, 0), FILE_INPUT, "the input itself"},
                     error));
    TRY(add_study_files(job, folder, false, error));
    json_t *results;
    TRY(json_load_kind(&results, job_name(job, 0), "study", error));
    int status = report_check(results, error);
    if (status >= 0)
        status = folder_create(folder, error);
    if (status >= 0)
        status = report_write(results, folder, error);
    json_decref(results);
    if (status >= 0 && console_is_chatty())
        console_say("The report is %s/report.html.", folder);
    return status;
}

const Command report_command = {
    "report", "out=",
    "Usage: framelane report RESULTS.json --out DIR\n"
    "\n"
    "Draws a study's saved results again: report.html, chart.svg and the CSV tables.\n",
    run, "y"};
