#include <libavutil/avstring.h>

#include "base/file.h"
#include "cli/commands.h"
#include "study/experiment.h"
#include "study/machines.h"
#include "study/report_folder.h"
#include "study/results.h"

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

static int folder_for(const char *top, size_t machine, char folder[PATH_MAX], FlnError *error)
{
    char name[32];
    machine_folder(machine - 1, name);
    if (machine)
        return path_join(folder, top, name, error);
    av_strlcpy(folder, top, PATH_MAX);
    return 0;
}

/* Nothing is written until all have been read, and every name has been checked. */
static int draw_all(Job *job, const char *top, json_t *all, FlnError *error)
{
    char folder[PATH_MAX];
    for (int i = 0; i < job->name_count; i++)
        TRY(file_set_add(job->files, &(FileUse){job_name(job, i), FILE_INPUT, "the input itself"},
                         error));
    for (int i = 0; i < job->name_count; i++) {
        json_t *results;
        TRY(folder_for(top, (size_t)i, folder, error));
        TRY(add_study_files(job, folder, false, error));
        TRY(results_load(&results, job_name(job, i), error));
        if (json_array_append_new(all, results))
            return fail_memory(error);
    }
    for (size_t i = 1; i < json_array_size(all); i++) {
        TRY(folder_for(top, i, folder, error));
        TRY(folder_create(folder, error));
        TRY(report_write(json_array_get(all, i), NULL, folder, error));
    }
    TRY(folder_create(top, error));
    json_t *first = json_incref(json_array_get(all, 0));
    json_array_remove(all, 0);
    const int status = report_write(first, all, top, error);
    json_decref(first);
    return status;
}

static int run(Job *job, FlnError *error)
{
    const char *folder = job_own(job, "out");
    if (!job->name_count || !folder)
        return fail_usage(error, "report takes one results.json or more, and --out DIR.");
    json_t *all = json_array();
    const int status = all ? draw_all(job, folder, all, error) : fail_memory(error);
    json_decref(all);
    if (status >= 0 && console_is_chatty())
        console_say("The report is %s/report.html.", folder);
    return status;
}

const Command report_command = {
    "report", "out=",
    "Usage: framelane report RESULTS.json... --out DIR\n"
    "\n"
    "Draws a study's saved results again: report.html, chart.svg and the CSV tables.\n"
    "Several machines are set side by side, and each after the first gets a folder of its own.\n",
    run, "y"};
