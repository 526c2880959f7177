/* One launch for all of a frame's planes. Each is cut into pieces, PIECE_BYTES wide and a few rows
 * high, and a thread takes one. Pieces are numbered row by row, so no width leaves threads idle,
 * and a block stays within one plane. */
#pragma once

#include "filters/pixel.h"

typedef struct PieceGrid {
    struct {
        int width, height;
        int first_block;
    } planes[4];
    int blocks;
} PieceGrid;

struct VideoFormat;

/* For a launch of {grid.blocks, 1} blocks of {block_threads, 1} threads. */
PieceGrid piece_grid(const struct VideoFormat *format, int piece_rows, int block_threads);
