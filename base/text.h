/* Parsing the values of options, and suggesting corrections. */
#pragma once

#include "base/error.h"

/* Finds the candidate that a mistyped word most likely meant. Start from {.word = ...}. */
typedef struct Nearest {
    const char *word;
    const char *best; /* NULL while no candidate is close */
    int distance;
} Nearest;

void nearest_offer(Nearest *nearest, const char *candidate);
/* Adds ` Did you mean "best"?` to the message, if a candidate was close. */
void nearest_suggest(const Nearest *nearest, FlnError *error);

/* A whole number within min..max. `name` is what the message calls it. */
int parse_int(const char *name, const char *text, int min, int max, int *value, FlnError *error);
/* The same, which may be written as 48k or 1.5M. */
int parse_amount(const char *name, const char *text, int64_t min, int64_t max, int64_t *value,
                 FlnError *error);
/* Seconds, or [HH:]MM:SS[.m], as microseconds. */
int parse_time(const char *name, const char *text, int64_t *value, FlnError *error);
/* The same, which may be negative. */
int parse_offset(const char *name, const char *text, int64_t *value, FlnError *error);
/* A ratio above zero. A decimal becomes the nearest with terms up to `max`. */
int parse_ratio(const char *name, const char *text, const char *example, int max, AVRational *ratio,
                FlnError *error);
/* Frames a second, for -r. */
int parse_rate(const char *text, AVRational *rate, FlnError *error);
/* WxH, or one of FFmpeg's names for a size. */
int parse_dimensions(const char *name, const char *text, int *width, int *height, FlnError *error);
/* The index of `text` in a NULL-terminated list. */
int parse_choice(const char *name, const char *text, const char *const *choices, FlnError *error);

/* Text that lasts until its owner's end. All zeros is empty. */
typedef struct Texts {
    char **items;
    int count;
} Texts;

/* Owns `text`, which is from av_malloc(), and returns it. NULL if that is, or if out of memory. */
const char *texts_keep(Texts *texts, char *text);
void texts_free(Texts *texts);

/* av_strtod() and av_expr_parse() follow the thread's locale; this pins it to "C" for a while. */
typedef struct NumericLocale {
    void *ours, *theirs;
} NumericLocale;

NumericLocale numeric_locale_enter(void);
void numeric_locale_leave(NumericLocale locale);
