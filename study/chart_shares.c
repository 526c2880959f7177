/* Where the naive program's time goes, as bars from zero beside the quad-core's. */
#include <math.h>
#include <stdio.h>

#include "study/chart.h"
#include "study/lab.h"
#include "study/shares.h"

enum { NAMES = 78, RIGHT = CANVAS_WIDTH - 62, LINE = 26, BAR = 18, GROUP = 4 * LINE };

/* Gives where the bar ends. */
static double draw_part(Page *page, double x, double y, double width, int colour)
{
    page_markup(page,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"var(--c%d)\"/>", x,
                y, width, BAR, colour);
    return x + width;
}

static void draw_parts(Page *page, double y, double width, const Estimate shares[COST_COUNT])
{
    double x = NAMES, total = 0;
    for (Cost cost = 0; cost < COST_COUNT; cost++)
        total += shares[cost].median;
    for (Cost cost = 0; total > 0 && cost < COST_COUNT; cost++) {
        const double start = x;
        x = draw_part(page, x, y, width * shares[cost].median / total,
                      series_colour(cost_names[cost], (int)cost));
        if (x - start > 28)
            canvas_label(page, (start + x) / 2, y + 13, "middle", "inverse",
                         PERCENT(shares[cost].median));
    }
}

static void draw_format(Page *page, const json_t *rows, const char *label, double y)
{
    Estimate shares[COST_COUNT];
    Reading times[FAST_VARIANTS];
    double longest = 0;
    split_naive_time(rows, label, shares);
    for (int i = 0; i < FAST_VARIANTS; i++) {
        times[i] = find_reading(rows, "split", label, usual_variants[i].series, "ms");
        longest = fmax(longest, times[i].row ? times[i].ms.median : 0);
    }
    canvas_label(page, 4, y + 12, "start", "strong", label);
    for (int i = 0; i < FAST_VARIANTS; i++) {
        char text[48] = "not measured";
        const double width = times[i].row ? (RIGHT - NAMES) * times[i].ms.median / longest : 0,
                     top = y + LINE * (i + 1) - 8;
        canvas_label(page, NAMES - 6, top + 13, "end", "", usual_variants[i].series);
        if (i == VARIANT_NAIVE_GPU)
            draw_parts(page, top, width, shares);
        else
            draw_part(page, NAMES, top, width, i);
        if (times[i].row)
            (void)snprintf(text, sizeof text, "%s ms", FIGURE(times[i].ms.median));
        canvas_label(page, NAMES + width + 5, top + 13, "start", "", text);
    }
}

bool chart_shares(Page *page, Chart chart)
{
    const char *labels[FORMAT_COUNT];
    int count = 0;
    for (int i = 0; i < FORMAT_COUNT; i++)
        if (split_naive_time(chart.rows, study_formats[i].label, (Estimate[COST_COUNT]){0}))
            labels[count++] = study_formats[i].label;
    if (!count)
        return false;
    Names costs = {0};
    for (Cost cost = 0; cost < COST_COUNT; cost++)
        names_add(&costs, cost_names[cost], MAX_SERIES);
    const double top = canvas_legend(NULL, &costs) - 6;
    canvas_begin(page, &chart, top + GROUP * count);
    canvas_legend(page, &costs);
    for (int i = 0; i < count; i++)
        draw_format(page, chart.rows, labels[i], top + GROUP * i);
    canvas_end(page, &chart);
    return true;
}
