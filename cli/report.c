#include "study/report.h"

#include "base/file.h"
#include "cli/commands.h"

static int run(Job *job, FlnError *error)
{
    const char *folder = job_own(job, "out");
    if (job->name_count != 1 || !folder)
        return fail_usage(error, "report takes one results.json and --out DIR.");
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
    run};
