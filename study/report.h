#pragma once

#include "study/page.h"

/* The whole of report.html. */
void report_draw(Page *page);
/* Writes report.html, chart.svg and a CSV table for each experiment into a folder that exists.
 * `others` is as in Page. */
int report_write(const json_t *results, const json_t *others, const char *folder, FlnError *error);
