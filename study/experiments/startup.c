/* How long a clip repays starting the GPU. Each run is a process of its own, as a user's is. */
#include "study/experiment.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "study/jobs.h"

#define SHORTEST 4 /* frames */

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
        const int frames = i ? longest : SHORTEST;
        LabEntry entry = {"length", .x = frames, .chain = REFERENCE_CHAIN, .size = size};
        SET_TEXT(entry.label, "%d", frames);
        lab_add(
            lab, &entry,
            (const Variant[]){usual_variants[VARIANT_QUAD_CORE], usual_variants[VARIANT_TUNED_GPU]},
            2);
    }
    return lab_run_jobs(lab, run_program, longest, 6, error);
}

/* The time that the GPU saves on each further frame, round by round. */
static Estimate saving_of(const Reading cpu[2], const Reading gpu[2], double frames)
{
    Samples savings = {.count =
                           FFMIN3(common_rounds(&cpu[0], &cpu[1]), common_rounds(&cpu[0], &gpu[0]),
                                  common_rounds(&cpu[0], &gpu[1]))};
    for (int i = 0; i < savings.count; i++)
        savings.values[i] = (cpu[1].rounds.values[i] - cpu[0].rounds.values[i] -
                             gpu[1].rounds.values[i] + gpu[0].rounds.values[i]) /
                            FFMAX(frames - SHORTEST, 1);
    return estimate_of(&savings);
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page, (Chart){rows, "length",
                              "Decoding and filtering 1080i, from the program's start to its end",
                              "frames", "milliseconds in all (logarithmic)"});
    const json_t *last = json_array_get(rows, json_array_size(rows) - 1);
    const char *shortest = AV_STRINGIFY(SHORTEST), *longest = json_text_at(last, "label");
    const Reading cpu[] = {find_reading(rows, "length", shortest, QUAD_CORE, "ms"),
                           find_reading(rows, "length", longest, QUAD_CORE, "ms")};
    const Reading gpu[] = {find_reading(rows, "length", shortest, TUNED_GPU, "ms"),
                           find_reading(rows, "length", longest, TUNED_GPU, "ms")};
    if (!cpu[0].row || !cpu[1].row || !gpu[0].row || !gpu[1].row)
        return;
    const double cost = gpu[0].ms.median - cpu[0].ms.median;
    const Estimate saving = saving_of(cpu, gpu, json_number_at(last, "x"));
    page_markup(page, "<p>");
    page_text(page,
              "At %s frames a run on the GPU takes %s ms %s. At %s frames it %s the quad-core. ",
              shortest, FIGURE(fabs(cost)), cost < 0 ? "less" : "more", longest,
              RELATION(gpu[1], cpu[1]));
    if (standing_of(gpu[0], cpu[0]) == STANDING_SLOWER) {
        const double frames = SHORTEST + cost / saving.median;
        if (saving.low > 0)
            page_text(page,
                      "It saves %s ms a frame, so a straight line through these runs puts the "
                      "break-even at %.0f frames, or %s s of video at 25 a second.",
                      INTERVAL(saving), frames, FIGURE(frames / 25));
        else
            page_text(page, "The runs do not show that a longer clip would repay that.");
    }
    page_markup(page, "</p>\n");
}

const Experiment startup_experiment = {"startup", "Starting the GPU", run, describe};
