/* yadif guesses a missing sample along the best of five directions, and limits that by motion. */
#pragma once

#include "filters/deinterlace/motion.h"

/* The search reads YADIF_MARGIN columns to either side, so that many at each edge do without it. */
enum { YADIF_RADIUS = 2, YADIF_MARGIN = 3, YADIF_WINDOW = 2 * YADIF_MARGIN + 1 };

FLN_PIXEL bool yadif_checks_comb(FieldOptions options, int y, int height)
{
    return !(options.mode & MODE_NO_COMB_CHECK) && y != 1 && y != height - 2;
}

FLN_PIXEL bool yadif_searches(int x, int width)
{
    return x >= YADIF_MARGIN && x < width - YADIF_MARGIN;
}

/* `up` and `down` point at the middle of their windows. */
FLN_PIXEL int yadif_cost(const int *up, const int *down, int slant)
{
    return add_distance(up[slant - 1], down[-slant - 1], 0) +
           add_distance(up[slant], down[-slant], 0) +
           add_distance(up[slant + 1], down[1 - slant], 0);
}

typedef struct Direction {
    int cost;
    int sum; /* of the two samples at its ends */
} Direction;

/* `challenger` if `cost` beats `holder`. Member by member, which vectorises. */
FLN_PIXEL Direction cheaper_by(int cost, Direction holder, Direction challenger)
{
    const bool wins = cost < holder.cost;
    const Direction winner = {wins ? challenger.cost : holder.cost,
                              wins ? challenger.sum : holder.sum};
    return winner;
}

/* `side` is -1 or 1. The steeper slant counts only if the gentler one wins. */
FLN_PIXEL Direction yadif_try_side(Direction best, const int *up, const int *down, int side)
{
    const int steep = 2 * side;
    const Direction first = {yadif_cost(up, down, side), up[side] + down[-side]};
    const Direction second = {yadif_cost(up, down, steep), up[steep] + down[-steep]};
    return cheaper_by(first.cost, best, cheaper_by(second.cost, first, second));
}

FLN_PIXEL int yadif_guess(const int *up, const int *down, bool searches)
{
    const int to_beat = yadif_cost(up, down, 0) - 1;
    const Direction vertical = {searches ? to_beat : 0, up[0] + down[0]};
    return yadif_try_side(yadif_try_side(vertical, up, down, -1), up, down, 1).sum >> 1;
}

FLN_PIXEL int yadif_pixel(const int *column, int guess, bool checks_comb)
{
    const int motion = column_motion(column), comb = column_comb(column);
    return limit_guess(column, guess, checks_comb ? fln_max(motion, comb) : motion);
}
