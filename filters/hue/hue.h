/* hue turns (Cb, Cr) about the neutral point. Its luma is a curve: see filters/curve/. */
#pragma once

#include "filters/pixel.h"

/* One chroma plane's output: (Cb * cb + Cr * cr + bias) >> shift. */
typedef struct HueMix {
    int cb, cr; /* each fits a word */
    int bias, shift;
    int peak;
} HueMix;

typedef struct HueLaunch {
    HueMix to_cb, to_cr;
    int width, height;
} HueLaunch;

/* Bits above the depth are dropped, which keeps the sum within 32 bits. */
FLN_PIXEL int hue_pixel(HueMix mix, int cb, int cr)
{
    const int sum = (cb & mix.peak) * mix.cb + (cr & mix.peak) * mix.cr + mix.bias;
    return fln_clamp(sum >> mix.shift, 0, mix.peak);
}
