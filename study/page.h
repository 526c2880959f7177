/* Writing the report. Results may come from anywhere, so whatever is read from them is escaped. */
#pragma once

#include <libavutil/bprint.h>

#include "study/reading.h"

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

/* "is 2.5 times as fast as", "ties with" or "takes 3 times as long as". */
const char *relation_text(Reading a, Reading b, char text[64]);
#define RELATION(a, b) relation_text(a, b, (char[64]){0})

/* NULL if the experiment is not in the results. */
const json_t *page_rows(const Page *page, const char *experiment);

/* Starts a table with these headings, which end with NULL. */
void table_begin(Page *page, const char *const *headings);
void table_end(Page *page);
/* A cell with how many times as fast `a` is as `b`. */
void table_ratio(Page *page, Reading a, Reading b);
void table_time(Page *page, Reading reading);
