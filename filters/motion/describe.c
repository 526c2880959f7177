#include "filters/motion/motion.h"

Launch stack_launch(const char *kernel, int across, int down, int times, PlaneStack *stack)
{
    enum { BLOCK_WIDTH = 32, BLOCK_HEIGHT = 4 };
    stack->blocks_down = ceil_div(down, BLOCK_HEIGHT);
    return (Launch){
        kernel, ALL_PLANES,
        .grid = {ceil_div(across, BLOCK_WIDTH), stack->blocks_down * stack->count * times},
        .block = {BLOCK_WIDTH, BLOCK_HEIGHT}};
}

static Launch side_launch(const char *kernel, WordPlane plane, int fields, PlaneStack *stack)
{
    Launch launch = stack_launch(kernel, ceil_div(plane.width + 2 * BORDER, LOAD_RUN),
                                 plane.height + 2 * BORDER, fields, stack);
    launch.is_side_pass = true;
    return launch;
}

static void describe_pictures(const PictureLayout *layout, LaunchList *list)
{
    const int fields = layout->scanning.fields;
    for (PlaneStack stack = {0}; stack.first < layout->plane_count; stack.first += stack.count) {
        stack.count = is_chroma(stack.first) ? 2 : 1;
        const Launch launch = side_launch(layout->depth > 8 ? "motion_load_16" : "motion_load_8",
                                          layout->planes[stack.first], fields, &stack);
        launch_add(list, launch, &stack, sizeof stack);
    }
    for (int level = 0; level < layout->level_count; level++) {
        BlurLaunch args = {{.count = 1},
                           layout->levels[level],
                           level ? layout->levels[level - 1] : layout->planes[0],
                           layout->scanning};
        const Launch launch =
            side_launch(level ? "motion_halve" : "motion_blur", args.to, fields, &args.stack);
        launch_add(list, launch, &args, sizeof args);
    }
}

static void add_search(LaunchList *list, const char *kernel, SearchLaunch args, int lanes,
                       int neighbours)
{
    const int threads = args.grid.across * args.grid.down * lanes;
    launch_add(list,
               (Launch){kernel, ALL_PLANES, .grid = {ceil_div(threads, SEARCH_THREADS), neighbours},
                        .block = {SEARCH_THREADS, 1}},
               &args, sizeof args);
}

void motion_describe_launches(const MotionPlan *plan, LaunchList *list)
{
    const PictureLayout *layout = &plan->picture;
    describe_pictures(layout, list);
    for (int level = layout->level_count - 1; level >= 0; level--) {
        const bool is_top = level + 1 == layout->level_count;
        const int searched = level ? plan->neighbours : plan->refined;
        const SearchLaunch args = {layout->levels[level],
                                   plan->grids[level],
                                   plan->grids[level + !is_top],
                                   layout->scanning,
                                   is_top,
                                   searched,
                                   plan->range};
        add_search(list, "motion_search_level", args, SEARCH_LANES, searched);
        if (searched < plan->neighbours)
            add_search(list, "motion_predict", args, 1, plan->neighbours - searched);
    }
}
