/* Who wins, by the delay in each call and the link's rate; with the line where they are level. */
#include <math.h>
#include <string.h>

#include "study/chart.h"
#include "study/when_grid.h"

enum { LEFT = 62, TOP = 46, LINE = 48, BOTTOM = TOP + LINE * RATE_COUNT };
#define COLUMN ((CANVAS_WIDTH - LEFT - 4.0) / DELAY_COUNT)

/* Places on the map are counted in cells, from the middle of the lowest on the left. */
static double x_at(double column)
{
    return LEFT + COLUMN * (column + 0.5);
}

static double y_at(double row)
{
    return BOTTOM - LINE * (row + 0.5);
}

/* Joins the places where `leads` passes zero on the sides of one square of four cells' middles. */
static void draw_square(Page *page, double leads[RATE_COUNT][DELAY_COUNT], int row, int column)
{
    static const int corners[5][2] = {{0, 0}, {0, 1}, {1, 1}, {1, 0}, {0, 0}};
    int points = 0;
    for (int i = 0; i < 4; i++)
        if (isnan(leads[row + corners[i][0]][column + corners[i][1]]))
            return;
    for (int i = 0; i < 4; i++) {
        const int *from = corners[i], *to = corners[i + 1];
        const double a = leads[row + from[0]][column + from[1]],
                     b = leads[row + to[0]][column + to[1]];
        if ((a < 0) == (b < 0))
            continue;
        const double along = a / (a - b);
        page_markup(page, "%c%.1f %.1f", points++ % 2 ? 'L' : 'M',
                    x_at(column + from[1] + along * (to[1] - from[1])),
                    y_at(row + from[0] + along * (to[0] - from[0])));
    }
}

static void draw_line(Page *page, double leads[RATE_COUNT][DELAY_COUNT], const char *style)
{
    page_markup(page, "<path class=\"%s\" d=\"", style);
    for (int row = 0; row + 1 < RATE_COUNT; row++)
        for (int column = 0; column + 1 < DELAY_COUNT; column++)
            draw_square(page, leads, row, column);
    page_markup(page, "\"/>");
}

static void draw_axes(Page *page)
{
    for (int row = 0; row < RATE_COUNT; row++)
        canvas_label(page, LEFT - 5, y_at(row) + 4, "end", "soft", RATE_TEXT(row));
    for (int column = 0; column < DELAY_COUNT; column++)
        canvas_label(page, x_at(column), BOTTOM + 15, "middle", "soft", DELAY_TEXT(column));
    canvas_label(page, 4, TOP - 6, "start", "soft", "emulated link");
    canvas_label(page, (LEFT + CANVAS_WIDTH) / 2.0, BOTTOM + 32, "middle", "soft",
                 "emulated delay in each call");
    page_markup(
        page,
        "<path class=\"level\" d=\"M130 %dh22\"/><path class=\"level model\" d=\"M272 %dh22\"/>",
        TOP - 10, TOP - 10);
    canvas_label(page, 157, TOP - 6, "start", "", "level, measured");
    canvas_label(page, 299, TOP - 6, "start", "", "level, modelled");
}

static void draw_machines(Page *page, bool is_pinned)
{
    for (const Landmark *mark = landmarks; mark < landmarks + LANDMARK_COUNT; mark++) {
        const double x = x_at(column_of_delay(mark->delay_us)),
                     y = y_at(row_of_rate(mark->gigabytes[is_pinned]));
        page_markup(page, "<circle class=\"mark\" cx=\"%.1f\" cy=\"%.1f\" r=\"6.5\"/>", x, y);
        canvas_label(page, x, y + 4, "middle", "inverse", mark->letter);
    }
}

/* High in its cell, unless a machine's mark is there. */
static void draw_figure(Page *page, const Contrast *contrast, int row, int column, bool is_pinned)
{
    double offset = -9;
    for (const Landmark *mark = landmarks; mark < landmarks + LANDMARK_COUNT; mark++) {
        const double above = row_of_rate(mark->gigabytes[is_pinned]) - row;
        if (above > 0 && above < 0.55 && fabs(column_of_delay(mark->delay_us) - column) < 0.5)
            offset = 17;
    }
    canvas_winner_label(page, contrast, x_at(column), y_at(row) + offset, "small halo");
}

void chart_when(Page *page, Chart chart, const char *series)
{
    const Reading cpu = when_rival(chart.rows);
    Contrast contrasts[RATE_COUNT][DELAY_COUNT];
    double measured[RATE_COUNT][DELAY_COUNT], modelled[RATE_COUNT][DELAY_COUNT];
    bool has_any = false;
    for (int i = 0; i < RATE_COUNT * DELAY_COUNT; i++) {
        const int row = i / DELAY_COUNT, column = i % DELAY_COUNT;
        const Reading gpu = when_cell(chart.rows, series, row, column);
        const Contrast *contrast = &contrasts[row][column];
        contrasts[row][column] = contrast_of(gpu, cpu);
        measured[row][column] = contrast->standing ? log(contrast->speed.median) : NAN;
        modelled[row][column] = when_modelled_lead(gpu, cpu);
        has_any |= contrast->standing;
    }
    if (!has_any)
        return;
    canvas_begin(page, &chart, BOTTOM + 40);
    for (int i = 0; i < RATE_COUNT * DELAY_COUNT; i++) {
        const int row = i / DELAY_COUNT, column = i % DELAY_COUNT;
        canvas_winner_cell(page, &contrasts[row][column], x_at(column - 0.5), y_at(row + 0.5),
                           COLUMN, LINE);
    }
    draw_line(page, measured, "level");
    draw_line(page, modelled, "level model");
    draw_axes(page);
    const bool is_pinned = strcmp(series, NAIVE_GPU) != 0;
    for (int i = 0; i < RATE_COUNT * DELAY_COUNT; i++) {
        const int row = i / DELAY_COUNT, column = i % DELAY_COUNT;
        draw_figure(page, &contrasts[row][column], row, column, is_pinned);
    }
    draw_machines(page, is_pinned);
    canvas_end(page, &chart);
}
