/* Writing the report. Results may come from anywhere, so whatever is read from them is escaped. */
#pragma once

#include <libavutil/bprint.h>

#include "study/reading.h"

typedef struct Page {
    AVBPrint text;
    const json_t *results;
    const json_t *others; /* an array of other machines' results, or NULL */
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

const char *percent_text(double share, char text[32]);
#define PERCENT(share) percent_text(share, (char[32]){0})
/* "1.2 (1.1 to 1.4)", and "12% (11 to 14)". */
const char *interval_text(Estimate estimate, bool is_share, char text[128]);
#define INTERVAL(estimate) interval_text(estimate, false, (char[128]){0})
#define SHARE(estimate)    interval_text(estimate, true, (char[128]){0})

/* "is 2.5 times as fast as", "takes 3 times as long as", or that they are equal or undecided. */
const char *relation_text(Reading a, Reading b, char text[64]);
#define RELATION(a, b) relation_text(a, b, (char[64]){0})

/* NULL if the experiment is not in the results. */
const json_t *page_experiment(const Page *page, const char *name);
const json_t *page_rows(const Page *page, const char *experiment);

/* Starts a table with these headings, which end with NULL. */
void table_begin(Page *page, const char *const *headings);
void table_end(Page *page);
/* A cell with how many times as fast `a` is as `b`. */
void table_ratio(Page *page, Reading a, Reading b);
/* The same with its interval and its number of pairs. */
void table_contrast(Page *page, Contrast contrast);
void table_time(Page *page, Reading reading);
/* A cell with a row's positive number, times `factor`. */
void table_number(Page *page, const json_t *row, const char *key, double factor);
