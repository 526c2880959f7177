/* The grid of emulated machines in `when`, and the real ones that are marked on it. */
#pragma once

#include "study/reading.h"
#include "study/variants.h"

enum { DELAY_COUNT = 5, RATE_COUNT = 6, LANDMARK_COUNT = 3 };

/* Columns go from no delay upwards, and rows from the slowest link to one with no limit. */
Emulation when_emulation(int row, int column);
double column_of_delay(double microseconds);
double row_of_rate(double gigabytes);

const char *delay_text(int column, char text[16]);
const char *rate_text(int row, char text[16]);
#define DELAY_TEXT(column) delay_text(column, (char[16]){0})
#define RATE_TEXT(row)     rate_text(row, (char[16]){0})

/* A cell's label among the rows. */
void when_label(int row, int column, char label[48]);
Reading when_cell(const json_t *rows, const char *series, int row, int column);
Reading when_rival(const json_t *rows);
/* The logarithm of how many times as fast the model makes the GPU, or NAN. */
double when_modelled_lead(Reading gpu, Reading cpu);

typedef struct Landmark {
    const char *letter, *name;
    double delay_us;
    double gigabytes[2]; /* a second: pageable, pinned */
} Landmark;

extern const Landmark landmarks[LANDMARK_COUNT];
