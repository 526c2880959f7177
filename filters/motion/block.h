/* Blocks and their vectors, and how a block is fetched from between samples.
 *
 * Block (i, j) is the 16x16 samples centred on (8i, 8j), so every sample lies in four blocks. A
 * vector leads from a block to the same content in a neighbouring picture. */
#pragma once

#include <stdalign.h>

#include "filters/motion/picture.h"

enum {
    BLOCK = 16,
    BLOCK_STEP = BLOCK / 2,
    PHASE_BITS = 4,
    PHASES = 1 << PHASE_BITS, /* vectors count in these parts of a sample */
    CELL = 4,                 /* a square of samples that lies in the same four blocks */
    TAPS = 6,
    TAPS_BEFORE = TAPS / 2 - 1,
};

typedef struct MotionVector {
    alignas(4) int16_t x;
    int16_t y;
} MotionVector;

/* One level's vectors within an array of them: by neighbour, row and column. */
typedef struct VectorGrid {
    int first, across, down;
} VectorGrid;

FLN_PIXEL int vector_index(VectorGrid grid, int neighbour, int i, int j)
{
    return grid.first + (neighbour * grid.down + j) * grid.across + i;
}

FLN_PIXEL int blocks_along(int samples)
{
    return ceil_div(samples, BLOCK_STEP) + 1;
}

FLN_PIXEL int block_origin(int index)
{
    return (index - 1) * BLOCK_STEP;
}

/* A block that is further out than this sees only the repeated edge, just as it does here. */
FLN_PIXEL int64_t block_index(WordPlane plane, int x, int y)
{
    return word_index(plane, fln_clamp(x, -BLOCK - TAPS, plane.width + TAPS),
                      fln_clamp(y, -BLOCK - TAPS, plane.height + TAPS));
}

/* Everything that a stage's search is, apart from the pictures. */
typedef struct MotionPlan {
    PictureLayout picture;
    VectorGrid grids[MAX_LEVELS];
    int neighbours;
    int refined; /* of the nearest, which are searched at full size; half size does for the rest */
    int range;   /* of the smallest level's search, in its samples: an even number */
    int vector_count;
} MotionPlan;

/* The vector of a block of any plane, in that plane's samples: chroma follows luma. Fields of
 * opposite parity lie half a row apart in every plane, which is not motion and is not scaled. */
FLN_PIXEL MotionVector plane_vector(const MotionPlan *plan, const MotionVector *vectors,
                                    int neighbour, int field, int plane, int i, int j)
{
    const VectorGrid grid = plan->grids[0];
    const int sx = plane_shift_x(&plan->picture, plane), sy = plane_shift_y(&plan->picture, plane);
    const MotionVector luma = vectors[vector_index(
        grid, neighbour, fln_min(i << sx, grid.across - 1), fln_min(j << sy, grid.down - 1))];
    const bool is_opposite =
        plan->picture.scanning.fields == 2 && neighbour_distance(neighbour) & 1;
    const int offset = is_opposite ? (2 * field - 1) * (PHASES / 2) : 0;
    const MotionVector scaled = {(int16_t)((luma.x + (1 << sx >> 1)) >> sx),
                                 (int16_t)(((luma.y - offset + (1 << sy >> 1)) >> sy) + offset)};
    return scaled;
}

/* Where block (i, j) begins in a neighbour, to the whole sample before. */
FLN_PIXEL int64_t moved_block_index(WordPlane plane, int i, int j, MotionVector vector)
{
    return block_index(plane, block_origin(i) + (vector.x >> PHASE_BITS),
                       block_origin(j) + (vector.y >> PHASE_BITS));
}

/* A Lanczos filter of 3.3 lobes for each phase from 0 to PHASES. The taps are negated, because a
 * word can hold -32768 and not 32768. Between samples they are odd, so that no word under 16384
 * gives a product that lies halfway between two integers: every way of rounding then agrees. */
FLN_PIXEL const int16_t *negated_taps(int phase)
{
    static const int16_t taps[PHASES + 1][TAPS] = {
        {0, 0, -32768, 0, 0, 0},
        {-463, 1603, -32481, -1889, 547, -85},
        {-833, 2899, -31757, -4039, 1161, -199},
        {-1105, 3889, -30615, -6417, 1823, -343},
        {-1281, 4583, -29089, -8977, 2507, -511},
        {-1369, 4993, -27207, -11675, 3181, -691},
        {-1377, 5145, -25023, -14449, 3813, -877},
        {-1317, 5067, -22591, -17239, 4363, -1051},
        {-1203, 4795, -19975, -19975, 4793, -1203},
        {-1051, 4363, -17239, -22591, 5067, -1317},
        {-877, 3813, -14449, -25023, 5145, -1377},
        {-691, 3181, -11675, -27207, 4993, -1369},
        {-511, 2507, -8977, -29089, 4583, -1281},
        {-343, 1823, -6417, -30615, 3889, -1105},
        {-199, 1161, -4039, -31757, 2899, -833},
        {-85, 547, -1889, -32481, 1603, -463},
        {0, 0, 0, -32768, 0, 0},
    };
    return taps[phase];
}

enum { MIRROR = 1 << (WORD_BITS - 1) };

/* MIRROR less the value at a phase past `at`, along a row (stride 1) or a column. With its
 * overshoot, that lies within 16384 either way. A block is filtered along its rows and then down
 * its columns, which mirrors it back. */
FLN_PIXEL int mirrored_between(const int16_t *at, ptrdiff_t stride, const int16_t *taps)
{
    int sum = MIRROR;
    FLN_UNROLL
    for (int tap = 0; tap < TAPS; tap++)
        sum += scale_word(at[(tap - TAPS_BEFORE) * stride], taps[tap]);
    return sum;
}

/* A block's share of its sample (x, y), as a fraction of 32768. It falls in a straight line from
 * the centre, and the four blocks' shares add up to one. */
FLN_PIXEL int block_share(int x, int y)
{
    const int across = 2 * fln_min(x, BLOCK - 1 - x) + 1, down = 2 * fln_min(y, BLOCK - 1 - y) + 1;
    return across * down * (32768 / (BLOCK * BLOCK));
}
