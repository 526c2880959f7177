/* Who wins, by frame size and by work. */
#include <stdio.h>
#include <string.h>

#include "study/chart.h"
#include "study/variants.h"

enum { NAMES = 58, TOP = 30, LINE = 20 };

/* Works go up and sizes across, each in the order of its first appearance. */
typedef struct Map {
    const Chart *chart;
    const char *series;
    Names works;
    double pixels[MAX_MARKS];
    int columns;
} Map;

typedef struct Cell {
    Reading gpu, cpu;
    int line, column;
} Cell;

/* Adds the row's line and column to the map if they are new. Returns whether the row has a cell. */
static bool find_cell(Map *map, const json_t *row, Cell *cell)
{
    const Chart *chart = map->chart;
    if (!row_matches(row, chart->panel, NULL, map->series))
        return false;
    cell->gpu = reading_of(row, "ms");
    cell->cpu =
        find_reading(chart->rows, chart->panel, json_text_at(row, "label"), QUAD_CORE, "ms");
    if (!cell->gpu.row || !cell->cpu.row)
        return false;
    const double pixels = json_number_at(row, "x");
    cell->line = names_add(&map->works, json_text_at(row, "chain"), MAX_MARKS);
    cell->column = 0;
    while (cell->column < map->columns && map->pixels[cell->column] != pixels)
        cell->column++;
    if (cell->line < 0 || cell->column == MAX_MARKS)
        return false;
    if (cell->column == map->columns)
        map->pixels[map->columns++] = pixels;
    return true;
}

/* The first column names its lines, and the first line its columns. */
static void draw_cell(Page *page, const Map *map, const Cell *cell, double bottom)
{
    static const char separator[] = " at ";
    const double width = (CANVAS_WIDTH - NAMES - 2.0) / map->columns;
    const double x = NAMES + width * cell->column, y = bottom - LINE * (cell->line + 1);
    const char *label = json_text_at(cell->gpu.row, "label"), *at = strstr(label, separator);
    const Contrast contrast = contrast_of(cell->gpu, cell->cpu);
    canvas_winner_cell(page, &contrast, x, y, width, LINE);
    canvas_winner_label(page, &contrast, x + width / 2, y + LINE / 2.0 + 4, "small");
    if (cell->column == 0) {
        char work[96];
        (void)snprintf(work, sizeof work, "%.*s", at ? (int)(at - label) : 0, label);
        canvas_label(page, NAMES - 4, y + LINE / 2.0 + 4, "end", "", work);
    }
    if (cell->line == 0)
        canvas_label(page, x + width / 2, bottom + 16, "middle", "soft small",
                     at ? at + strlen(separator) : label);
}

void chart_map(Page *page, Chart chart, const char *series)
{
    Map map = {&chart, series};
    Cell cell;
    size_t index;
    const json_t *row;
    json_array_foreach(chart.rows, index, row)
        find_cell(&map, row, &cell);
    if (!map.columns)
        return;
    const double bottom = TOP + LINE * map.works.count;
    canvas_begin(page, &chart, bottom + 46);
    json_array_foreach(chart.rows, index, row)
        if (find_cell(&map, row, &cell))
            draw_cell(page, &map, &cell, bottom);
    canvas_label(page, (NAMES + CANVAS_WIDTH) / 2.0, bottom + 36, "middle", "soft", "frame size");
    canvas_end(page, &chart);
}
