/* stats reduces a frame to integer sums and extremes, which are the same in any order. */
#pragma once

#include "filters/pieces/pieces.h"

enum { ORDER_TOP_FIRST, ORDER_BOTTOM_FIRST, FIELD_ORDERS };

typedef struct PlaneTotals {
    unsigned long long sum;
    int highest;
    int lowest_below_peak; /* a maximum too, since a result starts as zeros */
} PlaneTotals;

typedef struct StatsResult {
    PlaneTotals planes[4];
    unsigned long long comb[FIELD_ORDERS];
} StatsResult;

/* How far a sample of one field lies from the two around it in another. */
FLN_PIXEL int comb_pixel(int above, int sample, int below)
{
    return fln_abs(((above + below + 1) >> 1) - sample);
}

/* Each luma row but the first and the last is combed twice: the current frame's between the
 * previous frame's rows, and the reverse. This is the order under which the first of those pairs
 * two fields that are neighbours in time; the second counts for the other order. A still picture
 * thus has equal sums, however striped it is. */
FLN_PIXEL int order_of_current_row(int y)
{
    return y & 1 ? ORDER_BOTTOM_FIRST : ORDER_TOP_FIRST;
}

FLN_PIXEL int order_of_previous_row(int y)
{
    return order_of_current_row(y + 1);
}

FLN_PIXEL bool is_combed_row(int y, int height)
{
    return y > 0 && y < height - 1;
}

/* The mean over the rows that were combed, on the 8-bit scale. */
FLN_PIXEL double comb_figure(unsigned long long sum, int width, int height, int depth)
{
    return height > 2 ? (double)sum / ((double)width * (height - 2) * (1 << (depth - 8))) : 0;
}

enum { STATS_PIECE_ROWS = 4, STATS_BLOCK_THREADS = 256 };

typedef struct StatsLaunch {
    PieceGrid grid;
    int peak;
} StatsLaunch;
