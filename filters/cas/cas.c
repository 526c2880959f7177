#include "filters/cas/cas_stage.h"

enum { OPERATIONS_A_SAMPLE = 36 };

#define AT(field) offsetof(Cas, field)
static const Option options[] = {
    {"strength", NULL, OPTION_REAL, AT(strength), "0", 0, 1, "even 0 sharpens a little"},
    {"planes", NULL, OPTION_INT, AT(planes), "7", 0, 15, "a sum of 1 luma, 2 Cb, 4 Cr, 8 alpha"},
    {0},
};

CasPlane cas_plane(const Stage *stage, int plane)
{
    const Cas *cas = stage->self;
    return (CasPlane){plane, plane_width(&stage->in, plane), plane_height(&stage->in, plane),
                      format_peak(&stage->in), (float)(16 - 11.99 * cas->strength)};
}

FLN_PIXEL void filter_row(const CasPlane *filter, const Strip *strip, int y, bool deep)
{
    const uint8_t *in[] = {cas_row(filter, strip, y - 1), cas_row(filter, strip, y),
                           cas_row(filter, strip, y + 1)};
    uint8_t *out = row_at(strip->out, y);
    for (int x = 0; x < filter->width; x++) {
        int window[3][3];
        for (int i = 0; i < 3; i++) {
            window[i][0] = sample_at(in[i], fln_max(x - 1, 0), deep);
            window[i][1] = sample_at(in[i], x, deep);
            window[i][2] = sample_at(in[i], fln_min(x + 1, filter->width - 1), deep);
        }
        set_sample(
            out, x, deep,
            cas_pixel(&window[0][1], &window[1][1], &window[2][1], filter->softness, filter->peak));
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    const CasPlane filter = cas_plane(stage, strip->plane);
    for (int y = strip->first; y < strip->end; y++) {
        if (stage->in.depth > 8)
            filter_row(&filter, strip, y, true);
        else
            filter_row(&filter, strip, y, false);
    }
}

static int configure(Stage *stage, FlnError *error)
{
    (void)error;
    const Cas *cas = stage->self;
    for (int plane = 0; plane < stage->in.planes; plane++) {
        if (cas->planes & 1 << plane) {
            stage->rows[plane] = rows_c;
            stage->radius[plane] = 1;
        }
    }
    stage->applies_curves = true;
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->rows[plane])
            continue;
        const CasPlane filter = cas_plane(stage, plane);
        launch_add(list,
                   (Launch){stage->in.depth > 8 ? "cas_sharpen_16" : "cas_sharpen_8", plane,
                            .grid = {ceil_div(filter.width, 32 * CAS_THREAD_COLUMNS),
                                     ceil_div(filter.height, 4 * CAS_THREAD_ROWS)},
                            .block = {32, 4}},
                   &filter, sizeof filter);
    }
}

static double operations(const Stage *stage, int plane)
{
    (void)stage, (void)plane;
    return OPERATIONS_A_SAMPLE;
}

const StageClass cas_stage = {
    .name = "cas",
    .summary = "sharpens, adapting to the contrast",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Cas),
    .configure = configure,
    STAGE_SIMD(cas),
    .describe_launches = describe_launches,
    .operations = operations,
};
