/* Fixed costs: how small must a frame be, or how many its launches, for the CPU to win? */
#include "study/experiment.h"

#define ONE_BY_ONE "GPU, a frame at a time"

static int run(Lab *lab, FlnError *error)
{
    static const Size sizes[] = {{64, 64},    {176, 144},   {352, 288},  {720, 480},
                                 {1280, 720}, {1920, 1080}, {3840, 2160}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        lab_add(lab, &(LabEntry){"size", .chain = REFERENCE_CHAIN, .size = sizes[i]},
                usual_variants,
                sizes[i].width > (lab->is_quick ? 1280 : 1920) ? FAST_VARIANTS : USUAL_VARIANTS);
    TRY(lab_run(lab, 1, error));

    for (int launches = 1; launches <= 256; launches *= lab->is_quick ? 16 : 2) {
        LabEntry entry = {"cuts", .x = launches, .chain = "unsharp=3:3:1", .size = {1920, 1080}};
        SET_TEXT(entry.label, "%d", launches);
        lab_add(lab, &entry, &usual_variants[VARIANT_QUAD_CORE], 1);
        SET_TEXT(entry.chain, "stencil=launches=%d", launches);
        lab_add(lab, &entry,
                (const Variant[]){{ONE_BY_ONE, DEVICE_GPU, OPT_OVERLAP | OPT_GRAPH},
                                  {TUNED_GPU, DEVICE_GPU}},
                2);
    }
    return lab_run(lab, 1, error);
}

static void write_size(Page *page, const json_t *rows, const char *series)
{
    const json_t *crossing = find_crossing(rows, "size", series, QUAD_CORE, STANDING_FASTER);
    const Reading smallest = find_reading(rows, "size", "64x64", series, "ms");
    if (!smallest.row || !is_measured_to_the_end(rows, "size", series, QUAD_CORE))
        return;
    page_text(page, "At 64x64 the quad-core %s the %s, which ",
              RELATION(find_reading(rows, "size", "64x64", QUAD_CORE, "ms"), smallest), series);
    page_text(page, crossing ? "wins from %s up. " : "has not won by the largest size%s. ",
              crossing ? json_text_at(crossing, "label") : "");
}

static void write_cuts(Page *page, const json_t *rows, const char *series, const char *subject)
{
    const Reading one = find_reading(rows, "cuts", "1", series, "ms"),
                  many = find_reading(rows, "cuts", "256", series, "ms");
    const json_t *crossing = find_crossing(rows, "cuts", series, QUAD_CORE, STANDING_SLOWER);
    if (!one.row || !many.row || !is_measured_to_the_end(rows, "cuts", series, QUAD_CORE))
        return;
    page_text(page, "%s, each further launch costs %s µs a frame, and the quad-core ", subject,
              FIGURE(FFMAX(many.ms.median - one.ms.median, 0) * 1e3 / 255));
    page_text(page,
              crossing ? "wins from a launch count of %s. "
                       : "does not win even at 256 launches%s. ",
              crossing ? json_text_at(crossing, "label") : "");
}

static void describe(Page *page, const json_t *rows)
{
    chart_lines(page, (Chart){rows, "size", "The five-stage chain by frame size", "frame size",
                              MS_A_FRAME});
    page_markup(page, "<p>");
    write_size(page, rows, NAIVE_GPU);
    write_size(page, rows, TUNED_GPU);
    page_markup(page, "</p>\n");
    chart_lines(page, (Chart){rows, "cuts",
                              "One 3×3 stencil at 1920x1080, cut into more and more launches",
                              "launches a frame", MS_A_FRAME});
    page_markup(page, "<p>");
    write_cuts(page, rows, ONE_BY_ONE, "A frame at a time");
    write_cuts(page, rows, TUNED_GPU, "In batches replayed as graphs");
    page_markup(page, "</p>\n");
}

const Experiment launch_experiment = {"launch", "Launches and small frames", run, describe};
