#include <math.h>

#include "filters/exact.h"
#include "filters/nlmeans/nlmeans_stage.h"

enum { MAX_SIZE = 99, LEAST_BAND_ROWS = 16, OPERATIONS_A_CANDIDATE = 12 };

#define AT(field) offsetof(Nlmeans, field)
static const Option options[] = {
    {"s", NULL, OPTION_REAL, AT(strength), "1", 1, 30, "strength"},
    {"p", NULL, OPTION_INT, AT(patch), "7", 0, MAX_SIZE, "side of the patches that are compared"},
    {"pc", NULL, OPTION_INT, AT(chroma_patch), "0", 0, MAX_SIZE, "p for chroma; 0 means the same"},
    {"r", NULL, OPTION_INT, AT(search), "15", 0, MAX_SIZE, "side of the square of candidates"},
    {"rc", NULL, OPTION_INT, AT(chroma_search), "0", 0, MAX_SIZE, "r for chroma; 0 means the same"},
    {0},
};

/* Chooses the fixed-point scales. */
static void set_precision(NlmeansPlane *filter, double strength, int depth)
{
    /* A weight is exp(-distance / spread), until that is under 1/255. */
    double spread = 100 * strength * strength * (1 << 2 * (depth - 8));
    const double last_exponent = exact_log(255), rounding_room = 1.01;
    const int patch = 2 * filter->patch_radius + 1;
    while (patch * spread * last_exponent * rounding_room > INT32_MAX) {
        filter->sample_shift++;
        spread /= 4;
    }
    while (spread * last_exponent > NLMEANS_LEVELS - 1) {
        filter->distance_shift++;
        spread /= 2;
    }
    filter->cutoff = (int)(spread * last_exponent);
    filter->decay =
        (int)rint(ldexp(NLMEANS_SLOPE / spread, 16 - NLMEANS_SQUARINGS - NLMEANS_LEVEL_SHIFT));
}

static int configure(Stage *stage, FlnError *error)
{
    Nlmeans *nlmeans = stage->self;
    uint16_t *weights =
        stage_allocate_tables(stage, sizeof *weights * COUNT_OF(nlmeans->planes) * NLMEANS_LEVELS);
    if (!weights)
        return fail_memory(error);
    /* Each band fills its column sums anew, so a larger patch gets a taller one. */
    stage->row_step = FFALIGN(FFMAX3(1, nlmeans->patch, nlmeans->chroma_patch), LEAST_BAND_ROWS);
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        const int patch = plane && nlmeans->chroma_patch ? nlmeans->chroma_patch : nlmeans->patch;
        const int search =
            plane && nlmeans->chroma_search ? nlmeans->chroma_search : nlmeans->search;
        if (search < 2)
            continue;
        NlmeansPlane *filter = &nlmeans->planes[plane];
        *filter = (NlmeansPlane){.plane = plane,
                                 .width = plane_width(&stage->in, plane),
                                 .height = plane_height(&stage->in, plane),
                                 .peak = format_peak(&stage->in),
                                 .patch_radius = patch / 2,
                                 .search_radius = search / 2};
        set_precision(filter, nlmeans->strength, stage->in.depth);
        for (int level = 0; level < NLMEANS_LEVELS; level++)
            weights[plane * NLMEANS_LEVELS + level] = (uint16_t)nlmeans_weight(filter, level);

        stage->rows[plane] = nlmeans_rows_c;
        stage->radius[plane] = filter->patch_radius + filter->search_radius;
        stage->scratch_size =
            FFMAX(stage->scratch_size, nlmeans_scratch_size_c(filter, stage->row_step));
        stage->gpu_scratch_size =
            FFMAX(stage->gpu_scratch_size,
                  sizeof(uint64_t) * (size_t)FFALIGN(filter->width, NLMEANS_THREAD_COLUMNS) *
                      (size_t)filter->height);
    }
    stage->applies_curves = true;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const bool deep = stage->in.depth > 8;
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        if (!stage->rows[plane])
            continue;
        const NlmeansPlane *filter = nlmeans_plane(stage, plane);
        Launch each_sample = {deep ? "nlmeans_begin_16" : "nlmeans_begin_8", plane,
                              .grid = {ceil_div(filter->width, 32 * NLMEANS_THREAD_COLUMNS),
                                       ceil_div(filter->height, 8)},
                              .block = {32, 8}};
        launch_add(list, each_sample, filter, sizeof *filter);
        const int tiles_across = ceil_div(filter->width, nlmeans_tile_width(filter));
        launch_add(list,
                   (Launch){deep ? "nlmeans_weigh_16" : "nlmeans_weigh_8", plane,
                            .grid = {tiles_across * nlmeans_run_count(filter->search_radius),
                                     ceil_div(filter->height, nlmeans_tile_height(filter))},
                            .block = {NLMEANS_BLOCK, 1}},
                   filter, sizeof *filter);
        each_sample.kernel = deep ? "nlmeans_finish_16" : "nlmeans_finish_8";
        launch_add(list, each_sample, filter, sizeof *filter);
    }
}

static double operations(const Stage *stage, int plane)
{
    const int side = 2 * nlmeans_plane(stage, plane)->search_radius + 1;
    return OPERATIONS_A_CANDIDATE * side * side;
}

static const char *const typical[] = {"r=3", "r=7", "r=13", NULL};

const StageClass nlmeans_stage = {
    .name = "nlmeans",
    .summary = "denoises slowly by non-local means, keeping detail",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Nlmeans),
    .configure = configure,
    STAGE_SIMD(nlmeans),
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
