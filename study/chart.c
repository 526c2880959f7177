/* Lines and dots. */
#include "study/chart.h"

#include <math.h>
#include <string.h>

#include "study/canvas.h"
#include "study/variants.h"

enum { PLOT_HEIGHT = 220 };

static const char *key_of(const Chart *chart)
{
    return chart->key ? chart->key : "ms";
}

/* What the chart plots for a row; its `row` is NULL if there is nothing. */
static Reading plotted_value(const Chart *chart, const json_t *row)
{
    const char *key = key_of(chart);
    Reading value =
        row_matches(row, chart->panel, NULL, NULL) ? reading_of(row, key) : (Reading){0};
    if (value.row && chart->versus) {
        const Reading rival =
            find_reading(chart->rows, chart->panel, json_text_at(row, "label"), chart->versus, key);
        value = (Reading){rival.row ? row : NULL, contrast_of(value, rival).speed};
    }
    const double factor = chart->per_pixel ? 1e6 / av_clipd(json_number_at(row, "x"), 1, 1e12) : 1;
    value.ms = (Estimate){value.ms.median * factor, value.ms.low * factor, value.ms.high * factor};
    return value;
}

/* What a panel's measured rows span. */
typedef struct Extent {
    Names series, labels;
    double places[MAX_MARKS]; /* "x", by label */
    Axis values, xs;
    int rows;
} Extent;

static Extent survey_of(const Chart *chart)
{
    Extent extent = {.values = {INFINITY, 0}, .xs = {INFINITY, 0, PLOT_LEFT + 16, PLOT_RIGHT}};
    size_t index;
    const json_t *row;
    json_array_foreach(chart->rows, index, row) {
        const Reading value = plotted_value(chart, row);
        const int label =
            value.row ? names_add(&extent.labels, json_text_at(row, "label"), MAX_MARKS) : -1;
        if (label < 0 || names_add(&extent.series, json_text_at(row, "series"), MAX_SERIES) < 0)
            continue;
        extent.places[label] =
            chart->x_title ? av_clipd(json_number_at(row, "x"), 1e-9, 1e15) : exp2(label);
        axis_include(&extent.xs, extent.places[label]);
        axis_include(&extent.values, value.ms.low);
        axis_include(&extent.values, value.ms.high);
        extent.rows++;
    }
    for (int i = 0; extent.rows && i < chart->published_count; i++)
        if (chart->published[i] > 0)
            axis_include(&extent.values, chart->published[i]);
    if (extent.xs.high <= extent.xs.low)
        extent.xs.high = 2 * extent.xs.low;
    if (extent.rows)
        axis_settle(&extent.values);
    return extent;
}

static Reading value_at(const Chart *chart, const char *label, const char *series)
{
    return plotted_value(chart,
                         find_reading(chart->rows, chart->panel, label, series, key_of(chart)).row);
}

static void draw_series(Page *page, const Chart *chart, const Extent *extent, int index)
{
    const char *series = extent->series.items[index];
    const int colour = series_colour(series, index);
    page_markup(page, "<g stroke=\"var(--c%d)\" fill=\"var(--c%d)\" stroke-width=\"1.8\">", colour,
                colour);
    double last_x = NAN, last_y = NAN;
    for (int i = 0; i < extent->labels.count; i++) {
        const Reading value = value_at(chart, extent->labels.items[i], series);
        if (!value.row)
            continue;
        const double x = axis_at(&extent->xs, extent->places[i]),
                     y = axis_at(&extent->values, value.ms.median);
        if (!isnan(last_x))
            page_markup(page, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>", last_x, last_y, x, y);
        page_markup(page, "<path d=\"M%.1f %.1fV%.1f\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\">",
                    x, axis_at(&extent->values, value.ms.low),
                    axis_at(&extent->values, value.ms.high), x, y);
        page_element(page, "title", "%s, %s: %s", series, extent->labels.items[i],
                     FIGURE(value.ms.median));
        page_markup(page, "</circle>");
        last_x = x;
        last_y = y;
    }
    page_markup(page, "</g>");
}

static void draw_published(Page *page, const Chart *chart, const Extent *extent, int colour)
{
    page_markup(page,
                "<path fill=\"none\" stroke=\"var(--c%d)\" stroke-width=\"2.4\" "
                "stroke-dasharray=\"5 3\" d=\"",
                colour);
    for (int i = 0;
         i < FFMIN(chart->published_count, extent->labels.count) && chart->published[i] > 0; i++)
        page_markup(page, "%c%.1f %.1f", i ? 'L' : 'M', axis_at(&extent->xs, extent->places[i]),
                    axis_at(&extent->values, chart->published[i]));
    page_markup(page, "\"/>");
}

void chart_lines(Page *page, Chart chart)
{
    Extent extent = survey_of(&chart);
    if (!extent.rows)
        return;
    Names legend = extent.series;
    const int published =
        chart.published ? names_add(&legend, "published (dashed)", MAX_MARKS) : -1;
    double widest = 0;
    for (int i = 0; i < extent.labels.count; i++)
        widest = fmax(widest, fmin(label_width(extent.labels.items[i]), 140));
    /* Labels that would touch are set at a slant. */
    const bool slants = widest * extent.labels.count > PLOT_RIGHT - PLOT_LEFT;
    const double top = canvas_legend(NULL, &legend), bottom = top + PLOT_HEIGHT,
                 below = bottom + 20 + (slants ? 0.55 * widest : 0);
    extent.values.from = bottom;
    extent.values.to = top;
    canvas_begin(page, &chart, below + (chart.x_title ? 22 : 4));
    canvas_legend(page, &legend);
    axis_draw(page, &extent.values, true, PLOT_LEFT, PLOT_RIGHT + 16, chart.y_title);
    for (int i = 0; i < extent.labels.count; i++) {
        const double x = axis_at(&extent.xs, extent.places[i]);
        page_markup(page,
                    "<path class=\"grid\" d=\"M%.1f %.1fV%.1f\"/><g transform=\"translate(%.1f "
                    "%.1f) rotate(%d)\">",
                    x, top, bottom + 4, x + 4 * slants, bottom + 16, slants ? -38 : 0);
        canvas_label(page, 0, 0, slants ? "end" : "middle", "soft", extent.labels.items[i]);
        page_markup(page, "</g>");
    }
    canvas_label(page, (PLOT_LEFT + PLOT_RIGHT) / 2.0, below + 14, "middle", "soft",
                 chart.x_title ? chart.x_title : "");
    if (published >= 0)
        draw_published(page, &chart, &extent, series_colour("", published));
    for (int i = 0; i < extent.series.count; i++)
        draw_series(page, &chart, &extent, i);
    canvas_end(page, &chart);
}

/* Beyond the usual series, the CPU's look like the quad-core, and the GPU's like one another. */
static int dot_colour(const json_t *row)
{
    const int colour = series_colour(json_text_at(row, "series"), 0);
    const bool is_cpu = !strcmp(json_text_at(row, "device"), device_name(DEVICE_CPU));
    return colour >= USUAL_VARIANTS && is_cpu ? VARIANT_QUAD_CORE : colour;
}

void chart_dots(Page *page, Chart chart)
{
    enum { LINE = 20, NAMES = 128, TOP = 28 };
    Extent extent = survey_of(&chart);
    if (!extent.rows)
        return;
    const double bottom = TOP + LINE * (extent.rows + extent.labels.count) + 6;
    Axis *axis = &extent.values;
    axis->low *= 0.9;
    axis_settle(axis);
    axis->from = NAMES;
    axis->to = CANVAS_WIDTH - 44;
    canvas_begin(page, &chart, bottom + 46);
    axis_draw(page, axis, false, TOP, bottom, chart.y_title);
    double y = TOP;
    for (int i = 0; i < extent.labels.count; i++) {
        canvas_label(page, 8, (y += LINE) - 5, "start", "strong", extent.labels.items[i]);
        for (int index = 0; index < extent.series.count; index++) {
            const char *series = extent.series.items[index];
            const Reading value = value_at(&chart, extent.labels.items[i], series);
            if (!value.row)
                continue;
            y += LINE;
            canvas_label(page, NAMES - 8, y - 6, "end", "", series);
            page_markup(page,
                        "<path stroke=\"var(--ink)\" d=\"M%.1f %.1fH%.1f\"/><circle cx=\"%.1f\" "
                        "cy=\"%.1f\" r=\"4\" fill=\"var(--c%d)\"/>",
                        axis_at(axis, value.ms.low), y - 10, axis_at(axis, value.ms.high),
                        axis_at(axis, value.ms.median), y - 10, dot_colour(value.row));
            canvas_label(page, axis_at(axis, value.ms.high) + 8, y - 6, "start", "",
                         FIGURE(value.ms.median));
        }
    }
    canvas_end(page, &chart);
}
