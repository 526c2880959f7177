/* Writing the report. Results may come from anywhere, so whatever is read from them is escaped, and
 * whatever is missing or absurd counts as not measured. */
#pragma once

#include <libavutil/bprint.h>

#include "base/json.h"
#include "study/statistics.h"

typedef struct Page {
    AVBPrint text;
    const json_t *results;
} Page;

/* Markup, which must have no text from the results in it. */
#define page_markup(page, ...) av_bprintf(&(page)->text, __VA_ARGS__)
/* Text, escaped. */
PRINTF_LIKE(2) void page_text(Page *page, const char *format, ...);
/* The same within an element. */
PRINTF_LIKE(3) void page_element(Page *page, const char *tag, const char *format, ...);

/* Three significant digits, and no exponent for everyday sizes. */
const char *figure_text(double value, char text[32]);
#define FIGURE(value) figure_text(value, (char[32]){0})

/* NULL if the experiment is not in the results. */
const json_t *page_rows(const Page *page, const char *experiment);

/* One row's time, in milliseconds. */
typedef struct Reading {
    const json_t *row; /* NULL if it was not measured */
    Estimate ms;
} Reading;

/* `key` is "ms", or "kernels" for the kernels alone. */
Reading reading_of(const json_t *row, const char *key);
/* A NULL label or series matches any. */
bool row_matches(const json_t *row, const char *panel, const char *label, const char *series);
Reading find_reading(const json_t *rows, const char *panel, const char *label, const char *series,
                     const char *key);

/* -1 if `a` is faster beyond both intervals, 1 if slower, and 0 for a tie. */
int compare_readings(Reading a, Reading b);
/* "is 2.5 times as fast as", "ties with" or "takes 3 times as long as". */
const char *relation_text(Reading a, Reading b, char text[64]);
#define RELATION(a, b) relation_text(a, b, (char[64]){0})

/* Along a panel's rows: the first of `series` from which it stays faster than `rival` to the end
 * (`sign` -1), or slower (1). NULL if there is none. */
const json_t *find_crossing(const json_t *rows, const char *panel, const char *series,
                            const char *rival, int sign);
