#include "study/jobs.h"

#include <math.h>

#include "base/file.h"
#include "pipeline/transcode/command_line.h"
#include "pipeline/transcode/transcode.h"
#include "study/clip.h"
#include "study/row.h"

int timed_transcode(Lab *lab, const LabEntry *entry, const char *clip, double *seconds,
                    FlnError *error)
{
    char output[PATH_MAX];
    TRY(path_join(output, lab->scratch, SCRATCH_OUTPUT, error));
    const bool has_x264 = avcodec_find_encoder_by_name("libx264");
    /* clang-format off */
    const char *arguments[] = {
        "-hwaccel", entry->variant.uses_nvdec ? "cuda" : "none", "-i", clip,
        "-vf", entry->chain, "-af", "afftdn,volume=0.8", "-c:a", "aac", "-y",
        "-c:v", has_x264 ? "libx264" : "mpeg4", "-preset", "veryfast"};
    /* clang-format on */
    Job *job;
    json_t *report = NULL;
    int status = job_parse(&job, COUNT_OF(arguments) - (has_x264 ? 0 : 2), arguments, "", error);
    if (status >= 0) {
        job->settings = lab_settings(lab, &entry->variant);
        status = transcode_run(&(SessionRequest){job, clip, output, .starter = &lab->starter},
                               &report, error);
    }
    const bool has_uploaded = json_number_at(json_object_get(report, "counts"), "upload") > 0;
    *seconds =
        entry->variant.uses_nvdec && has_uploaded
            ? NAN
            : json_number_at(report, "seconds") / FFMAX(json_number_at(report, "frames_in"), 1);
    json_decref(report);
    job_free(&job);
    return status;
}

typedef struct Runs {
    Samples seconds;
    Draw draws[MAX_SAMPLES];
} Runs;

static int take_turns(Lab *lab, TimedJob *job, const char *clip, int rounds, Runs *all,
                      FlnError *error)
{
    const int count = lab->entry_count;
    for (int turn = -1; turn < rounds * count; turn++) {
        /* The last job runs once more, to warm up. Rounds go back and forth, as in a Comparison. */
        const int index = turn < 0           ? count - 1
                          : turn / count % 2 ? count - 1 - turn % count
                                             : turn % count;
        Runs *runs = &all[index];
        double *seconds = &runs->seconds.values[runs->seconds.count];
        if (!lab_can_run(lab, &lab->entries[index]) || isnan(*seconds))
            continue;
        const Counters start = meters_read(&lab->meters);
        TRY(job(lab, &lab->entries[index], clip, seconds, error));
        runs->draws[runs->seconds.count] = meters_since(&lab->meters, &start);
        runs->seconds.count += turn >= 0 && !isnan(*seconds);
        TRY(lab->between(lab->opaque, (turn + 1.0) / (rounds * count), error));
    }
    return 0;
}

int lab_run_jobs(Lab *lab, TimedJob *job, int frames, int rounds, FlnError *error)
{
    char clip[PATH_MAX];
    TRY(write_clip(lab, lab->entries[0].size, frames, clip, error));
    Runs *all = av_calloc((size_t)lab->entry_count, sizeof *all);
    lab->comparisons++;
    int status =
        all ? take_turns(lab, job, clip, lab_rounds(lab, rounds), all, error) : fail_memory(error);
    for (int i = 0; status >= 0 && i < lab->entry_count; i++) {
        const Samples *seconds = all[i].seconds.count ? &all[i].seconds : NULL;
        json_t *row =
            json_with(lab_row(lab, &lab->entries[i], seconds), "clip_frames", json_integer(frames));
        status = lab_keep(lab,
                          seconds && lab->entries[i].reads_meters
                              ? row_with_costs(row, seconds, all[i].draws)
                              : row,
                          error);
    }
    lab->entry_count = 0;
    av_free(all);
    return status;
}
