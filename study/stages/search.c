#include "study/stages/search.h"

#include "filters/motion/motion.h"
#include "study/stages/classes.h"

enum { NEIGHBOURS = 2, SUM_THREADS = 128 };

typedef struct Search {
    int range;
    MotionFunctions functions;
} Search;

static const Option options[] = {
    {"range", NULL, OPTION_INT, offsetof(Search, range), "0", 0, 128,
     "tries every fourth vector this far, at half size; 0 for the product's pyramid"},
    {0},
};

static int vectors_of(const MotionPlan *plan)
{
    return plan->grids[0].across * plan->grids[0].down;
}

static void make_side(const Stage *stage, const Rows in[MAX_PLANES], void *side)
{
    motion_make_pictures(stage->tables, &((const Search *)stage->self)->functions, in, side);
}

static void analyse(const Stage *stage, const Strip *strip)
{
    const MotionPlan *plan = stage->tables;
    const Pictures pictures = motion_pictures(plan, strip);
    MotionVector *vectors = strip->analysis;
    motion_search(plan, &((const Search *)stage->self)->functions, &pictures, vectors);
    for (int i = 0; i < NEIGHBOURS * vectors_of(plan); i++)
        if (pictures.neighbours[i / vectors_of(plan)])
            *(uint32_t *)strip->result += vector_mark(vectors[i], i);
}

static void leave_rows(const Stage *stage, const Strip *strip)
{
    (void)stage, (void)strip;
}

static int configure(Stage *stage, FlnError *error)
{
    Search *search = stage->self;
    if (search->range % 4)
        return fail_usage(error, "range=%d is not a multiple of 4.", search->range);
    MotionPlan *plan = stage_allocate_tables(stage, sizeof *plan);
    if (!plan)
        return fail_memory(error);
    *plan = motion_plan(&stage->in, 1, 1, (Neighbours){NEIGHBOURS, NEIGHBOURS},
                        search->range ? (SearchWidth){2, search->range / 2}
                                      : motion_usual_width(&stage->in));
    search->functions = motion_functions_c;
    stage->rows[0] = leave_rows;
    stage->only_looks = true;
    stage->reach = (Reach){1, 1};
    stage->side_size = motion_side_size(plan);
    stage->analysis_size = stage->gpu_scratch_size =
        (size_t)plan->vector_count * sizeof(MotionVector);
    stage->result_size = sizeof(uint32_t);
    return 0;
}

#if FLN_X86
static void search_use_avx2(Stage *stage)
{
    motion_use_avx2(&((Search *)stage->self)->functions);
}

static void search_use_avx512(Stage *stage)
{
    motion_use_avx512(&((Search *)stage->self)->functions);
}
#endif

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const SearchSum args = {vectors_of(stage->tables)};
    motion_describe_launches(stage->tables, list);
    launch_add(list,
               (Launch){"search_sum",
                        ALL_PLANES,
                        {ceil_div(args.count, SUM_THREADS), NEIGHBOURS},
                        {SUM_THREADS, 1}},
               &args, sizeof args);
}

static int read_result(const Stage *stage, const void *result, Metric metrics[MAX_METRICS])
{
    (void)stage;
    metrics[0] = (Metric){"vectors", *(const uint32_t *)result % 1000003};
    return 1;
}

const StageClass search_stage = {
    .name = "search",
    .summary = "the motion search alone, to the frames before and after",
    .options = options,
    .size = sizeof(Search),
    .configure = configure,
    STAGE_SIMD(search),
    .make_side = make_side,
    .analyse = analyse,
    .describe_launches = describe_launches,
    .read_result = read_result,
};
