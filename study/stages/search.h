/* What C and the GPU share of the study's `search`. */
#pragma once

#include "filters/motion/block.h"

typedef struct SearchSum {
    int count; /* of one neighbour's vectors at full size */
} SearchSum;

/* A vector's part of a checksum that any order of adding gives. */
FLN_PIXEL uint32_t vector_mark(MotionVector vector, int index)
{
    return (uint32_t)(vector.x * 257 + vector.y) * (uint32_t)(2 * index + 1);
}
