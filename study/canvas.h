/* What the charts share: the frame, logarithmic axes, and the series' colours. */
#pragma once

#include "study/page.h"

/* Colours for light and dark; a chart needs them in its page, or within itself. */
extern const char chart_style[];

typedef struct Chart {
    const json_t *rows;
    const char *panel;
    const char *title;
    const char *x_title, *y_title;
    const char *key;         /* as for reading_of(); NULL for "ms" */
    const char *versus;      /* plot how many times as fast as this series each is, or NULL */
    bool per_pixel;          /* plot nanoseconds a pixel */
    const double *published; /* with `versus`: a figure or 0 for each label, to draw beside ours */
    int published_count;
    bool stands_alone; /* as a file of its own */
} Chart;

/* Narrow enough that a phone shows the text at nearly its full size. */
enum { CANVAS_WIDTH = 400, PLOT_LEFT = 58, PLOT_RIGHT = CANVAS_WIDTH - 24 };
enum { MAX_SERIES = 10, MAX_MARKS = 24 };

typedef struct Axis {
    double low, high; /* values; start from {INFINITY, 0} */
    double from, to;  /* pixels */
} Axis;

void axis_include(Axis *axis, double value);
/* Widens it to round values. */
void axis_settle(Axis *axis);
double axis_at(const Axis *axis, double value);
/* Grid lines and their labels, across the other axis's pixels. */
void axis_draw(Page *page, const Axis *axis, bool is_vertical, double across_from, double across_to,
               const char *title);

/* Distinct texts in the order of their first appearance. */
typedef struct Names {
    const char *items[MAX_MARKS];
    int count;
} Names;

/* Its index, or -1 if the list is full. */
int names_add(Names *names, const char *name, int most);
/* The usual series keep their colours, which are their VARIANT_ numbers, from chart to chart. */
int series_colour(const char *series, int index);

void canvas_begin(Page *page, const Chart *chart, double height);
void canvas_end(Page *page, const Chart *chart);
/* A cell of a map and its words, for the GPU against the CPU. */
void canvas_winner_cell(Page *page, const Contrast *contrast, double x, double y, double width,
                        double height);
void canvas_winner_label(Page *page, const Contrast *contrast, double x, double y,
                         const char *style);
/* `anchor` is start, middle or end. */
void canvas_label(Page *page, double x, double y, const char *anchor, const char *style,
                  const char *text);
/* Roughly, since the font is the reader's. */
double label_width(const char *text);
/* Returns where it ends; with no page, it only measures. */
double canvas_legend(Page *page, const Names *series);
