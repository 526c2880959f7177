#include "study/answer.h"

#include "study/experiment.h"

static Contrast cpu_against(const Page *page, const char *panel, int format, const char *series)
{
    const json_t *rows = page_rows(page, "finding");
    const char *label = study_formats[format].label;
    return contrast_of(find_reading(rows, panel, label, QUAD_CORE, "ms"),
                       find_reading(rows, panel, label, series, "ms"));
}

/* The report of 2009 was of a slight lead, so a lead counts even within the margin. */
static Standing winner_of(Contrast contrast)
{
    return contrast.standing != STANDING_EQUAL ? contrast.standing
           : contrast.speed.low > 1            ? STANDING_FASTER
           : contrast.speed.high < 1           ? STANDING_SLOWER
                                               : STANDING_EQUAL;
}

static const char *outcome_at(const Page *page, const char *panel, int format)
{
    static const char *const outcomes[][2] = {
        [STANDING_UNMEASURED] = {"the two were not measured"},
        [STANDING_FASTER] = {"the quad-core wins", "the quad-core is just ahead"},
        [STANDING_SLOWER] = {"the GPU wins", "the GPU is just ahead"},
        [STANDING_EQUAL] = {NULL, "the two are equal"},
        [STANDING_UNDECIDED] = {"the runs do not show a winner"},
    };
    const Contrast contrast = cpu_against(page, panel, format, NAIVE_GPU);
    return outcomes[winner_of(contrast)][contrast.standing == STANDING_EQUAL];
}

/* One sentence on the quad-core against the naive program, at both sizes. */
static void write_outcome(Page *page, const char *panel, const char *scope)
{
    const char *small = outcome_at(page, panel, FORMAT_SD),
               *large = outcome_at(page, panel, FORMAT_HD);
    page_text(page, small == large ? "%s, %s." : "%s, %s at 480i, and %s at 1080i.", scope, small,
              large);
}

static const char *verdict_on_2009(const Page *page)
{
    int counts[STANDING_UNDECIDED + 1] = {0};
    for (int format = 0; format < FORMAT_COUNT; format++)
        counts[winner_of(cpu_against(page, "transcode", format, NAIVE_GPU))]++;
    return counts[STANDING_UNMEASURED] == FORMAT_COUNT ? "The 2009 finding was not measured here."
           : counts[STANDING_FASTER] == FORMAT_COUNT   ? "Reproduced."
           : counts[STANDING_FASTER]                   ? "Reproduced at one size."
           : counts[STANDING_UNDECIDED] || counts[STANDING_UNMEASURED]
               ? "Undecided on this machine."
               : "Not reproduced on this machine.";
}

static void write_terms(Page *page)
{
    page_markup(
        page, "<p>In 2009 a quad-core was reported to finish a filtered transcode slightly sooner "
              "than the same job on CUDA. The <b>chain</b> here is five stages: deinterlace, "
              "denoise, sharpen, colour and resize (<code>" REFERENCE_CHAIN "</code>). The "
              "<b>whole job</b> also decodes MPEG-2, cleans the sound and encodes, on the CPU. "
              "<b>480i</b> and <b>1080i</b> are interlaced frames of 720x480 and 1920x1080.</p>\n"
              "<p>The <b>quad-core</b> is our CPU code on four cores. A <b>kernel</b> is code that "
              "runs on the GPU, and a <b>call</b> launches one, or copies a plane over the "
              "<b>link</b> between the two. The <b>naive GPU</b> program is our model of the one "
              "of 2009: at every stage it uploads, launches, waits and downloads. The <b>tuned "
              "GPU</b> program is framelane, with the same kernels.</p>\n");
}

static void write_ratios(Page *page)
{
    static const char *const panels[][2] = {{"transcode", "Whole job"}, {"chain", "Chain alone"}};
    table_begin(page, (const char *const[]){"The quad-core's speed", "÷ naive GPU's",
                                            "÷ tuned GPU's", NULL});
    for (int i = 0; i < 2 * FORMAT_COUNT; i++) {
        const int format = i % FORMAT_COUNT;
        page_markup(page, "<tr><td>%s, %s</td>", panels[i / FORMAT_COUNT][1],
                    study_formats[format].label);
        for (int variant = VARIANT_NAIVE_GPU; variant <= VARIANT_TUNED_GPU; variant++)
            table_contrast(page, cpu_against(page, panels[i / FORMAT_COUNT][0], format,
                                             usual_variants[variant].series));
    }
    table_end(page);
    page_element(
        page, "p class=\"note\"",
        "In brackets is a 95%% interval. Speeds are equal if all of it lies within %s of 1, and "
        "undecided if it holds 1 and reaches further. One of two equal speeds is just ahead if the "
        "interval leaves 1 out; that reproduces a slight lead.",
        PERCENT(EQUAL_MARGIN));
}

void write_answer(Page *page)
{
    page_markup(page, "<p class=\"answer\"><strong>%s</strong> ", verdict_on_2009(page));
    if (page_rows(page, "finding") && json_is_object(json_object_get(page->results, "gpu"))) {
        write_outcome(page, "transcode",
                      "In a whole transcode against a simply written GPU program");
        write_outcome(page, "chain", " In the filters alone");
    } else {
        page_text(page, "%s",
                  page_rows(page, "finding") ? "There was no GPU, so only the CPU halves ran."
                                             : "Its experiment did not run.");
    }
    page_markup(page, "</p>\n");
    write_terms(page);
    if (page_rows(page, "finding"))
        write_ratios(page);
}

void write_main_chart(Page *page, bool stands_alone)
{
    const Chart chart = {page_rows(page, "causes"), "split",
                         "Where the naive program's time goes, for a frame",
                         .stands_alone = stands_alone};
    if (!chart_shares(page, chart) && stands_alone)
        chart_dots(page, (Chart){page_rows(page, "finding"), "chain",
                                 "The five-stage chain, host to host", .y_title = MS_A_FRAME,
                                 .stands_alone = true});
}
