/* The definition of the motion search, for one block of one level. Levels go from the smallest up,
 * and a block depends only on the level above, so a level's blocks can be searched in any order.
 * Candidates are tried in the order written here, and a tie keeps the earlier one.
 *
 * Include this after defining:
 *     FLN_SEARCH, the words before each function;
 *     Matcher, which holds one block and a neighbour's level, and has the plan's `range`;
 *     int match_cost(const Matcher *, int x, int y)
 *         the sum of squared differences for a vector of whole samples;
 *     void match_costs_around(const Matcher *, int x, int y, int costs[9])
 *         the same for the 3x3 vectors around it, row by row. */
#pragma once

#include "filters/motion/block.h"

enum {
    MAX_STEPS_DOWNHILL = 2,
    CENTRE = 4, /* of the 3x3 costs */
    MARGIN_SIXTEENTHS = 3,
};

/* Noise makes every cost uncertain by a share of itself, so another vector must win by a share
 * too. That needs no knowledge of the noise. */
FLN_SEARCH bool clearly_wins(int cost, int best)
{
    return (int64_t)cost * (16 + MARGIN_SIXTEENTHS) < (int64_t)best * 16;
}

FLN_SEARCH int whole_samples(int phases)
{
    return (phases + PHASES / 2) >> PHASE_BITS;
}

typedef struct Candidate {
    int x, y; /* in phases */
    int cost;
} Candidate;

FLN_SEARCH Candidate candidate_at(const Matcher *matcher, int x, int y)
{
    const Candidate candidate = {x, y, match_cost(matcher, whole_samples(x), whole_samples(y))};
    return candidate;
}

FLN_SEARCH Candidate search_everywhere(const Matcher *matcher)
{
    Candidate best = candidate_at(matcher, 0, 0);
    int best_distance = 0;
    for (int y = -matcher->range; y <= matcher->range; y += 2) {
        for (int x = -matcher->range; x <= matcher->range; x += 2) {
            const Candidate other = candidate_at(matcher, x * PHASES, y * PHASES);
            const int distance = fln_abs(x) + fln_abs(y);
            if ((int64_t)other.cost * (16 + distance) < (int64_t)best.cost * (16 + best_distance)) {
                best = other;
                best_distance = distance;
            }
        }
    }
    return best;
}

FLN_SEARCH bool is_beside(Candidate candidate, int x, int y)
{
    return fln_abs(whole_samples(candidate.x) - whole_samples(x)) <= 1 &&
           fln_abs(whole_samples(candidate.y) - whole_samples(y)) <= 1;
}

FLN_SEARCH MotionVector parent_at(const MotionVector *parents, VectorGrid grid, int i, int j)
{
    return parents[fln_clamp(j, 0, grid.down - 1) * grid.across + fln_clamp(i, 0, grid.across - 1)];
}

/* The mean of the nearest vectors in the level above, at twice the length. */
FLN_SEARCH MotionVector predicted_vector(const MotionVector *parents, VectorGrid grid, int i, int j)
{
    int x = 1, y = 1;
    FLN_UNROLL
    for (int k = 0; k < 4; k++) {
        const MotionVector parent = parent_at(parents, grid, (i + k % 2) >> 1, (j + k / 2) >> 1);
        x += parent.x;
        y += parent.y;
    }
    const MotionVector vector = {(int16_t)(x >> 1), (int16_t)(y >> 1)};
    return vector;
}

/* No motion, and the parents on four sides, may do better than the prediction at the edge of
 * something that moves; those that the steps downhill would reach are left out. */
FLN_SEARCH Candidate search_near_parents(const Matcher *matcher, const MotionVector *parents,
                                         VectorGrid grid, int i, int j)
{
    const int left = i >> 1, right = (i + 1) >> 1, top = j >> 1, bottom = (j + 1) >> 1;
    const MotionVector prediction = predicted_vector(parents, grid, i, j);
    const Candidate predicted = {prediction.x, prediction.y, -1};
    Candidate best = predicted;
    for (int side = -1; side < 4; side++) {
        MotionVector from = {0, 0};
        if (side >= 0)
            from = parent_at(parents, grid, side & 1 ? left + 1 : right - 1,
                             side & 2 ? top + 1 : bottom - 1);
        if (is_beside(predicted, 2 * from.x, 2 * from.y) || is_beside(best, 2 * from.x, 2 * from.y))
            continue;
        if (best.cost < 0)
            best = candidate_at(matcher, predicted.x, predicted.y);
        const Candidate other = candidate_at(matcher, 2 * from.x, 2 * from.y);
        if (clearly_wins(other.cost, best.cost))
            best = other;
    }
    return best;
}

FLN_SEARCH int rounded_quotient(int64_t dividend, int64_t divisor)
{
    const int64_t limit = divisor * PHASES;
    const int64_t bounded = dividend < -limit ? -limit : dividend > limit ? limit : dividend;
    return (int)((bounded + limit + divisor / 2) / divisor) - PHASES;
}

/* The lowest point of a quadratic through the nine costs, in phases from the centre. A spring
 * pulls it towards the prediction, as strongly as the match is noisy: so a flat block follows the
 * level above, and so does an edge along its own length. */
FLN_SEARCH MotionVector lowest_point(const int *costs, int predicted_x, int predicted_y)
{
    const int64_t centre = costs[CENTRE];
    const int64_t slope_x = (int64_t)costs[5] - costs[3], slope_y = (int64_t)costs[7] - costs[1];
    int64_t xx = costs[3] - 2 * centre + costs[5], yy = costs[1] - 2 * centre + costs[7];
    xx = xx < 0 ? 0 : xx;
    yy = yy < 0 ? 0 : yy;
    const int64_t spring = (6 * centre + (xx + yy) / 4) / 16 + 1;
    /* Large costs are scaled down, so that the products fit. */
    const int shift = (xx | yy | spring) >> 20 ? 10 : 0;
    const int64_t a = (xx + spring) >> shift, b = (yy + spring) >> shift;
    const int64_t xy = ((int64_t)costs[0] + costs[8] - costs[2] - costs[6]) >> (2 + shift);
    const int64_t pull_x = (spring * predicted_x - slope_x * (PHASES / 2)) >> shift,
                  pull_y = (spring * predicted_y - slope_y * (PHASES / 2)) >> shift;
    const int64_t least = a * b / 16 + 1, determinant = a * b - xy * xy;
    const int64_t divisor = determinant < least ? least : determinant;
    const MotionVector point = {(int16_t)rounded_quotient(b * pull_x - xy * pull_y, divisor),
                                (int16_t)rounded_quotient(a * pull_y - xy * pull_x, divisor)};
    return point;
}

/* `parents` are this neighbour's vectors in the level above, or NULL at the smallest. */
FLN_SEARCH MotionVector search_block(const Matcher *matcher, const MotionVector *parents,
                                     VectorGrid grid, int i, int j)
{
    const Candidate start =
        parents ? search_near_parents(matcher, parents, grid, i, j) : search_everywhere(matcher);
    int x = whole_samples(start.x), y = whole_samples(start.y), costs[9];
    for (int step = 0;; step++) {
        match_costs_around(matcher, x, y, costs);
        int lowest = 0, lowest_cost = costs[0];
        for (int k = 1; k < 9; k++) {
            lowest = costs[k] < lowest_cost ? k : lowest;
            lowest_cost = fln_min(costs[k], lowest_cost);
        }
        if (step == MAX_STEPS_DOWNHILL || !clearly_wins(lowest_cost, costs[CENTRE]))
            break;
        x += lowest % 3 - 1;
        y += lowest / 3 - 1;
    }
    MotionVector fraction = {0, 0};
    if (costs[CENTRE])
        fraction = lowest_point(costs, fln_clamp(start.x - x * PHASES, -PHASES, PHASES),
                                fln_clamp(start.y - y * PHASES, -PHASES, PHASES));
    const MotionVector vector = {(int16_t)(x * PHASES + fraction.x),
                                 (int16_t)(y * PHASES + fraction.y)};
    return vector;
}
