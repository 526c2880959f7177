/* How long a clip repays starting the GPU. Each run is a process of its own, as a user's is. */
#include "study/experiment.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "study/jobs.h"

static int run_program(Lab *lab, const LabEntry *entry, const char *clip, double *seconds,
                       FlnError *error)
{
    char gpu[16];
    SET_TEXT(gpu, "%d", lab->settings.gpu.index);
    const char *arguments[] = {"framelane",  "-v",
                               "error",      "-i",
                               clip,         "-vf",
                               entry->chain, "-frames:v",
                               entry->label, "-an",
                               "--place",    device_name(entry->variant.device),
                               "--gpu",      gpu,
                               "--isa",      isa_names[lab->settings.isa],
                               "--gpu-api",  gpu_api_names[lab->settings.gpu.api],
                               "-f",         "null",
                               "-",          NULL};
    const int64_t start = now_ns();
    pid_t child;
    int outcome;
    TRY(check(
        error,
        AVERROR(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char **)arguments, environ)),
        "start framelane"));
    while (waitpid(child, &outcome, 0) < 0)
        if (errno != EINTR)
            return check(error, AVERROR(errno), "wait for framelane");
    *seconds = seconds_since(start);
    return outcome ? fail(error, AVERROR_EXTERNAL, "a transcode of the study's clip failed.") : 0;
}

static int run(Lab *lab, FlnError *error)
{
    const int longest = lab->is_quick ? 64 : 384;
    const Size size = {1920, 1080};
    for (int i = 0; i < 2; i++) {
        const int frames = i ? longest : 4;
        LabEntry entry = {"length", .x = frames, .chain = REFERENCE_CHAIN, .size = size};
        SET_TEXT(entry.label, "%d", frames);
        lab_add(
            lab, &entry,
            (const Variant[]){usual_variants[VARIANT_QUAD_CORE], usual_variants[VARIANT_TUNED_GPU]},
            2);
    }
    return lab_run_jobs(lab, run_program, longest, 6, error);
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page, (Chart){rows, "length",
                              "Decoding and filtering 1080i, from the program's start to its end",
                              "frames", "milliseconds in all (logarithmic)"});
    const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
    const char *longest = json_text_at(last, "label");
    const Reading cpu[] = {find_reading(rows, "length", "4", QUAD_CORE, "ms"),
                           find_reading(rows, "length", longest, QUAD_CORE, "ms")};
    const Reading gpu[] = {find_reading(rows, "length", "4", TUNED_GPU, "ms"),
                           find_reading(rows, "length", longest, TUNED_GPU, "ms")};
    if (!cpu[0].row || !cpu[1].row || !gpu[0].row || !gpu[1].row)
        return;
    const double cost = gpu[0].ms.median - cpu[0].ms.median;
    const double saving =
        (cost + cpu[1].ms.median - gpu[1].ms.median) / FFMAX(json_number_at(last, "x") - 4, 1);
    page_markup(page, "<p>");
    page_text(page,
              "At 4 frames a run on the GPU takes %s ms %s. At %s frames it %s the quad-core. ",
              FIGURE(fabs(cost)), cost < 0 ? "less" : "more", longest, RELATION(gpu[1], cpu[1]));
    if (saving > 0 && standing_of(gpu[0], cpu[0]) == STANDING_SLOWER)
        page_text(page,
                  "It saves %s ms a frame, so a straight line through these runs puts the "
                  "break-even at %.0f frames, or %s s of video at 25 a second.",
                  FIGURE(saving), cost / saving, FIGURE(cost / saving / 25));
    page_markup(page, "</p>\n");
}

const Experiment startup_experiment = {"startup", "Starting the GPU", run, describe};
