#include "filters/stats/stats.h"

#include <limits.h>

#include "filters/stats/stats_stage.h"

static const Option options[] = {{0}};

void stats_strip(const Stage *stage, const Strip *strip, StatsRows rows)
{
    const int plane = strip->plane, peak = format_peak(&stage->in);
    const int width = plane_width(&stage->in, plane), height = plane_height(&stage->in, plane);
    const bool deep = stage->in.depth > 8;
    const Rows in = strip->in[plane], previous = strip_input(strip, -1)->planes[plane];
    StatsResult *result = strip->result;
    PlaneTotals *totals = &result->planes[plane];

    for (int y = strip->first; y < strip->end; y++) {
        const RowLevels levels = rows.levels(row_at(in, y), width, deep);
        totals->sum += levels.sum;
        totals->highest = fln_max(totals->highest, levels.highest);
        totals->lowest_below_peak = fln_max(totals->lowest_below_peak, peak - levels.lowest);
        if (plane != 0 || !is_combed_row(y, height))
            continue;
        result->comb[order_of_current_row(y)] +=
            rows.comb(row_at(previous, y - 1), row_at(in, y), row_at(previous, y + 1), width, deep);
        result->comb[order_of_previous_row(y)] +=
            rows.comb(row_at(in, y - 1), row_at(previous, y), row_at(in, y + 1), width, deep);
    }
}

static RowLevels levels_c(const uint8_t *row, int width, bool deep)
{
    RowLevels levels = {.lowest = INT_MAX};
    for (int x = 0; x < width; x++) {
        const int sample = sample_at(row, x, deep);
        levels.sum += (unsigned)sample;
        levels.lowest = fln_min(levels.lowest, sample);
        levels.highest = fln_max(levels.highest, sample);
    }
    return levels;
}

static unsigned comb_c(const uint8_t *above, const uint8_t *row, const uint8_t *below, int width,
                       bool deep)
{
    unsigned sum = 0;
    for (int x = 0; x < width; x++)
        sum += (unsigned)comb_pixel(sample_at(above, x, deep), sample_at(row, x, deep),
                                    sample_at(below, x, deep));
    return sum;
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    stats_strip(stage, strip, (StatsRows){levels_c, comb_c});
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    stage->reach = (Reach){.before = 1};
    stage->only_looks = true;
    stage->result_size = sizeof(StatsResult);
    stage->radius[0] = 1;
    for (int plane = 0; plane < stage->in.planes; plane++)
        stage->rows[plane] = rows_c;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const VideoFormat *in = &stage->in;
    const StatsLaunch args = {piece_grid(in, STATS_PIECE_ROWS, STATS_BLOCK_THREADS),
                              format_peak(in)};
    launch_add(list,
               (Launch){in->depth > 8 ? "stats_reduce_16" : "stats_reduce_8", ALL_PLANES,
                        .grid = {args.grid.blocks, 1}, .block = {STATS_BLOCK_THREADS, 1}},
               &args, sizeof args);
}

static int read_result(const Stage *stage, const void *data, Metric metrics[MAX_METRICS])
{
    static const struct {
        const char *min, *max, *mean;
    } names[MAX_PLANES] = {{"y_min", "y_max", "y_mean"},
                           {"cb_min", "cb_max", "cb_mean"},
                           {"cr_min", "cr_max", "cr_mean"},
                           {"alpha_min", "alpha_max", "alpha_mean"}};
    static const char *const comb_names[FIELD_ORDERS] = {"comb_top_first", "comb_bottom_first"};
    const StatsResult *result = data;
    const VideoFormat *in = &stage->in;
    int count = 0;
    for (int plane = 0; plane < in->planes; plane++) {
        const PlaneTotals *totals = &result->planes[plane];
        const double samples = (double)plane_width(in, plane) * plane_height(in, plane);
        metrics[count++] = (Metric){names[plane].min, format_peak(in) - totals->lowest_below_peak};
        metrics[count++] = (Metric){names[plane].max, totals->highest};
        metrics[count++] = (Metric){names[plane].mean, (double)totals->sum / samples};
    }
    for (int order = 0; order < FIELD_ORDERS; order++)
        metrics[count++] = (Metric){
            comb_names[order], comb_figure(result->comb[order], in->width, in->height, in->depth)};
    return count;
}

/* A sum and two extremes, and for luma a comb_pixel() added up under each order. */
static double operations(const Stage *stage, int plane)
{
    (void)stage;
    return plane == 0 ? 3 + FIELD_ORDERS * 6 : 3;
}

const StageClass stats_stage = {
    .name = "stats",
    .summary = "measures each frame's levels and combing",
    .options = options,
    .configure = configure,
    STAGE_SIMD(stats),
    .describe_launches = describe_launches,
    .read_result = read_result,
    .operations = operations,
};
