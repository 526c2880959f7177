#include "cli/whole_job.h"

#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/json.h"
#include "cli/console.h"
#include "pipeline/route/placement.h"
#include "pipeline/transcode/job_files.h"
#include "pipeline/transcode/transcode.h"

#define USUAL_SECONDS "10"

int whole_job_limit(Job *job, FlnError *error)
{
    for (int i = 0; i < job->input_count; i++)
        if (is_standard_stream(job->inputs[i], STDIN_FILENO) || file_is_special(job->inputs[i]))
            return fail_usage(error,
                              "bench reads a whole job's input many times, so it must be a file.");
    const Flags *flags = &job->output_flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        const int writes = flag_writes_encoder_file(flag, error);
        TRY(writes);
        if (writes)
            return fail_usage(error,
                              "bench leaves no file behind, and -%s %s would. Leave that out.",
                              flag->name, flag->value);
    }
    for (int i = 0; job_limits[i]; i++)
        if (job_has_flag(job, job_limits[i]))
            return 0;
    log_notice(&console_log,
               "each run takes up to " USUAL_SECONDS " s of the input; -t changes that.");
    return flags_add(job->input ? &job->input_flags : &job->output_flags,
                     &(Flag){"t", "", USUAL_SECONDS, true, true, ALL_FILES}, error);
}

static int is_interrupted(void *opaque, const FlnProgress *progress)
{
    (void)opaque, (void)progress;
    return console_interrupted;
}

static json_t *for_each_frame(json_t *figures, double frames)
{
    const char *key;
    json_t *value;
    json_object_foreach(figures, key, value)
        json_real_set(value, json_real_value(value) / frames);
    return figures;
}

static int keep_split(TimedRun *timed_run, json_t *report, FlnError *error)
{
    const double frames = FFMAX(json_number_at(report, "frames_in"), 1);
    json_t *stages = json_object_get(report, "stages");
    for (size_t i = 0; i < json_array_size(stages); i++)
        for_each_frame(json_array_get(stages, i), frames);
    json_decref(timed_run->split);
    timed_run->split = json_pack("{s:O,s:O,s:O}", "stages", stages, "split",
                                 for_each_frame(json_object_get(report, "split"), frames), "counts",
                                 for_each_frame(json_object_get(report, "counts"), frames));
    return timed_run->split ? 0 : fail_memory(error);
}

/* Changes the job, which is this run's own copy. */
static int run_in(const char *folder, Job *job, TimedRun *timed_run, double *fps, FlnError *error)
{
    json_t *report;
    const int64_t start = now_ns();
    TRY(transcode_run(&(SessionRequest){job, .output = job->name_count ? NULL : "out",
                                        .folder = folder,
                                        .callbacks = &(FlnCallbacks){.progress = is_interrupted},
                                        .dry_run = DRY_RUN_SILENT, .drops_partial = true},
                      &report, error));
    *fps = json_number_at(report, "frames_in") / seconds_since(start);
    const int status = keep_split(timed_run, report, error);
    json_decref(report);
    return status;
}

int whole_job_run(const Job *job, TimedRun *timed_run, bool keeps_place, double *fps,
                  FlnError *error)
{
    char folder[PATH_MAX];
    Job *own = av_memdup(job, sizeof *job);
    if (!own)
        return fail_memory(error);
    own->settings = timed_run->settings;
    own->own.count = 0;
    if (!keeps_place && !av_match_name(own->settings.place, "cpu,gpu"))
        placement_letters(timed_run->route, &timed_run->placement, own->settings.place);
    own->has_files = false;
    int status =
        (own->files = file_set_alloc()) ? folder_create_scratch(folder, error) : fail_memory(error);
    if (status >= 0) {
        status = run_in(folder, own, timed_run, fps, error);
        folder_remove(folder);
    }
    file_set_free(&own->files);
    av_free(own);
    return status;
}
