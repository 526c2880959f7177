#include <string.h>

#include "filters/geometry/geometry_stage.h"

static const Option options[] = {{0}};

static void copy_rows(const Stage *stage, const Strip *strip)
{
    const int last = plane_height(&stage->in, strip->plane) - 1;
    for (int y = strip->first; y < strip->end; y++)
        memcpy(row_at(strip->out, y), row_at(strip->in[strip->plane], last - y),
               plane_row_bytes(&stage->in, strip->plane));
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    for (int plane = 0; plane < stage->in.planes; plane++)
        stage->rows[plane] = copy_rows;
    stage->reorders_rows = stage->applies_curves = true;
    return 0;
}

static RowSpan rows_needed(const Stage *stage, int plane, int source, RowSpan rows)
{
    const int height = plane_height(&stage->in, plane);
    return source == plane ? (RowSpan){height - rows.end, height - rows.first} : (RowSpan){0, 0};
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    geometry_add_flip(stage, list, DOWN);
}

const StageClass vflip_stage = {
    .name = "vflip",
    .summary = "swaps top and bottom",
    .has_lavfi_fallback = true,
    .is_format_blind = true,
    .options = options,
    .configure = configure,
    .rows_needed = rows_needed,
    .describe_launches = describe_launches,
    .priced_like = "pad",
};
