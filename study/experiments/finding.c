/* The 2009 job: does the quad-core win, and which change to the GPU program ends that? */
#include "study/experiment.h"

#include "base/file.h"
#include "pipeline/transcode/command_line.h"
#include "pipeline/transcode/transcode.h"
#include "study/clip.h"
#include "study/jobs.h"

const Variant gpu_steps[GPU_STEP_COUNT] = {
    {NAIVE_GPU, DEVICE_GPU, OPT_ALL},
    {"+ resident", DEVICE_GPU, OPT_ALL - OPT_RESIDENT},
    {"+ pinned", DEVICE_GPU, OPT_OVERLAP | OPT_GRAPH | OPT_FUSE},
    {"+ overlap", DEVICE_GPU, OPT_GRAPH | OPT_FUSE},
    {"+ graph", DEVICE_GPU, OPT_FUSE},
    {TUNED_GPU, DEVICE_GPU, 0},
};

static const struct {
    const char *label;
    Size size;
    int frames; /* of a whole transcode */
} formats[] = {{"480i", {720, 480}, 120}, {"1080i", {1920, 1080}, 48}};

/* CUDA is running already: `startup` measures its start. */
static int transcode(Lab *lab, const LabEntry *entry, const char *clip, double *seconds,
                     FlnError *error)
{
    char output[PATH_MAX];
    TRY(path_join(output, lab->scratch, SCRATCH_OUTPUT, error));
    const bool has_x264 = avcodec_find_encoder_by_name("libx264");
    const char *arguments[] = {"-vf",
                               entry->chain,
                               "-af",
                               "afftdn,volume=0.8",
                               "-c:a",
                               "aac",
                               "-y",
                               "-c:v",
                               has_x264 ? "libx264" : "mpeg4",
                               "-preset",
                               "veryfast"};
    Job *job;
    json_t *report = NULL;
    int status = job_parse(&job, COUNT_OF(arguments) - (has_x264 ? 0 : 2), arguments, "", error);
    if (status >= 0) {
        job->settings = lab_settings(lab, &entry->variant);
        status = settings_set(&job->settings, "place", device_name(entry->variant.device), error);
    }
    if (status >= 0)
        status = transcode_run(&(SessionRequest){job, clip, output, .starter = &lab->starter},
                               &report, error);
    *seconds = json_number_at(report, "seconds") / FFMAX(json_number_at(report, "frames"), 1);
    json_decref(report);
    job_free(&job);
    return status;
}

static void add_variants(Lab *lab, const char *panel, int format)
{
    LabEntry entry = {panel, .chain = REFERENCE_CHAIN, .size = formats[format].size};
    SET_TEXT(entry.label, "%s", formats[format].label);
    lab_add(lab, &entry, &usual_variants[VARIANT_QUAD_CORE], 1);
    lab_add(lab, &entry, &usual_variants[VARIANT_PLAIN_C], 1);
    lab_add(lab, &entry, gpu_steps, GPU_STEP_COUNT);
}

static int run(Lab *lab, FlnError *error)
{
    for (int i = 0; i < COUNT_OF(formats); i++)
        add_variants(lab, "chain", i);
    TRY(lab_run(lab, 2.5, error));
    for (int i = 0; i < COUNT_OF(formats); i++) {
        char clip[PATH_MAX];
        TRY(write_clip(lab, formats[i].size, formats[i].frames / (lab->is_quick ? 8 : 1), clip,
                       error));
        add_variants(lab, "transcode", i);
        TRY(lab_run_jobs(lab, transcode, clip, error));
    }
    return 0;
}

const char *first_winning_step(const json_t *rows, const char *panel, const char *label)
{
    const Reading cpu = find_reading(rows, panel, label, QUAD_CORE, "ms");
    for (int i = 0; i < GPU_STEP_COUNT; i++) {
        const Reading gpu = find_reading(rows, panel, label, gpu_steps[i].series, "ms");
        if (cpu.row && gpu.row && compare_readings(gpu, cpu) < 0)
            return gpu_steps[i].series;
    }
    return NULL;
}

void write_main_chart(Page *page, bool stands_alone)
{
    chart_bars(page, (Chart){page_rows(page, "finding"), "chain",
                             "The five-stage chain, host memory to host memory: shorter is faster",
                             .y_title = MS_A_FRAME, .stands_alone = stands_alone});
}

static void write_panel(Page *page, const json_t *rows, const char *panel, const char *subject)
{
    page_markup(page, "<p>");
    for (int i = 0; i < COUNT_OF(formats); i++) {
        const char *label = formats[i].label, *step = first_winning_step(rows, panel, label);
        const Reading cpu = find_reading(rows, panel, label, QUAD_CORE, "ms"),
                      naive = find_reading(rows, panel, label, NAIVE_GPU, "ms");
        page_text(
            page,
            "%s at %s, the quad-core %s the naive GPU program, and %s plain C on one thread. ",
            subject, label, RELATION(cpu, naive),
            RELATION(cpu, find_reading(rows, panel, label, PLAIN_C, "ms")));
        if (naive.row && step)
            page_text(page, "The GPU first wins at \"%s\". ", step);
        else if (naive.row)
            page_text(page, "No step puts the GPU ahead beyond the intervals. ");
    }
    page_markup(page, "</p>\n");
}

static void describe(Page *page, const json_t *rows)
{
    page_element(page, "p class=\"note\"",
                 "The naive program uploads from pageable memory, launches, waits and downloads at "
                 "every stage. Each step below it turns on one thing more; the last is fusion. "
                 "Published: a 2.3 GHz quad-core finished slightly sooner than a GTX 260.");
    write_main_chart(page, false);
    write_panel(page, rows, "chain", "For the chain alone");
    chart_bars(page, (Chart){rows, "transcode",
                             "The whole job: MPEG-2 in, audio denoise and volume, encoding",
                             .y_title = MS_A_FRAME});
    write_panel(page, rows, "transcode", "For the whole transcode");
}

const Experiment finding_experiment = {"finding", "The 2009 job", run, describe};
