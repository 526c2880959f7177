#include "filters/motion/motion.h"

typedef struct Matcher {
    const MotionFunctions *functions;
    const int16_t *own, *other; /* the block, and the neighbour's whole picture */
    WordPlane level;
    int x, y, range;
} Matcher;

static inline const int16_t *block_at(const Matcher *matcher, int x, int y)
{
    return matcher->other + block_index(matcher->level, matcher->x + x, matcher->y + y);
}

static inline int match_cost(const Matcher *matcher, int x, int y)
{
    return matcher->functions->cost(matcher->own, block_at(matcher, x, y), matcher->level.pitch);
}

static inline void match_costs_around(const Matcher *matcher, int x, int y, int costs[9])
{
    matcher->functions->costs_around(matcher->own, block_at(matcher, x, y), matcher->level.pitch,
                                     costs);
}

#define FLN_SEARCH FLN_PIXEL
#include "filters/motion/search.h"

static void search_row(const MotionPlan *plan, const MotionFunctions *functions,
                       const Pictures *pictures, MotionVector *vectors, int level, int neighbour,
                       int j)
{
    const bool is_top = level + 1 == plan->picture.level_count;
    const VectorGrid grid = plan->grids[level], above = plan->grids[level + !is_top];
    const MotionVector *parents = is_top ? NULL : vectors + vector_index(above, neighbour, 0, 0);
    MotionVector *row = vectors + vector_index(grid, neighbour, 0, j);
    if (parents && !level && neighbour >= plan->refined) {
        for (int i = 0; i < grid.across; i++)
            row[i] = predicted_vector(parents, above, i, j);
        return;
    }
    Matcher matcher = {functions, .other = pictures->neighbours[neighbour],
                       .level = plan->picture.levels[level], .y = block_origin(j),
                       .range = plan->range};
    for (int i = 0; i < grid.across; i++) {
        matcher.x = block_origin(i);
        matcher.own = pictures->own + word_index(matcher.level, matcher.x, matcher.y);
        row[i] = search_block(&matcher, parents, above, i, j);
    }
}

void motion_search(const MotionPlan *plan, const MotionFunctions *functions,
                   const Pictures *pictures, MotionVector *vectors)
{
    for (int level = plan->picture.level_count - 1; level >= 0; level--)
        for (int j = 0; j < plan->grids[level].down; j++)
            for (int neighbour = 0; neighbour < plan->neighbours; neighbour++)
                if (pictures->neighbours[neighbour])
                    search_row(plan, functions, pictures, vectors, level, neighbour, j);
}
