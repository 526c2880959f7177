/* eq is a curve for each plane: tables hold CURVE_SIZE entries a plane. */
#pragma once

#include "filters/pixel.h"

typedef struct EqLaunch {
    int plane, width, height;
} EqLaunch;

enum { EQ_THREAD_BYTES = 16 };

FLN_PIXEL int eq_pixel(const uint16_t *curve, int sample)
{
    return curve[sample % CURVE_SIZE];
}
