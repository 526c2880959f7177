/* Does a wide search suit the GPU, and do the stages that use one repay it in a whole job? */
#include "study/experiment.h"

#include "study/jobs.h"

#define WITH_NVDEC "tuned GPU, NVDEC"

static const char *const stages[] = {"mcdeinterlace", "mcdenoise"};
static const char *const jobs[] = {"mcdeinterlace", "bwdif=0,mcdenoise"};

static void add_searches(Lab *lab)
{
    LabEntry entry = lab_entry_at("search", FORMAT_SD, "eq=1.1");
    entry.is_interlaced = false;
    entry.times_kernels = true;
    SET_TEXT(entry.label, NO_SEARCH);
    lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
    for (int range = 8; range <= 128; range *= 2) {
        const bool is_pyramid = range == 128;
        SET_TEXT(entry.label, is_pyramid ? "pyramid" : "±%d", range);
        SET_TEXT(entry.chain, "search=range=%d", is_pyramid ? 0 : range);
        lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
    }
}

static LabEntry entry_for(const char *panel, const char *stage, const char *chain)
{
    LabEntry entry = lab_entry_at(panel, FORMAT_SD, chain);
    SET_TEXT(entry.label, "%s", stage);
    return entry;
}

static int run(Lab *lab, FlnError *error)
{
    add_searches(lab);
    for (int i = 0; i < COUNT_OF(stages); i++) {
        const LabEntry entry = entry_for("alone", stages[i], stages[i]);
        lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
    }
    TRY(lab_run(lab, 1, error));
    const Variant variants[] = {usual_variants[VARIANT_QUAD_CORE],
                                usual_variants[VARIANT_TUNED_GPU],
                                {WITH_NVDEC, DEVICE_GPU, .uses_nvdec = true}};
    for (int i = 0; i < COUNT_OF(stages); i++) {
        const LabEntry entry = entry_for("transcode", stages[i], jobs[i]);
        lab_add(lab, &entry, variants, COUNT_OF(variants));
    }
    return lab_run_jobs(lab, timed_transcode, lab->is_quick ? 12 : 160, 6, error);
}

static void write_searches(Page *page, const json_t *rows)
{
    page_element(page, "p",
                 "Our motion search runs alone at 720x480, to the frames before and after. \"±64\" "
                 "tries every fourth vector up to 64 pixels away, and then refines the best. The "
                 "pyramid reaches as far from smaller pictures, as the product does. \"" NO_SEARCH
                 "\" changes each pixel by itself.");
    chart_lines(page, (Chart){rows, "search", "Speed beside the quad-core as the search widens",
                              NULL, "times as fast (logarithmic)", .versus = QUAD_CORE});
    table_begin(page, (const char *const[]){"Search", "Quad-core, ms", "Kernels alone ÷ quad-core",
                                            "Naive ÷ quad-core", "Tuned ÷ quad-core", NULL});
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, "search", NULL, QUAD_CORE))
            continue;
        const char *label = json_text_at(row, "label");
        const Reading cpu = reading_of(row, "ms");
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", label);
        table_time(page, cpu);
        table_ratio(page, find_reading(rows, "search", label, TUNED_GPU, "kernels"), cpu);
        table_ratio(page, find_reading(rows, "search", label, NAIVE_GPU, "ms"), cpu);
        table_ratio(page, find_reading(rows, "search", label, TUNED_GPU, "ms"), cpu);
    }
    table_end(page);
}

static void describe(Page *page, const json_t *rows)
{
    write_searches(page, rows);
    chart_dots(page,
               (Chart){rows, "alone", "The restoration stages alone, 480i", .y_title = MS_A_FRAME});
    chart_dots(page, (Chart){rows, "transcode", "The same in whole jobs; mcdenoise follows bwdif",
                             .y_title = MS_A_FRAME});
    page_markup(page, "<p>");
    const double frames =
        json_number_at(find_reading(rows, "transcode", NULL, QUAD_CORE, "ms").row, "clip_frames");
    if (frames > 0)
        page_text(page, "These jobs have %s frames, and include setting the codecs up. ",
                  FIGURE(frames));
    for (int i = 0; i < COUNT_OF(stages); i++) {
        const Reading tuned = find_reading(rows, "transcode", stages[i], TUNED_GPU, "ms");
        page_text(page,
                  "In a whole transcode with %s, the tuned GPU %s the quad-core; and decoding on "
                  "the GPU too, with NVDEC, %s decoding on the CPU. ",
                  stages[i],
                  RELATION(tuned, find_reading(rows, "transcode", stages[i], QUAD_CORE, "ms")),
                  RELATION(find_reading(rows, "transcode", stages[i], WITH_NVDEC, "ms"), tuned));
    }
    page_markup(page, "</p>\n");
}

const Experiment motion_experiment = {"motion", "Motion search and restoration", run, describe};
