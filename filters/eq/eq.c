#include <math.h>

#include "filters/curve/curve_stage.h"

typedef struct Eq {
    double contrast, brightness, saturation;
    double gamma, gamma_r, gamma_g, gamma_b, gamma_weight;
    int eval;
} Eq;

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

static int configure(Stage *stage, FlnError *error)
{
    const Eq *eq = stage->self;
    const CurveShape shapes[] = {
        {eq->contrast, eq->brightness, eq->gamma * eq->gamma_g, eq->gamma_weight},
        {eq->saturation, 0, sqrt(eq->gamma_b / eq->gamma_g), eq->gamma_weight},
        {eq->saturation, 0, sqrt(eq->gamma_r / eq->gamma_g), eq->gamma_weight},
    };
    return curve_configure(stage, shapes, colour_planes(&stage->in), error);
}

static const char *const typical[] = {"contrast=1.1:saturation=1.2", "gamma=1.2", NULL};

const StageClass eq_stage = {
    .name = "eq",
    .summary = "changes contrast, brightness, saturation and gamma",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Eq),
    .configure = configure,
    STAGE_SIMD(curve),
    .describe_launches = curve_describe_launches,
    .operations = curve_operations,
    .typical = typical,
};
