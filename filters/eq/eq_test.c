#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support.h"

static const enum AVPixelFormat formats[] = {AV_PIX_FMT_YUV444P, AV_PIX_FMT_YUV444P10,
                                             AV_PIX_FMT_YUV444P12};

/* One row that holds every level in every plane. */
static Clip ramp(enum AVPixelFormat pix_fmt)
{
    const int levels = 1 << av_pix_fmt_desc_get(pix_fmt)->comp[0].depth;
    const Clip clip =
        clip_generate((ClipRecipe){.width = levels, .height = 1, .pix_fmt = pix_fmt, .count = 1});
    for (int plane = 0; plane < 3; plane++)
        for (int x = 0; x < levels; x++)
            frame_set_sample(clip.frames[0], plane, x, 0, x);
    return clip;
}

typedef struct Setting {
    double contrast, brightness, saturation, gamma, red, green, blue, weight;
} Setting;

static double formula(const Setting *s, int plane, int sample, int levels)
{
    const double gammas[] = {s->gamma * s->green, sqrt(s->blue / s->green),
                             sqrt(s->red / s->green)};
    const double x = (double)sample / levels - 0.5;
    const double t = fmax(0, 0.5 + (plane ? s->saturation * x : s->contrast * x + s->brightness));
    return fmin(levels * ((1 - s->weight) * t + s->weight * pow(t, 1 / gammas[plane])), levels - 1);
}

static void assert_formula(const Setting *s, enum AVPixelFormat pix_fmt)
{
    char chain[200];
    (void)snprintf(chain, sizeof chain, "eq=%g:%g:%g:%g:%g:%g:%g:%g", s->contrast, s->brightness,
                   s->saturation, s->gamma, s->red, s->green, s->blue, s->weight);
    Clip in = ramp(pix_fmt), out = run_chain(chain, "", &in);
    const int levels = in.frames[0]->width;
    /* Rounding, and for a line the precision of its gain, offset and product. */
    const double tolerance = 0.5 + 1.5 * levels / 16384;
    for (int plane = 0; plane < 3; plane++) {
        for (int x = 0; x < levels; x++) {
            const int got = frame_sample(out.frames[0], plane, x, 0);
            const double wanted = formula(s, plane, x, levels);
            if (fabs(got - wanted) > tolerance)
                fail_msg("%s, plane %d: %d of %d became %d, not %g", chain, plane, x, levels, got,
                         wanted);
        }
    }
    clip_free(&in);
    clip_free(&out);
}

static void every_level_follows_the_formula(void **state)
{
    (void)state;
    static const Setting settings[] = {
        {1.1, 0, 1.2, 1, 1, 1, 1, 1},
        {0.73, -0.21, 0.3, 1, 1, 1, 1, 1},
        {3.999, 1, 3, 1, 1, 1, 1, 1},
        {-3.999, -1, 0, 1, 1, 1, 1, 1},
        {4, 0.3, 1, 1, 1, 1, 1, 1},
        {-1000, 0, 1, 2, 1, 1, 1, 0},
        {1.2, 0.05, 1.3, 1.6, 1.2, 0.9, 2, 0.7},
        {1, 0, 1, 0.1, 10, 0.1, 0.1, 1},
    };
    for (int i = 0; i < COUNT_OF(settings); i++)
        for (int format = 0; format < COUNT_OF(formats); format++)
            assert_formula(&settings[i], formats[format]);
}

static void grey_stays_neutral(void **state)
{
    (void)state;
    for (int format = 0; format < COUNT_OF(formats); format++) {
        Clip in = ramp(formats[format]), out = run_chain("eq=contrast=1.7:saturation=2.9", "", &in);
        const int middle = in.frames[0]->width / 2;
        for (int plane = 0; plane < 3; plane++)
            assert_int_equal(frame_sample(out.frames[0], plane, middle, 0), middle);
        clip_free(&in);
        clip_free(&out);
    }
}

static void samples_above_peak_give_the_same_bytes_everywhere(void **state)
{
    (void)state;
    static const char *const chains[] = {"eq=1.3:0.1:0.4", "eq=gamma_g=1.5"};
    Clip in = ramp(AV_PIX_FMT_YUV444P10);
    for (int x = 0; x < 1024; x++)
        frame_set_sample(in.frames[0], 0, x, 0, 65535 - 63 * x);
    for (int i = 0; i < COUNT_OF(chains); i++)
        assert_same_everywhere(chains[i], &in);
    clip_free(&in);
}

static void a_value_out_of_range_is_refused(void **state)
{
    (void)state;
    FlnError error;
    assert_int_equal(stage_check_options(stage_find("eq"), "saturation=3.1", &error),
                     FLN_ERROR_USAGE);
    assert_non_null(strstr(error.message, "from 0 to 3"));
    assert_int_equal(stage_check_options(stage_find("eq"), "brightness=sin(t)", &error),
                     ERROR_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_level_follows_the_formula),
        cmocka_unit_test(grey_stays_neutral),
        cmocka_unit_test(samples_above_peak_give_the_same_bytes_everywhere),
        cmocka_unit_test(a_value_out_of_range_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
