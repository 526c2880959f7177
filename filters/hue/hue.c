#include <math.h>

#include "filters/exact.h"
#include "filters/hue/hue_stage.h"

#define AT(field) offsetof(Hue, field)
static const Option options[] = {
    {"h", NULL, OPTION_REAL, AT(degrees), "0", -1e6, 1e6, "the angle to turn by, in degrees"},
    {"s", NULL, OPTION_REAL, AT(saturation), "1", -10, 10, "saturation; 0 gives grey"},
    {"H", NULL, OPTION_REAL, AT(radians), "0", -1e6, 1e6, "the angle in radians, instead of h"},
    {"b", NULL, OPTION_REAL, AT(brightness), "0", -10, 10, "added to luma, in tenths of peak"},
    {0},
};

static void chroma_rows(const Stage *stage, const Strip *strip)
{
    const Hue *hue = stage->self;
    const HueMix mix = hue->mix[strip->plane];
    const int width = plane_width(&stage->in, strip->plane);
    const bool deep = stage->in.depth > 8;
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *cb = row_at(strip->in[1], y), *cr = row_at(strip->in[2], y);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            set_sample(out, x, deep,
                       hue_pixel(mix, sample_at(cb, x, deep), sample_at(cr, x, deep)));
    }
}

static HueMix centred_mix(int cb, int cr, int shift, int depth)
{
    const int neutral = 1 << (depth - 1), one = 1 << shift;
    return (HueMix){cb, cr, neutral * (one - cb - cr) + one / 2, shift, (1 << depth) - 1};
}

static void configure_chroma(Stage *stage)
{
    Hue *hue = stage->self;
    int shift = 14;
    while (ldexp(fabs(hue->saturation), shift) > INT16_MAX)
        shift--;
    const double angle = hue->radians + hue->degrees * (M_PI / 180);
    const double length = ldexp(hue->saturation, shift);
    const int cosine = (int)round(length * exact_cos(angle));
    const int sine = (int)round(length * exact_sin(angle));
    if (cosine == 1 << shift && sine == 0)
        return;
    hue->mix[1] = centred_mix(cosine, -sine, shift, stage->in.depth);
    hue->mix[2] = centred_mix(sine, cosine, shift, stage->in.depth);
    stage->rows[1] = stage->rows[2] = chroma_rows;
}

static int configure(Stage *stage, FlnError *error)
{
    const Hue *hue = stage->self;
    if (hue->degrees != 0 && hue->radians != 0)
        return fail_usage(error, "h and H both set the angle: give only one of them.");
    if (stage->in.planes > 1)
        configure_chroma(stage);
    const double offset = ldexp(hue->brightness * format_peak(&stage->in) / 10, -stage->in.depth);
    return curve_configure(stage, &(CurveShape){.gain = 1, .offset = offset, .gamma = 1}, 1, error);
}

static RowSpan rows_needed(const Stage *stage, int plane, int source, RowSpan rows)
{
    (void)stage;
    return source == plane || (is_chroma(plane) && is_chroma(source)) ? rows : (RowSpan){0, 0};
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    curve_describe_launches(stage, list);
    if (!stage->rows[1])
        return;
    const Hue *hue = stage->self;
    const HueLaunch args = {hue->mix[1], hue->mix[2], plane_width(&stage->in, 1),
                            plane_height(&stage->in, 1)};
    Launch launch =
        stage_plane_launch(stage, stage->in.depth > 8 ? "hue_turn_16" : "hue_turn_8", 1);
    launch.plane = ALL_PLANES;
    launch_add(list, launch, &args, sizeof args);
}

/* Turning takes two products, two sums, a shift and a clamp at each end. */
static double operations(const Stage *stage, int plane)
{
    return is_chroma(plane) ? 7 : curve_operations(stage, plane);
}

static const char *const typical[] = {"h=30", NULL};

const StageClass hue_stage = {
    .name = "hue",
    .summary = "turns hues, and changes saturation and brightness",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Hue),
    .configure = configure,
    STAGE_SIMD(hue),
    .rows_needed = rows_needed,
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
