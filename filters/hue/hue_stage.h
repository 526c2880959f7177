/* What hue's C and SIMD versions share. */
#pragma once

#include "filters/curve/curve_stage.h"
#include "filters/hue/hue.h"

typedef struct Hue {
    double degrees, saturation, radians, brightness;
    HueMix mix[3]; /* by plane */
} Hue;

void hue_use_avx2(Stage *stage);
void hue_use_avx512(Stage *stage);
