/* The 2009 job: does the quad-core win? */
#include "study/experiment.h"

#include <string.h>

#include "study/jobs.h"

/* From the naive program to the tuned one in the usual order. `causes` tries every order. */
static const Variant gpu_steps[] = {
    {NAIVE_GPU, DEVICE_GPU, OPT_ALL},
    {"+ resident", DEVICE_GPU, OPT_ALL - OPT_RESIDENT},
    {"+ pinned", DEVICE_GPU, OPT_OVERLAP | OPT_GRAPH | OPT_FUSE},
    {"+ overlap", DEVICE_GPU, OPT_GRAPH | OPT_FUSE},
    {"+ graph", DEVICE_GPU, OPT_FUSE},
    {TUNED_GPU, DEVICE_GPU, 0},
};

static int run(Lab *lab, FlnError *error)
{
    static const int frames[FORMAT_COUNT] = {240, 120};
    for (int format = 0; format < FORMAT_COUNT; format++) {
        const LabEntry entry = lab_entry_at("chain", format, REFERENCE_CHAIN);
        lab_add(lab, &entry, &usual_variants[VARIANT_QUAD_CORE], 1);
        lab_add(lab, &entry, &usual_variants[VARIANT_PLAIN_C], 1);
        lab_add(lab, &entry, gpu_steps, COUNT_OF(gpu_steps));
    }
    TRY(lab_run(lab, 3, error));
    for (int format = 0; format < FORMAT_COUNT; format++) {
        LabEntry entry = lab_entry_at("transcode", format, REFERENCE_CHAIN);
        entry.reads_meters = true;
        lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
        TRY(lab_run_jobs(lab, timed_transcode, frames[format] / (lab->is_quick ? 12 : 1), 15,
                         error));
    }
    return 0;
}

static void write_panel(Page *page, const json_t *rows, const char *panel, const char *rival)
{
    page_markup(page, "<p>");
    for (int format = 0; format < FORMAT_COUNT; format++) {
        const char *label = study_formats[format].label;
        const Reading cpu = find_reading(rows, panel, label, QUAD_CORE, "ms");
        const double frames = json_number_at(cpu.row, "clip_frames");
        page_text(page, "At %s", label);
        if (frames > 0)
            page_text(page, ", over %s frames", FIGURE(frames));
        page_text(page, ", the quad-core %s the naive GPU, and %s %s%s. ",
                  RELATION(cpu, find_reading(rows, panel, label, NAIVE_GPU, "ms")),
                  RELATION(cpu, find_reading(rows, panel, label, rival, "ms")),
                  strcmp(rival, TUNED_GPU) != 0 ? "" : "the ", rival);
    }
    page_markup(page, "</p>\n");
}

static void describe(Page *page, const json_t *rows)
{
    chart_dots(page, (Chart){rows, "transcode", "The whole job, with the GPU started already",
                             .y_title = MS_A_FRAME});
    write_panel(page, rows, "transcode", TUNED_GPU);
    chart_dots(page, (Chart){rows, "chain",
                             "The chain alone; each step below the naive program turns more on",
                             .y_title = MS_A_FRAME});
    write_panel(page, rows, "chain", PLAIN_C);
}

const Experiment finding_experiment = {"finding", "The 2009 job", run, describe};
