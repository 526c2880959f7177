/* A 2010 blog's alpha blend at 1600x1200, from pageable and from pinned memory. */
#include "study/experiment.h"

static int run(Lab *lab, FlnError *error)
{
    const Variant variants[] = {usual_variants[VARIANT_QUAD_CORE],
                                usual_variants[VARIANT_PLAIN_C],
                                {"GPU, pageable", DEVICE_GPU, OPT_ALL},
                                {"GPU, pinned", DEVICE_GPU, OPT_ALL - OPT_PINNED},
                                usual_variants[VARIANT_TUNED_GPU]};
    lab_add(lab, &(LabEntry){"blend", .chain = "overlay=pattern=1", .size = {1600, 1200}}, variants,
            COUNT_OF(variants));
    return lab_run(lab, 2, error);
}

static void describe(Page *page, const json_t *rows)
{
    chart_dots(
        page, (Chart){rows, "blend", "An alpha blend over the whole frame", .y_title = MS_A_FRAME});
    const Reading pageable = find_reading(rows, "blend", NULL, "GPU, pageable", "ms"),
                  pinned = find_reading(rows, "blend", NULL, "GPU, pinned", "ms");
    table_begin(
        page, (const char *const[]){"Speed beside the CPU", "GPU, pageable", "GPU, pinned", NULL});
    page_markup(page,
                "<tr><td>Published: Core 2 Duo, GeForce 320M<td>2.93<td>7.62<tr><td>Published: the "
                "author's earlier machine<td>2.57<td>3.94");
    for (int i = 0; i < 2; i++) {
        const char *series = i ? QUAD_CORE : PLAIN_C;
        page_markup(page, "<tr><td>Here, beside %s</td>",
                    i ? "the tuned quad-core" : "plain C on one thread");
        table_ratio(page, pageable, find_reading(rows, "blend", NULL, series, "ms"));
        table_ratio(page, pinned, find_reading(rows, "blend", NULL, series, "ms"));
    }
    table_end(page);
    page_element(page, "p",
                 "Pinned memory %s pageable; the published gains were 2.6 and 1.5 times.",
                 RELATION(pinned, pageable));
}

const Experiment blend_experiment = {"blend", "Pinned memory", run, describe};
