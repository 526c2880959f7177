/* Contrast adaptive sharpening: strong where a sample's surroundings leave room, weak at edges. */
#pragma once

#include <math.h>

#include "filters/pixel.h"

/* One plane's filter, which is also its launch's arguments. */
typedef struct CasPlane {
    int plane, width, height, peak;
    float softness; /* 16 at strength 0, 4.01 at strength 1 */
} CasPlane;

enum { CAS_THREAD_COLUMNS = 8, CAS_THREAD_ROWS = 2 };

/* Keeps 0 / 0 away. Any other divisor is at least 0.01. */
#define CAS_LEAST_DIVISOR 0.001F

/* With w = -sqrt(room / high) / softness, this is (x + w * neighbours) / (1 + 4w), rearranged to
 * take one division and to leave a flat area exactly as it is. */
FLN_PIXEL int cas_pixel(const int *above, const int *row, const int *below, float softness,
                        int peak)
{
    const int x = row[0];
    const int cross_low =
        fln_min(fln_min(fln_min(above[0], below[0]), x), fln_min(row[-1], row[1]));
    const int cross_high =
        fln_max(fln_max(fln_max(above[0], below[0]), x), fln_max(row[-1], row[1]));
    const int corner_low = fln_min(fln_min(above[-1], below[-1]), fln_min(above[1], below[1]));
    const int corner_high = fln_max(fln_max(above[-1], below[-1]), fln_max(above[1], below[1]));
    const int low = cross_low + fln_min(cross_low, corner_low);
    const int high = cross_high + fln_max(cross_high, corner_high);

    const float room = (float)fln_clamp(2 * peak + 1 - high, 0, low);
    const float divisor = softness * sqrtf(room * (float)high) - 4 * room;
    const float gain = room / (divisor > CAS_LEAST_DIVISOR ? divisor : CAS_LEAST_DIVISOR);
    const int detail = 4 * x - (above[0] + below[0] + row[-1] + row[1]);
    return fln_clamp((int)((float)x + gain * (float)detail), 0, peak);
}
