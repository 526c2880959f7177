/* The kernels, and their weights for one direction of one plane. */
#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/mathematics.h>

#include "base/text.h"
#include "filters/exact.h"
#include "filters/scale/scale_host.h"

enum { LANCZOS_LOBES = 3 };

static double bicubic(double x)
{
    const double c = 0.6;
    return x < 1 ? ((2 - c) * x + c - 3) * x * x + 1 : -c * (x - 1) * (x - 2) * (x - 2);
}

static double bilinear(double x)
{
    return 1 - x;
}

static double lanczos(double x)
{
    const double angle = M_PI * x;
    if (x < 1e-6)
        return 1;
    return LANCZOS_LOBES * exact_sin(angle) * exact_sin(angle / LANCZOS_LOBES) / (angle * angle);
}

static const ScaleKernel kernels[] = {
    {"bicubic", 2, bicubic},
    {"bilinear", 1, bilinear},
    {"lanczos", LANCZOS_LOBES, lanczos},
};

static bool is_among(const char *flag, const char *const *names, Nearest *nearest)
{
    for (; *names; names++) {
        if (!strcmp(flag, *names))
            return true;
        nearest_offer(nearest, *names);
    }
    return false;
}

static int read_flag(const char *flag, const ScaleKernel **kernel, FlnError *error)
{
    static const char *const harmless[] = {"accurate_rnd", "bitexact", "full_chroma_int",
                                           "full_chroma_inp", NULL};
    static const char *const foreign[] = {
        "fast_bilinear", "experimental", "neighbor",        "area",     "bicublin", "gauss", "sinc",
        "spline",        "print_info",   "error_diffusion", "unstable", "strict",   NULL};
    Nearest nearest = {.word = flag};
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        if (!strcmp(flag, kernels[i].name)) {
            if (*kernel && *kernel != &kernels[i])
                return fail_usage(error, "flags names both %s and %s. Choose one.", (*kernel)->name,
                                  flag);
            *kernel = &kernels[i];
            return 0;
        }
        nearest_offer(&nearest, kernels[i].name);
    }
    if (is_among(flag, harmless, &nearest))
        return 0;
    /* FFmpeg also takes numbers, and a minus that removes a flag. */
    if (is_among(flag, foreign, &nearest) || av_isdigit(flag[0]) || strchr(flag, '-'))
        return fail(error, ERROR_UNSUPPORTED, "the flag %s", flag);
    error_set(error, "there is no flag \"%s\". The usual ones are bicubic, bilinear and lanczos.",
              flag);
    nearest_suggest(&nearest, error);
    return FLN_ERROR_USAGE;
}

int scale_choose_kernel(const char *flags, const ScaleKernel **kernel, FlnError *error)
{
    *kernel = NULL;
    while (*(flags += strspn(flags, "+"))) {
        const size_t length = strcspn(flags, "+");
        char flag[64];
        av_strlcpy(flag, flags, FFMIN(length + 1, sizeof flag));
        TRY(read_flag(flag, kernel, error));
        flags += length;
    }
    if (!*kernel)
        *kernel = &kernels[0];
    return 0;
}

/* The inputs under one output's kernel, counted within its field. Those outside 0..size - 1 repeat
 * the edge. */
typedef struct Support {
    int parity, size;
    int first, last;
    double centre, stretch;
} Support;

static int step_of(const ScaleAxis *axis)
{
    return axis->by_field ? 2 : 1;
}

static Support support_of(const ScaleAxis *axis, int output)
{
    const int step = step_of(axis), parity = output % step;
    const int index = output / step;
    const ScaleMapping mapping = axis->mappings[parity];
    const double centre = (index + mapping.out_phase) * mapping.ratio - mapping.in_phase;
    const double stretch = fmax(mapping.ratio, 1);
    const bool copies = mapping.ratio == 1 && mapping.in_phase == mapping.out_phase;
    const double reach = copies ? 0.5 : axis->kernel->radius * stretch;
    return (Support){parity,
                     ceil_div(axis->in_size - parity, step),
                     (int)floor(centre - reach) + 1,
                     (int)ceil(centre + reach) - 1,
                     centre,
                     stretch};
}

static int within(const Support *support, int input)
{
    return fln_clamp(input, 0, support->size - 1);
}

static int tap_count(const Support *support)
{
    return within(support, support->last) - within(support, support->first) + 1;
}

static int padded_outputs(const ScaleAxis *axis)
{
    return axis->vertical ? axis->out_size : FFALIGN(axis->out_size, SCALE_BLOCK);
}

static int reserve(size_t *tables_size, size_t size)
{
    const size_t at = FFALIGN(*tables_size, (size_t)64);
    *tables_size = at + size;
    return (int)at;
}

ScaleFilter scale_place_filter(const ScaleAxis *axis, size_t *tables_size)
{
    int taps = 0;
    for (int output = 0; output < axis->out_size; output++) {
        const Support support = support_of(axis, output);
        taps = fln_max(taps, tap_count(&support));
    }
    const int outputs = padded_outputs(axis);
    const bool side_by_side = !axis->vertical && axis->mappings[0].ratio <= 2;
    const int unit = axis->vertical || side_by_side ? 2 : SCALE_BLOCK;
    taps = FFALIGN(taps, unit);

    ScaleFilter filter = {.pairs = taps / 2,
                          .output_stride = side_by_side ? 2 : taps,
                          .pair_stride = side_by_side ? 2 * outputs : 2,
                          .step = step_of(axis)};
    filter.windows_at = reserve(tables_size, sizeof(ScaleWindow) * (size_t)outputs);
    filter.weights_at = reserve(tables_size, sizeof(int16_t) * (size_t)outputs * (size_t)taps);
    return filter;
}

static double weight_of(const ScaleAxis *axis, const Support *support, int input)
{
    return axis->kernel->weight(fabs(input - support->centre) / support->stretch);
}

/* Rounding the running sum makes the weights add up to exactly one, however many they are. */
static void fill_weights(const ScaleAxis *axis, const ScaleFilter *filter, const Support *support,
                         int16_t *weights)
{
    double total = 0, sum = 0;
    for (int input = support->first; input <= support->last; input++)
        total += weight_of(axis, support, input);
    int given = 0;
    for (int input = support->first; input <= support->last; input++) {
        sum += weight_of(axis, support, input);
        const int due = (int)floor(sum / total * (1 << SCALE_WEIGHT_BITS) + 0.5);
        const int tap = within(support, input) - within(support, support->first);
        int16_t *weight = &weights[scale_tap_index(filter, tap)];
        *weight = (int16_t)(*weight + due - given);
        given = due;
    }
}

void scale_fill_filter(const ScaleAxis *axis, const ScaleFilter *filter, void *tables)
{
    ScaleWindow *windows = (ScaleWindow *)((char *)tables + filter->windows_at);
    int16_t *weights = (int16_t *)((char *)tables + filter->weights_at);
    for (int output = 0; output < axis->out_size; output++) {
        const Support support = support_of(axis, output);
        const int first = within(&support, support.first) * filter->step + support.parity;
        windows[output] = (ScaleWindow){(int16_t)first, (int16_t)tap_count(&support)};
        fill_weights(axis, filter, &support, weights + (ptrdiff_t)output * filter->output_stride);
    }
    for (int output = axis->out_size; output < padded_outputs(axis); output++)
        windows[output] = windows[output - 1];
}
