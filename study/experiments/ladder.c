/* Filters added in Pegasys's order: where does the GPU's speed pass the CPU's? */
#include "study/experiment.h"

#include <libavutil/avstring.h>
#include <libavutil/eval.h>

#include "study/rungs.h"

static int run(Lab *lab, FlnError *error)
{
    for (int i = 0; i < RUNG_COUNT; i++) {
        LabEntry entry = {"ladder", .size = {720, 480}};
        SET_TEXT(entry.label, "%s", rungs[i].label);
        SET_TEXT(entry.chain, "%s", rungs[i].chain);
        /* `reach` times nlmeans in plain C, on smaller frames. */
        lab_add(lab, &entry, usual_variants, i + 1 < RUNG_COUNT ? USUAL_VARIANTS : FAST_VARIANTS);
    }
    return lab_run(lab, 1, error);
}

static void write_crossing(Page *page, const json_t *rows, const char *series)
{
    const json_t *crossing = find_crossing(rows, "ladder", series, QUAD_CORE, STANDING_FASTER);
    if (crossing)
        page_text(page, "The %s is ahead from \"%s\" on. ", series,
                  json_text_at(crossing, "label"));
    else if (is_measured_to_the_end(rows, "ladder", series, QUAD_CORE))
        page_text(page, "The %s is not ahead at the end. ", series);
}

static void describe(Page *page, const json_t *rows)
{
    double published[RUNG_COUNT];
    for (int i = 0; i < RUNG_COUNT; i++)
        published[i] = av_isdigit(*rungs[i].published) ? av_strtod(rungs[i].published, NULL) : 0;
    chart_lines(page, (Chart){rows, "ladder",
                              "Speed beside the quad-core as filters are added, 720x480, with "
                              "Pegasys's curve of 2008",
                              NULL, "times as fast (logarithmic)", .versus = QUAD_CORE,
                              .published = published, RUNG_COUNT});
    table_begin(page, (const char *const[]){"Chain", "Published, 2008", "Naive ÷ quad-core",
                                            "Tuned ÷ quad-core", "Naive ÷ plain C", NULL});
    for (const Rung *rung = rungs; rung < rungs + RUNG_COUNT; rung++) {
        const Reading cpu = find_reading(rows, "ladder", rung->label, QUAD_CORE, "ms"),
                      naive = find_reading(rows, "ladder", rung->label, NAIVE_GPU, "ms");
        page_markup(page, "<tr><td>%s</td><td>%s</td>", rung->label, rung->published);
        table_ratio(page, naive, cpu);
        table_ratio(page, find_reading(rows, "ladder", rung->label, TUNED_GPU, "ms"), cpu);
        table_ratio(page, naive, find_reading(rows, "ladder", rung->label, PLAIN_C, "ms"));
    }
    table_end(page);
    page_markup(page, "<p>Pegasys's ratio passed 1 at \"+ sharpen\". ");
    write_crossing(page, rows, NAIVE_GPU);
    write_crossing(page, rows, TUNED_GPU);
    page_markup(page, "</p>\n");
}

const Experiment ladder_experiment = {"ladder", "Adding filters", run, describe};
