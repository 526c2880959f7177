#include "study/chart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "study/canvas.h"
#include "study/lab.h"

enum { PLOT_HEIGHT = 260, LEFT = 72, RIGHT = CANVAS_WIDTH - 44 };

/* What a panel's measured rows span. */
typedef struct Survey {
    Names series, labels;
    double places[MAX_MARKS]; /* "x", by label */
    Axis values, xs;
    int rows;
} Survey;

static Survey survey_of(const Chart *chart)
{
    Survey survey = {.values = {INFINITY, 0}, .xs = {INFINITY, 0, LEFT + 16, RIGHT}};
    size_t index;
    const json_t *row;
    json_array_foreach(chart->rows, index, row) {
        const Reading value = canvas_value(chart, row);
        const int label =
            value.row ? names_add(&survey.labels, json_text_at(row, "label"), MAX_MARKS) : -1;
        if (label < 0 || names_add(&survey.series, json_text_at(row, "series"), MAX_SERIES) < 0)
            continue;
        survey.places[label] =
            chart->x_title ? av_clipd(json_number_at(row, "x"), 1e-9, 1e15) : exp2(label);
        axis_include(&survey.xs, survey.places[label]);
        axis_include(&survey.values, value.ms.low);
        axis_include(&survey.values, value.ms.high);
        survey.rows++;
    }
    if (survey.xs.high <= survey.xs.low)
        survey.xs.high = 2 * survey.xs.low;
    if (survey.rows)
        axis_settle(&survey.values);
    return survey;
}

static Reading value_at(const Chart *chart, const char *label, const char *series)
{
    return canvas_value(
        chart,
        find_reading(chart->rows, chart->panel, label, series, chart->key ? chart->key : "ms").row);
}

static void draw_series(Page *page, const Chart *chart, const Survey *survey, int index)
{
    const char *series = survey->series.items[index];
    const int colour = series_colour(series, index);
    page_markup(page, "<g stroke=\"var(--c%d)\" fill=\"var(--c%d)\" stroke-width=\"1.8\">", colour,
                colour);
    double last_x = NAN, last_y = NAN;
    for (int i = 0; i < survey->labels.count; i++) {
        const Reading value = value_at(chart, survey->labels.items[i], series);
        if (!value.row)
            continue;
        const double x = axis_at(&survey->xs, survey->places[i]),
                     y = axis_at(&survey->values, value.ms.median);
        if (!isnan(last_x))
            page_markup(page, "<path d=\"M%.1f %.1fL%.1f %.1f\"/>", last_x, last_y, x, y);
        page_markup(page, "<path d=\"M%.1f %.1fV%.1f\"/><circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\">",
                    x, axis_at(&survey->values, value.ms.low),
                    axis_at(&survey->values, value.ms.high), x, y);
        page_element(page, "title", "%s, %s: %s", series, survey->labels.items[i],
                     FIGURE(value.ms.median));
        page_markup(page, "</circle>");
        last_x = x;
        last_y = y;
    }
    page_markup(page, "</g>");
}

void chart_lines(Page *page, Chart chart)
{
    Survey survey = survey_of(&chart);
    if (!survey.rows)
        return;
    const double top = canvas_legend(NULL, &survey.series), bottom = top + PLOT_HEIGHT;
    survey.values.from = bottom;
    survey.values.to = top;
    canvas_begin(page, &chart, bottom + 62);
    canvas_legend(page, &survey.series);
    axis_draw(page, &survey.values, true, LEFT, RIGHT + 16, chart.y_title);
    /* A label that would touch the one before goes on a second line. */
    double free_from = 0;
    for (int i = 0; i < survey.labels.count; i++) {
        const double x = axis_at(&survey.xs, survey.places[i]),
                     half = 4.4 * (double)strlen(survey.labels.items[i]);
        const bool fits = x - half >= free_from;
        canvas_label(page, x, bottom + (fits ? 16 : 31), "middle", "soft", survey.labels.items[i]);
        free_from = fits ? x + half : 0;
    }
    canvas_label(page, (LEFT + RIGHT) / 2.0, bottom + 50, "middle", "soft",
                 chart.x_title ? chart.x_title : "");
    for (int i = 0; i < survey.series.count; i++)
        draw_series(page, &chart, &survey, i);
    canvas_end(page);
}

void chart_bars(Page *page, Chart chart)
{
    enum { LINE = 20, NAMES = 170, TOP = 34 };
    Survey survey = survey_of(&chart);
    if (!survey.rows)
        return;
    const double bottom = TOP + LINE * (survey.rows + survey.labels.count) + 6;
    Axis *axis = &survey.values;
    axis->low *= 0.9;
    axis_settle(axis);
    axis->from = NAMES;
    axis->to = CANVAS_WIDTH - 60;
    canvas_begin(page, &chart, bottom + 46);
    axis_draw(page, axis, false, TOP, bottom, chart.y_title);
    double y = TOP;
    for (int i = 0; i < survey.labels.count; i++) {
        canvas_label(page, 8, (y += LINE) - 5, "start", "strong", survey.labels.items[i]);
        for (int index = 0; index < survey.series.count; index++) {
            const char *series = survey.series.items[index];
            const Reading value = value_at(&chart, survey.labels.items[i], series);
            if (!value.row)
                continue;
            /* A step between the naive program and the tuned one looks like neither. */
            const int colour = series_colour(series, 0);
            y += LINE;
            canvas_label(page, NAMES - 8, y - 6, "end", "", series);
            page_markup(
                page,
                "<rect x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"13\" fill=\"var(--c%d)\"/>",
                NAMES, y - 16.5, axis_at(axis, value.ms.median) - NAMES, colour);
            page_markup(page, "<path stroke=\"var(--ink)\" d=\"M%.1f %.1fH%.1f\"/>",
                        axis_at(axis, value.ms.low), y - 10, axis_at(axis, value.ms.high));
            canvas_label(page, axis_at(axis, value.ms.high) + 6, y - 6, "start", "",
                         FIGURE(value.ms.median));
        }
    }
    canvas_end(page);
}

static void draw_cell(Page *page, Reading gpu, Reading cpu, double x, double y, double width,
                      double height)
{
    const int order = compare_readings(gpu, cpu);
    const double ratio = order < 0 ? cpu.ms.median / gpu.ms.median : gpu.ms.median / cpu.ms.median;
    char text[48];
    (void)snprintf(text, sizeof text, order && ratio < 10 ? "%s %.1f×" : "%s %.0f×",
                   order < 0 ? "GPU" : "CPU", ratio);
    page_markup(page,
                "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"var(--c%d)\" "
                "opacity=\"%.2f\"/>",
                x + 1, y + 1, width - 2, height - 2,
                order < 0 ? 2
                : order   ? 0
                          : 3,
                order ? fmin(0.14 + 0.1 * log(ratio), 0.5) : 0.12);
    canvas_label(page, x + width / 2, y + height / 2 + 4, "middle", "", order ? text : "tie");
}

void chart_map(Page *page, Chart chart, const char *series)
{
    enum { NAMES = 190, TOP = 36, LINE = 28 };
    Names works = {0};
    double sizes[MAX_MARKS];
    int size_count = 0;
    size_t index;
    const json_t *row;
    for (int pass = 0; pass < 2; pass++) {
        const double width = (CANVAS_WIDTH - NAMES - 8.0) / FFMAX(size_count, 1),
                     bottom = TOP + LINE * works.count;
        if (pass && !works.count)
            return;
        if (pass)
            canvas_begin(page, &chart, bottom + 46);
        json_array_foreach(chart.rows, index, row) {
            const Reading gpu =
                row_matches(row, chart.panel, NULL, series) ? reading_of(row, "ms") : (Reading){0};
            const Reading cpu = gpu.row ? find_reading(chart.rows, chart.panel,
                                                       json_text_at(row, "label"), QUAD_CORE, "ms")
                                        : gpu;
            const int line =
                cpu.row ? names_add(&works, json_text_at(row, "chain"), MAX_MARKS) : -1;
            int column = 0;
            while (column < size_count && sizes[column] != json_number_at(row, "x"))
                column++;
            if (line < 0 || column == MAX_MARKS)
                continue;
            sizes[column] = json_number_at(row, "x");
            size_count = FFMAX(size_count, column + 1);
            if (!pass)
                continue;
            const double x = NAMES + width * column, y = bottom - LINE * (line + 1);
            const char *label = json_text_at(row, "label"), *at = strstr(label, " at ");
            char work[96];
            (void)snprintf(work, sizeof work, "%.*s, %.0f ops a pixel", at ? (int)(at - label) : 0,
                           label, json_number_at(row, "operations") / fmax(sizes[column], 1));
            draw_cell(page, gpu, cpu, x, y, width, LINE);
            if (!column)
                canvas_label(page, NAMES - 8, y + LINE / 2.0 + 4, "end", "", work);
            if (!line)
                canvas_label(page, x + width / 2, bottom + 16, "middle", "soft",
                             at ? at + 4 : label);
        }
        if (pass)
            canvas_label(page, (NAMES + CANVAS_WIDTH) / 2.0, bottom + 36, "middle", "soft",
                         "frame size");
    }
    canvas_end(page);
}

/* The card's points are its kernels alone. Returns whether the row has one. */
static bool roof_point(const Chart *chart, const json_t *row, double *intensity, double *giga_rate)
{
    const bool is_card = row_matches(row, chart->panel, NULL, TUNED_GPU);
    const Reading time = is_card || row_matches(row, chart->panel, NULL, QUAD_CORE)
                             ? reading_of(row, is_card ? "kernels" : "ms")
                             : (Reading){0};
    const double operations = av_clipd(json_number_at(row, "operations"), 1, 1e18);
    *intensity = operations / av_clipd(json_number_at(row, "bytes"), 1, 1e12);
    *giga_rate = time.row ? operations / time.ms.median / 1e6 : 0;
    return time.row;
}

static void draw_roof(Page *page, const Roof *roof, const Axis *xs, const Axis *ys)
{
    const double slope = av_clipd(roof->bytes_rate / 1e9, 1e-6, 1e9),
                 limit = roof->operation_rate > 0 ? fmin(roof->operation_rate / 1e9, ys->high)
                                                  : ys->high;
    const double start = fmax(xs->low, ys->low / slope),
                 knee = av_clipd(limit / slope, start, fmax(start, xs->high));
    page_markup(page,
                "<path fill=\"none\" stroke=\"var(--soft)\" stroke-dasharray=\"5 4\" d=\"M%.1f "
                "%.1fL%.1f %.1fH%.1f\"/>",
                axis_at(xs, start), axis_at(ys, start * slope), axis_at(xs, knee),
                axis_at(ys, knee * slope), axis_at(xs, roof->operation_rate > 0 ? xs->high : knee));
    canvas_label(page, axis_at(xs, start) + 10, axis_at(ys, start * slope) + 10, "start", "soft",
                 roof->name);
}

void chart_roofline(Page *page, Chart chart, const Roof *roofs, int roof_count)
{
    enum { TOP = 60, BOTTOM = TOP + 320 };
    Axis xs = {INFINITY, 0, LEFT, RIGHT}, ys = {INFINITY, 0, BOTTOM, TOP};
    Names labels = {0}, series = {{QUAD_CORE, TUNED_GPU}, 2};
    double intensity, rate;
    size_t index;
    const json_t *row;
    json_array_foreach(chart.rows, index, row) {
        if (roof_point(&chart, row, &intensity, &rate)) {
            axis_include(&xs, intensity / 4);
            axis_include(&xs, intensity);
            axis_include(&ys, rate);
        }
    }
    if (xs.high == 0)
        return;
    for (int i = 0; i < roof_count; i++)
        axis_include(&ys,
                     av_clipd(roofs[i].operation_rate > 0 ? roofs[i].operation_rate / 1e9
                                                          : roofs[i].bytes_rate / 1e9 * xs.low / 3,
                              1e-6, 1e12));
    axis_settle(&xs);
    axis_settle(&ys);
    canvas_begin(page, &chart, BOTTOM + 48);
    canvas_legend(page, &series);
    axis_draw(page, &ys, true, LEFT, RIGHT, chart.y_title);
    axis_draw(page, &xs, false, TOP, BOTTOM, chart.x_title);
    for (int i = 0; i < roof_count; i++)
        draw_roof(page, &roofs[i], &xs, &ys);
    json_array_foreach(chart.rows, index, row) {
        if (!roof_point(&chart, row, &intensity, &rate))
            continue;
        const char letter[] = {
            (char)('a' + FFMAX(names_add(&labels, json_text_at(row, "label"), MAX_MARKS), 0)), 0};
        const double x = axis_at(&xs, intensity), y = axis_at(&ys, rate);
        page_markup(page,
                    "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"7\" fill=\"var(--paper)\" "
                    "stroke-width=\"2\" stroke=\"var(--c%d)\"/>",
                    x, y, series_colour(json_text_at(row, "series"), 0));
        canvas_label(page, x, y + 3.5, "middle", "", letter);
    }
    canvas_end(page);
    page_markup(page, "<p class=\"note\">");
    for (int i = 0; i < labels.count; i++)
        page_text(page, "%s%c: %s", i ? "; " : "", 'a' + i, labels.items[i]);
    page_markup(page, ".</p>\n");
}
