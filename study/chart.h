/* Inline SVG charts of a panel's rows. Each draws nothing if no row was measured. */
#pragma once

#include "study/canvas.h"

/* A line for each series, along "x", or along the labels in turn if there is no x_title. */
void chart_lines(Page *page, Chart chart);
/* A dot for each row, under a heading for each label. A logarithmic axis has no zero for bars. */
void chart_dots(Page *page, Chart chart);
/* Sizes across and work per pixel up; each cell says who wins. Labels are "WORK at SIZE". */
void chart_map(Page *page, Chart chart, const char *series);
/* For the rows of `causes`. Returns whether it drew anything. */
bool chart_shares(Page *page, Chart chart);
/* For the rows of `when`. */
void chart_when(Page *page, Chart chart, const char *series);

/* A device's ceilings, each 0 if it was not measured. */
typedef struct Roof {
    const char *series;
    double bytes_rate, operation_rate;
} Roof;

/* Operations a second against operations a byte, under the measured ceilings. */
void chart_roofline(Page *page, Chart chart, const Roof *roofs, int roof_count);
