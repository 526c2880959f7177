#include "filters/unsharp/unsharp_stage.h"

enum { MAX_SIZE = 2 * UNSHARP_MAX_RADIUS + 1, MAX_SIZES_TOGETHER = 26 };

#define AT(field) offsetof(Unsharp, field)
static const Option options[] = {
    {"luma_msize_x", "lx", OPTION_INT, AT(luma.size_x), "5", 3, MAX_SIZE, "the blur's width; odd"},
    {"luma_msize_y", "ly", OPTION_INT, AT(luma.size_y), "5", 3, MAX_SIZE, "the blur's height; odd"},
    {"luma_amount", "la", OPTION_REAL, AT(luma.amount), "1", -2, 5, "below 0 blurs"},
    {"chroma_msize_x", "cx", OPTION_INT, AT(chroma.size_x), "5", 3, MAX_SIZE, "width for chroma"},
    {"chroma_msize_y", "cy", OPTION_INT, AT(chroma.size_y), "5", 3, MAX_SIZE, "height for chroma"},
    {"chroma_amount", "ca", OPTION_REAL, AT(chroma.amount), "0", -2, 5, "amount for chroma"},
    {"alpha_msize_x", "ax", OPTION_INT, AT(alpha.size_x), "5", 3, MAX_SIZE, "width for alpha"},
    {"alpha_msize_y", "ay", OPTION_INT, AT(alpha.size_y), "5", 3, MAX_SIZE, "height for alpha"},
    {"alpha_amount", "aa", OPTION_REAL, AT(alpha.amount), "0", -2, 5, "amount for alpha"},
    {0},
};

FLN_PIXEL void filter_row(const UnsharpPlane *filter, const Strip *strip, int y, bool deep)
{
    const int width = filter->width, radius = filter->radius_x;
    uint64_t *columns = (uint64_t *)strip->scratch + UNSHARP_MARGIN;
    for (int x = 0; x < width; x++)
        columns[x] = 0;
    for (int i = -filter->radius_y; i <= filter->radius_y; i++) {
        const uint8_t *row = unsharp_row(filter, strip, y + i);
        const uint64_t tap = filter->taps_y[fln_abs(i)];
        for (int x = 0; x < width; x++)
            columns[x] += tap * (unsigned)sample_at(row, x, deep);
    }
    for (int i = 1; i <= radius; i++) {
        columns[-i] = columns[0];
        columns[width - 1 + i] = columns[width - 1];
    }

    const uint8_t *in = unsharp_row(filter, strip, y);
    uint8_t *out = row_at(strip->out, y);
    for (int x = 0; x < width; x++) {
        uint64_t sum = filter->taps_x[0] * columns[x];
        for (int i = 1; i <= radius; i++)
            sum += filter->taps_x[i] * (columns[x - i] + columns[x + i]);
        const int blurred = unsharp_blurred(sum, filter->shift);
        set_sample(out, x, deep,
                   unsharp_pixel(sample_at(in, x, deep), blurred, filter->amount, filter->peak));
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    const UnsharpPlane filter = *unsharp_plane(stage, strip->plane);
    for (int y = strip->first; y < strip->end; y++) {
        if (stage->in.depth > 8)
            filter_row(&filter, strip, y, true);
        else
            filter_row(&filter, strip, y, false);
    }
}

static int check_size(const UnsharpOptions *given, const char *name, FlnError *error)
{
    if (given->size_x % 2 == 0 || given->size_y % 2 == 0)
        return fail_usage(error, "the %s size %dx%d has no centre: both sides must be odd.", name,
                          given->size_x, given->size_y);
    if (given->size_x + given->size_y > MAX_SIZES_TOGETHER)
        return fail_usage(error,
                          "the %s size %dx%d is too large: its sides may add up to %d, as in "
                          "13x13 or 23x3.",
                          name, given->size_x, given->size_y, MAX_SIZES_TOGETHER);
    return 0;
}

static void fill_binomial(uint32_t *taps, int radius)
{
    taps[radius] = 1;
    for (int i = radius; i > 0; i--)
        taps[i - 1] = taps[i] * (uint32_t)(radius + i) / (uint32_t)(radius - i + 1);
}

static int configure(Stage *stage, FlnError *error)
{
    Unsharp *unsharp = stage->self;
    TRY(check_size(&unsharp->luma, "luma", error));
    TRY(check_size(&unsharp->chroma, "chroma", error));
    if (stage->in.planes == MAX_PLANES)
        TRY(check_size(&unsharp->alpha, "alpha", error));

    const UnsharpOptions given[] = {unsharp->luma, unsharp->chroma, unsharp->chroma,
                                    unsharp->alpha};
    for (int plane = 0; plane < stage->in.planes; plane++) {
        UnsharpPlane *filter = &unsharp->planes[plane];
        *filter = (UnsharpPlane){
            .plane = plane,
            .width = plane_width(&stage->in, plane),
            .height = plane_height(&stage->in, plane),
            .peak = format_peak(&stage->in),
            .radius_x = given[plane].size_x / 2,
            .radius_y = given[plane].size_y / 2,
            .shift = given[plane].size_x + given[plane].size_y - 2,
            /* Through a float, as FFmpeg's option is one. */
            .amount = (int)((float)given[plane].amount * UNSHARP_UNIT),
        };
        if (!filter->amount)
            continue;
        fill_binomial(filter->taps_x, filter->radius_x);
        fill_binomial(filter->taps_y, filter->radius_y);
        stage->rows[plane] = rows_c;
        stage->radius[plane] = filter->radius_y;
    }
    stage->scratch_size =
        sizeof(uint64_t) * (size_t)(FFALIGN(stage->in.width, ROW_ALIGN) + 2 * UNSHARP_MARGIN);
    stage->applies_curves = true;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const bool deep = stage->in.depth > 8;
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->rows[plane])
            continue;
        const UnsharpPlane *filter = unsharp_plane(stage, plane);
        const Launch small = {deep ? "unsharp_5x5_16" : "unsharp_5x5_8", plane,
                              .grid = {ceil_div(filter->width, 32 * UNSHARP_THREAD_COLUMNS),
                                       ceil_div(filter->height, 4 * UNSHARP_THREAD_ROWS)},
                              .block = {32, 4}};
        const Launch any = {deep ? "unsharp_tile_16" : "unsharp_tile_8", plane,
                            .grid = {ceil_div(filter->width, UNSHARP_TILE_WIDTH),
                                     ceil_div(filter->height, UNSHARP_TILE_HEIGHT)},
                            .block = {UNSHARP_TILE_WIDTH / UNSHARP_TILE_RUN, UNSHARP_TILE_HEIGHT}};
        launch_add(list, unsharp_is_5x5(filter) ? small : any, filter, sizeof *filter);
    }
}

/* A product and a sum for each tap of the blur, then the mask. */
static double operations(const Stage *stage, int plane)
{
    return 2 * unsharp_plane(stage, plane)->shift + 6;
}

static const char *const typical[] = {"3:3:1", "5:5:1", "7:7:1", "9:9:1", "11:11:1", NULL};

const StageClass unsharp_stage = {
    .name = "unsharp",
    .summary = "sharpens or blurs with an unsharp mask",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Unsharp),
    .configure = configure,
    STAGE_SIMD(unsharp),
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
