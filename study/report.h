#pragma once

#include "study/page.h"

/* Refuses results too large to draw. */
int report_check(const json_t *results, FlnError *error);
/* The whole of report.html. */
void report_draw(Page *page);
/* Writes report.html, chart.svg and a CSV table for each experiment into a folder that exists. */
int report_write(const json_t *results, const char *folder, FlnError *error);
