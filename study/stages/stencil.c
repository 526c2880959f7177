#include "study/stages/stencil.h"

#include "study/stages/classes.h"

enum { FROM_GLOBAL, FROM_SHARED, FROM_ONE_BANK };

typedef struct Stencil {
    int memory, block, launches;
} Stencil;

static const Choice memories[] = {
    {"global", FROM_GLOBAL}, {"shared", FROM_SHARED}, {"conflicts", FROM_ONE_BANK}, {0}};

#define AT(field) offsetof(Stencil, field)
static const Option options[] = {
    {"memory", NULL, OPTION_CHOICE, AT(memory), "global", 0, 0, "where samples are read", memories},
    {"block", NULL, OPTION_INT, AT(block), "256", 64, STENCIL_MAX_BLOCK, "threads a block"},
    {"launches", NULL, OPTION_INT, AT(launches), "1", 1, MAX_LAUNCHES, "parts to cut the work in"},
    {0},
};

static void rows_c(const Stage *stage, const Strip *strip)
{
    const int width = stage->in.width, height = stage->in.height;
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *above = row_at(strip->in[0], fln_max(y - 1, 0));
        const uint8_t *row = row_at(strip->in[0], y);
        const uint8_t *below = row_at(strip->in[0], fln_min(y + 1, height - 1));
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            out[x] = stencil_from_rows(above, row, below, x, width);
    }
}

static int configure(Stage *stage, FlnError *error)
{
    const Stencil *stencil = stage->self;
    TRY(check_depth_and_block(stage, stencil->block, error));
    stage->rows[0] = rows_c;
    stage->radius[0] = 1;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const Stencil *stencil = stage->self;
    const int rows = stencil->block / STENCIL_COLUMNS;
    const int across = ceil_div(stage->in.width, STENCIL_COLUMNS);
    const int blocks = across * ceil_div(stage->in.height, rows);
    const int launches = fln_min(stencil->launches, blocks);
    const char *kernel = stencil->memory == FROM_GLOBAL ? "stencil_global" : "stencil_tiled";

    /* A warp works along a row. Stored by columns, each as long as there are banks, all of that
     * row lies in one bank. */
    const bool by_columns = stencil->memory == FROM_ONE_BANK;
    StencilLaunch args = {
        .width = stage->in.width,
        .height = stage->in.height,
        .blocks_across = (unsigned)across,
        .right = by_columns ? STENCIL_BANKS : 1,
        .down = by_columns ? 1 : STENCIL_TILE_COLUMNS,
    };
    for (int i = 0; i < launches; i++) {
        const int share = blocks / launches + (i < blocks % launches);
        launch_add(list, (Launch){kernel, 0, .grid = {share, 1}, .block = {STENCIL_COLUMNS, rows}},
                   &args, sizeof args);
        args.first_block += (unsigned)share;
    }
}

/* As unsharp counts them, so that the two can share a roofline. */
static double operations(const Stage *stage, int plane)
{
    (void)stage;
    (void)plane;
    return 14;
}

const StageClass stencil_stage = {
    .name = "stencil",
    .summary = "unsharp=3:3:1 with one thread a pixel",
    .options = options,
    .size = sizeof(Stencil),
    .configure = configure,
    .describe_launches = describe_launches,
    .operations = operations,
};
