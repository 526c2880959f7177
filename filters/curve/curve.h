/* A plane whose output is a function of one input sample: all of eq, and hue's luma. */
#pragma once

#include "filters/pixel.h"

enum {
    LINE_GAIN_BITS = 13, /* so gains under 4 fit a word */
    LINE_LEVEL_BITS = 14,
};

/* A straight curve, in a form that 16-bit lanes can compute. */
typedef struct Line {
    int gain;   /* with LINE_GAIN_BITS of fraction */
    int offset; /* the output at mid-grey plus half a step, with 2^LINE_LEVEL_BITS as full scale */
} Line;

/* A stage's tables start with one of these for each plane, up to the last that has a curve. */
typedef struct Curve {
    uint16_t entries[CURVE_SIZE]; /* repeating after peak */
    uint8_t bytes[256];           /* the first entries again, for byte shuffles */
    Line line;                    /* gives the same entries, if is_line */
    bool is_line;
} Curve;

typedef struct CurveLaunch {
    int plane, width, height;
} CurveLaunch;

FLN_PIXEL int line_pixel(Line line, int sample, int depth)
{
    const int centred = (sample << (16 - depth)) - 0x8000;
    const int level = ((centred * line.gain + (1 << 14)) >> 15) + line.offset;
    return fln_clamp(level >> (LINE_LEVEL_BITS - depth), 0, (1 << depth) - 1);
}

FLN_PIXEL int curve_pixel(const Curve *curve, int sample)
{
    return curve->entries[sample % CURVE_SIZE];
}

FLN_PIXEL const Curve *curve_of(const void *tables, int plane)
{
    return (const Curve *)tables + plane;
}
