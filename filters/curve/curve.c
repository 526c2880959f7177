#include <math.h>

#include "filters/curve/curve_stage.h"
#include "filters/exact.h"

FLN_PIXEL void look_up_rows(const Stage *stage, const Strip *strip, bool deep)
{
    const Curve *curve = curve_of(stage->tables, strip->plane);
    const int width = plane_width(&stage->in, strip->plane);
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            set_sample(out, x, deep, curve_pixel(curve, sample_at(in, x, deep)));
    }
}

static void rows_8(const Stage *stage, const Strip *strip)
{
    look_up_rows(stage, strip, false);
}

static void rows_16(const Stage *stage, const Strip *strip)
{
    look_up_rows(stage, strip, true);
}

static bool fit_line(Line *line, const CurveShape *shape, int depth)
{
    const double gain = round(ldexp(shape->gain, LINE_GAIN_BITS));
    if ((shape->gamma != 1 && shape->gamma_weight != 0) || fabs(gain) > INT16_MAX)
        return false;
    const double middle = 0.5 + shape->offset + ldexp(0.5, -depth);
    *line = (Line){(int)gain, (int)floor(ldexp(middle, LINE_LEVEL_BITS))};
    return true;
}

static int shape_entry(const CurveShape *shape, int sample, int depth)
{
    const int levels = 1 << depth;
    const double t = fmax(0, shape->gain * ((double)sample / levels - 0.5) + 0.5 + shape->offset);
    const double bent = exact_pow(t, 1 / shape->gamma);
    const double level = (1 - shape->gamma_weight) * t + shape->gamma_weight * bent;
    return (int)fmin(floor(level * levels + 0.5), levels - 1);
}

/* Returns whether the curve changes any sample. */
static bool fill_curve(Curve *curve, const CurveShape *shape, int depth)
{
    const int levels = 1 << depth;
    bool changes = false;
    curve->is_line = fit_line(&curve->line, shape, depth);
    for (int i = 0; i < levels; i++) {
        const int entry =
            curve->is_line ? line_pixel(curve->line, i, depth) : shape_entry(shape, i, depth);
        curve->entries[i] = (uint16_t)entry;
        changes |= entry != i;
    }
    /* The vector versions drop any bits above the depth, and the table must agree with them. */
    for (int i = levels; i < CURVE_SIZE; i++)
        curve->entries[i] = curve->entries[i - levels];
    for (int i = 0; i < COUNT_OF(curve->bytes); i++)
        curve->bytes[i] = (uint8_t)curve->entries[i];
    return changes;
}

int curve_configure(Stage *stage, const CurveShape *shapes, int count, FlnError *error)
{
    Curve *curves = stage_allocate_tables(stage, sizeof *curves * (size_t)count);
    if (!curves)
        return fail_memory(error);
    for (int plane = 0; plane < count; plane++) {
        if (!fill_curve(&curves[plane], &shapes[plane], stage->in.depth))
            continue;
        stage->curve[plane] = curves[plane].entries;
        stage->rows[plane] = stage->in.depth > 8 ? rows_16 : rows_8;
    }
    stage->applies_curves = true;
    return 0;
}

void curve_describe_launches(const Stage *stage, LaunchList *list)
{
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->curve[plane])
            continue;
        const CurveLaunch args = {plane, plane_width(&stage->in, plane),
                                  plane_height(&stage->in, plane)};
        const char *kernel = stage->in.depth > 8 ? "curve_apply_16" : "curve_apply_8";
        launch_add(list, stage_plane_launch(stage, kernel, plane), &args, sizeof args);
    }
}

/* The line takes three, and rounding and clamping three more. Gamma adds a power and a mix. */
double curve_operations(const Stage *stage, int plane)
{
    return curve_of(stage->tables, plane)->is_line ? 6 : 6 + OPERATIONS_A_POWER + 3;
}
