#include "filters/geometry/geometry_stage.h"
#include "filters/hflip/hflip_stage.h"

static const Option options[] = {{0}};

FLN_PIXEL void rows_by_depth(const Strip *strip, int width, bool deep)
{
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            set_sample(out, x, deep, sample_at(in, width - 1 - x, deep));
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    const int width = plane_width(&stage->in, strip->plane);
    if (stage->in.depth > 8)
        rows_by_depth(strip, width, true);
    else
        rows_by_depth(strip, width, false);
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    for (int plane = 0; plane < stage->in.planes; plane++)
        stage->rows[plane] = rows_c;
    stage->applies_curves = true;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    geometry_add_flip(stage, list, ACROSS);
}

const StageClass hflip_stage = {
    .name = "hflip",
    .summary = "swaps left and right",
    .has_lavfi_fallback = true,
    .is_format_blind = true,
    .options = options,
    .configure = configure,
    STAGE_SIMD(hflip),
    .describe_launches = describe_launches,
    .priced_like = "pad",
};
