#pragma once

#include "base/error.h"
#include "base/json.h"

/* Writes report.html, chart.svg and a CSV table for each experiment into a folder that exists.
 * `others` is as in Page. */
int report_write(const json_t *results, const json_t *others, const char *folder, FlnError *error);
