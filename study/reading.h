/* Times read from the results' rows, and compared. Results may come from anywhere, so whatever is
 * missing or absurd counts as not measured. */
#pragma once

#include "base/json.h"
#include "pipeline/bench/statistics.h"

/* One of a row's figures, which is mostly a time in milliseconds. */
typedef struct Reading {
    const json_t *row; /* NULL if it was not measured */
    Estimate ms;
    Samples rounds; /* none, if they were not kept or do not give that median */
} Reading;

/* `key` is "ms", "kernels" for the kernels alone, or another that has _low and _high. */
Reading reading_of(const json_t *row, const char *key);
/* A NULL label or series matches any. */
bool row_matches(const json_t *row, const char *panel, const char *label, const char *series);
Reading find_reading(const json_t *rows, const char *panel, const char *label, const char *series,
                     const char *key);
/* How many rounds the two ran side by side; 0 if they did not. */
int common_rounds(const Reading *a, const Reading *b);

/* Within this share of each other, two speeds are equal. */
#define EQUAL_MARGIN 0.05

typedef enum Standing {
    STANDING_UNMEASURED,
    STANDING_FASTER,
    STANDING_SLOWER,
    STANDING_EQUAL,     /* the whole interval lies within the margin */
    STANDING_UNDECIDED, /* it holds 1, and reaches beyond the margin */
} Standing;

typedef struct Contrast {
    Standing standing;
    Estimate speed; /* how many times as fast the first is as the second */
    int pairs;      /* 0 if the interval had to come from the two readings' own */
} Contrast;

Contrast contrast_of(Reading a, Reading b);

static inline Standing standing_of(Reading a, Reading b)
{
    return contrast_of(a, b).standing;
}

/* Whether the last row of `series` in a panel can be compared with its rival's. */
bool is_measured_to_the_end(const json_t *rows, const char *panel, const char *series,
                            const char *rival);
/* Along a panel's rows: the first of `series` from which it stands so against `rival` to the end.
 * NULL if there is none. */
const json_t *find_crossing(const json_t *rows, const char *panel, const char *series,
                            const char *rival, Standing standing);
