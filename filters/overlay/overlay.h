/* overlay blends a still picture, which its tables hold in the frame's own format. */
#pragma once

#include "filters/pixel.h"

/* The part of one plane that the picture covers, widened with clear samples to multiples of
 * ROW_ALIGN. Each of its rows is `right - left` samples of colour, then as many of alpha. */
typedef struct Patch {
    int left, right, top, bottom;
    size_t offset; /* within the tables */
} Patch;

typedef struct OverlayLaunch {
    Patch patch;
    int plane, width, height;
} OverlayLaunch;

/* Where the colours of the plane's row y start, within the tables. */
FLN_PIXEL size_t patch_row(Patch patch, int y, bool deep)
{
    const size_t row_bytes = (size_t)(patch.right - patch.left) * (deep ? 4 : 2);
    return patch.offset + (size_t)(y - patch.top) * row_bytes;
}

/* Alpha fills its sample: opaque is 255, or 65535 if `deep`. Both ends of its range are exact. The
 * difference wraps as in a 16-bit lane, which matters only to samples far above peak. */
FLN_PIXEL int overlay_pixel(int sample, int colour, int alpha, bool deep)
{
    const int weight = (deep ? alpha : alpha * 257) >> 1;
    return sample + (((int16_t)(colour - sample) * weight + (1 << 14)) >> 15);
}
