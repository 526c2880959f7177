#include <string.h>

#include "filters/combing/combing_stage.h"

static const Option options[] = {{0}};

static void reduce_row_c(int16_t *side, Thumbnails shape, int y,
                         const uint8_t *const rows[THUMB_ROWS], bool deep)
{
    for (int x = 0; x < shape.width; x++) {
        int sums[THUMB_ROWS] = {0};
        for (int row = 0; row < THUMB_ROWS; row++)
            for (int i = 0; i < THUMB_STEP; i++)
                sums[row] += sample_at(rows[row], THUMB_STEP * x + i, deep);
        make_cells(side, shape, x, y, sums);
    }
}

static void judge_row_c(Combing *sums, const int16_t *now, const int16_t *before, Thumbnails shape,
                        int y)
{
    for (int x = 0; x < shape.width; x += TILE_SIDE) {
        int energies[ENERGIES] = {0};
        for (int cell = 0; cell < TILE_SIDE * TILE_SIDE; cell++) {
            const int top = thumbnail_index(shape, THUMB_TOP, x + cell % TILE_SIDE,
                                            y + cell / TILE_SIDE),
                      bottom = top + thumbnail_index(shape, THUMB_BOTTOM, 0, 0),
                      zigzag = top + thumbnail_index(shape, THUMB_ZIGZAG, 0, 0);
            compare_cell(energies, now[top], now[bottom], now[zigzag], before[top], before[bottom]);
        }
        judge_tile(sums, energies);
    }
}

static void make_side(const Stage *stage, const Rows in[MAX_PLANES], void *side)
{
    const CombingStage *self = stage->self;
    const Thumbnails shape = self->shape;
    for (int y = 0; y < shape.rows; y++) {
        const int filled = y < shape.height ? shape.width : 0;
        if (filled) {
            const uint8_t *rows[THUMB_ROWS];
            for (int row = 0; row < THUMB_ROWS; row++)
                rows[row] = row_at(in[0], THUMB_STEP * y + row);
            self->reduce_row(side, shape, y, rows, stage->in.depth > 8);
        }
        for (int which = 0; which < THUMBS; which++)
            memset((int16_t *)side + thumbnail_index(shape, which, filled, y), 0,
                   (size_t)(shape.pitch - filled) * sizeof(int16_t));
    }
}

static void analyse(const Stage *stage, const Strip *strip)
{
    const CombingStage *self = stage->self;
    for (int y = 0; y < self->shape.rows; y += TILE_SIDE)
        self->judge_row(strip->result, strip_input(strip, 0)->side, strip_input(strip, -1)->side,
                        self->shape, y);
}

/* A last tile with few cells would be swayed by noise. */
static int without_sliver(int cells)
{
    return cells > TILE_SIDE && cells % TILE_SIDE < TILE_SIDE / 2 ? cells - cells % TILE_SIDE
                                                                  : cells;
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    CombingStage *self = stage->self;
    const int width = without_sliver(stage->in.width / THUMB_STEP),
              height = without_sliver((stage->in.height - THUMB_ROWS + THUMB_STEP) / THUMB_STEP);
    /* A field's weights add up to 16, on each of THUMB_STEP samples. */
    *self = (CombingStage){{width, height, FFALIGN(FFMAX(width, 1), THUMB_ALIGN),
                            FFALIGN(FFMAX(height, 1), TILE_SIDE), stage->in.depth + 6 - THUMB_BITS},
                           reduce_row_c,
                           judge_row_c};
    stage->reach = (Reach){.before = 1};
    stage->only_looks = true;
    stage->side_size = (size_t)thumbnail_index(self->shape, THUMBS, 0, 0) * sizeof(int16_t);
    stage->result_size = sizeof(Combing);
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const Thumbnails shape = ((const CombingStage *)stage->self)->shape;
    const int tiles = shape.pitch / TILE_SIDE * (shape.rows / TILE_SIDE);
    launch_add(list,
               (Launch){stage->in.depth > 8 ? "combing_reduce_16" : "combing_reduce_8", ALL_PLANES,
                        .grid = {shape.pitch / THUMB_ALIGN, shape.rows / TILE_SIDE},
                        .block = {THUMB_ALIGN, TILE_SIDE}, .is_side_pass = true},
               &shape, sizeof shape);
    enum { THREADS = 64 };
    launch_add(list,
               (Launch){"combing_judge", ALL_PLANES, .grid = {ceil_div(tiles, THREADS), 1},
                        .block = {THREADS, 1}},
               &shape, sizeof shape);
}

static int read_result(const Stage *stage, const void *result, Metric metrics[MAX_METRICS])
{
    (void)stage;
    static const char *const names[PAIRS] = {"own_fields", "top_with_previous",
                                             "bottom_with_previous", "top_change", "bottom_change"};
    const Combing *combing = result;
    for (int pair = 0; pair < PAIRS; pair++)
        metrics[pair] =
            (Metric){names[pair], (double)combing->excess[pair] / FFMAX(combing->contrast, 1)};
    metrics[PAIRS] = (Metric){"contrast", (double)combing->contrast / FFMAX(combing->tiles, 1)};
    return PAIRS + 1;
}

/* For a luma sample: its share of a cell's sums, and of the cell's comparisons. */
static double operations(const Stage *stage, int plane)
{
    (void)stage;
    return plane ? 0 : 4;
}

const StageClass combing_stage = {
    .name = "combing",
    .summary = "measures which fields of a frame, and of the one before, match",
    .options = options,
    .size = sizeof(CombingStage),
    .configure = configure,
    STAGE_SIMD(combing),
    .make_side = make_side,
    .analyse = analyse,
    .describe_launches = describe_launches,
    .read_result = read_result,
    .operations = operations,
};
