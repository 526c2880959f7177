#include "filters/eq/eq.h"

#include <math.h>

#include "filters/exact.h"
#include "filters/stage.h"

typedef struct Eq {
    double contrast, brightness, saturation;
    double gamma, gamma_r, gamma_g, gamma_b, gamma_weight;
    int eval;
} Eq;

static const Choice eval_choices[] = {{"init", 0}, {"frame", 1}, {0}};

#define AT(field) offsetof(Eq, field)
static const Option options[] = {
    {"contrast", NULL, OPTION_REAL, AT(contrast), "1", -1000, 1000, "below 0 gives a negative"},
    {"brightness", NULL, OPTION_REAL, AT(brightness), "0", -1, 1, "added to luma"},
    {"saturation", NULL, OPTION_REAL, AT(saturation), "1", 0, 3, "0 gives grey"},
    {"gamma", NULL, OPTION_REAL, AT(gamma), "1", 0.1, 10, "above 1 lightens the mid-tones"},
    {"gamma_r", NULL, OPTION_REAL, AT(gamma_r), "1", 0.1, 10, "gamma of red"},
    {"gamma_g", NULL, OPTION_REAL, AT(gamma_g), "1", 0.1, 10, "gamma of green"},
    {"gamma_b", NULL, OPTION_REAL, AT(gamma_b), "1", 0.1, 10, "gamma of blue"},
    {"gamma_weight", NULL, OPTION_REAL, AT(gamma_weight), "1", 0, 1, "how much of gamma applies"},
    {"eval", NULL, OPTION_CHOICE, AT(eval), "init", .help = "no effect on constant values",
     .choices = eval_choices},
    {0},
};

static void rows_c(const Stage *stage, const Strip *strip)
{
    const uint16_t *curve = stage->curve[strip->plane];
    const int width = plane_width(&stage->in, strip->plane);
    const bool deep = stage->in.depth > 8;
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < width; x++)
            set_sample(out, x, deep, eq_pixel(curve, sample_at(in, x, deep)));
    }
}

static int configure(Stage *stage, FlnError *error)
{
    const Eq *eq = stage->self;
    uint16_t *curves = stage_allocate_tables(stage, sizeof *curves * 3 * CURVE_SIZE);
    if (!curves)
        return fail_memory(error);
    const double gammas[] = {eq->gamma * eq->gamma_g, sqrt(eq->gamma_b / eq->gamma_g),
                             sqrt(eq->gamma_r / eq->gamma_g)};
    const int levels = 1 << stage->in.depth;
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        const double gain = plane ? eq->saturation : eq->contrast;
        const double offset = plane ? 0 : eq->brightness;
        if (gain == 1 && offset == 0 && gammas[plane] == 1)
            continue;
        uint16_t *curve = curves + plane * CURVE_SIZE;
        for (int i = 0; i < levels; i++) {
            const double t = fmax(0, gain * ((double)i / levels - 0.5) + 0.5 + offset);
            const double y =
                (1 - eq->gamma_weight) * t + eq->gamma_weight * exact_pow(t, 1 / gammas[plane]);
            curve[i] = (uint16_t)fmin(floor(y * levels + 0.5), levels - 1);
        }
        stage->curve[plane] = curve;
        stage->rows[plane] = rows_c;
    }
    return 0;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->rows[plane])
            continue;
        const EqLaunch args = {plane, plane_width(&stage->in, plane),
                               plane_height(&stage->in, plane)};
        const int threads = ceil_div(args.width, EQ_THREAD_BYTES / stage->in.sample_size);
        launch_add(list,
                   (Launch){stage->in.depth > 8 ? "eq_curve_16" : "eq_curve_8", plane,
                            .grid = {ceil_div(threads, 32), ceil_div(args.height, 8)},
                            .block = {32, 8}},
                   &args, sizeof args);
    }
}

const StageClass eq_stage = {
    .name = "eq",
    .summary = "contrast, brightness, saturation and gamma",
    .has_twin = true,
    .options = options,
    .size = sizeof(Eq),
    .configure = configure,
    .describe_launches = describe_launches,
};
