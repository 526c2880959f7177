#include "pipeline/transcode/command.h"

#include "pipeline/transcode/command_line.h"
#include "pipeline/transcode/job_files.h"
#include "pipeline/transcode/transcode.h"

static int save_report(Job *job, const RunReport *report, FlnError *error)
{
    const char *path = job_own(job, "report");
    if (!path)
        return 0;
    /* Again: where names ignore case, a clash shows only once one of the two files exists. */
    TRY(job_add_side_file(job, "--report", path, error));
    return file_write_contents(path, run_report_print, report, error);
}

int command_run(SessionRequest request, RunReport *report, FlnError *error)
{
    Job *job = request.job;
    if (!job->input && !job_has_graph(job))
        return fail_usage(
            error,
            "there is no input. Name one with -i, as in: framelane -i in.mkv -vf denoise out.mp4");
    /* Programs ask FFmpeg for an input's summary in this way. */
    if (!job->name_count && !job->defaults.talks_as_ffmpeg)
        return fail_usage(error,
                          "there is no output. Put its name last, or \"-f null -\" for none.");
    request.part = job_own(job, "part");
    request.stats = &report->stats;
    TRY(transcode_run(&request, &report->summary, error));
    return check_after_output(save_report(job, report, error), error);
}

static ssize_t append(void *text, const char *data, size_t size)
{
    av_bprint_append_data(text, data, (unsigned)size);
    return (ssize_t)size;
}

static int report_as_text(const RunReport *report, char **result, FlnError *error)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    FILE *file = fopencookie(&text, "w", (cookie_io_functions_t){.write = append});
    int status = file ? run_report_print(file, report, error) : fail_memory(error);
    if (file && (fclose(file) || !av_bprint_is_complete(&text)) && status >= 0)
        status = fail_memory(error);
    if (av_bprint_finalize(&text, status < 0 ? NULL : result) < 0)
        status = fail_memory(error);
    return status;
}

int fln_transcode(int count, const char *const *arguments, const FlnCallbacks *callbacks,
                  char **text, FlnError *error)
{
    /* FFmpeg's libraries log to descriptor 2, whichever file has it. */
    TRY(reserve_standard_descriptors(error));
    Job *job;
    RunReport report = {0};
    int status = job_parse(&job, count, arguments, NULL, error);
    if (status >= 0)
        status = command_run((SessionRequest){job, .callbacks = callbacks}, &report, error);
    if (status >= 0 && text)
        status = check_after_output(report_as_text(&report, text, error), error);
    run_report_free(&report);
    job_free(&job);
    return status;
}
