/* stencil is unsharp=3:3:1, written the plain way: one thread a pixel. */
#pragma once

#include "filters/unsharp/unsharp.h"

/* A block is one warp wide, and as high as its threads make it. Its tile has a halo all round. */
enum {
    STENCIL_COLUMNS = 32,
    STENCIL_MAX_BLOCK = 512,
    STENCIL_TILE_COLUMNS = STENCIL_COLUMNS + 2,
    STENCIL_BANKS = 32,
};

typedef struct StencilLaunch {
    int width, height;
    /* Blocks are numbered in reading order, and a launch takes any run of them. */
    unsigned blocks_across, first_block;
    /* Words from a sample in the tile to its neighbours. These are arguments so that the layouts
     * with and without bank conflicts run the very same instructions. */
    int right, down;
} StencilLaunch;

FLN_PIXEL int stencil_taps(int before, int middle, int after)
{
    return before + 2 * middle + after;
}

/* From the stencil_taps() of three rows. */
FLN_PIXEL uint8_t stencil_pixel(int sample, int above, int level, int below)
{
    const int blurred = unsharp_blurred((unsigned)stencil_taps(above, level, below), 4);
    return (uint8_t)unsharp_pixel(sample, blurred, UNSHARP_UNIT, UINT8_MAX);
}

/* Column x of the middle one of three rows, with the picture's sides repeated. */
FLN_PIXEL uint8_t stencil_from_rows(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                                    int x, int width)
{
    const int left = fln_max(x - 1, 0), right = fln_min(x + 1, width - 1);
    return stencil_pixel(row[x], stencil_taps(above[left], above[x], above[right]),
                         stencil_taps(row[left], row[x], row[right]),
                         stencil_taps(below[left], below[x], below[right]));
}
