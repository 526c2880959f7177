#include <math.h>

#include "tests/support.h"

enum { WIDTH = 96, HEIGHT = 32 };

static void assert_formula(enum AVPixelFormat pix_fmt, int peak)
{
    Clip in = clip_of_noise(WIDTH, HEIGHT, pix_fmt, 1),
         out = run_chain("hue=h=-140:s=1.4:b=0.7", "", &in);
    const double angle = -140 * M_PI / 180, neutral = (peak + 1) / 2.0;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int x = i % WIDTH, y = i / WIDTH;
        const double cb = 1.4 * (frame_sample(in.frames[0], 1, x, y) - neutral);
        const double cr = 1.4 * (frame_sample(in.frames[0], 2, x, y) - neutral);
        const double wanted[] = {frame_sample(in.frames[0], 0, x, y) + 0.07 * peak,
                                 neutral + cb * cos(angle) - cr * sin(angle),
                                 neutral + cb * sin(angle) + cr * cos(angle)};
        for (int plane = 0; plane < 3; plane++)
            assert_true(fabs(frame_sample(out.frames[0], plane, x, y) -
                             av_clipd(wanted[plane], 0, peak)) <= 0.625);
    }
    clip_free(&in);
    clip_free(&out);
}

static void every_depth_follows_the_formula(void **state)
{
    (void)state;
    assert_formula(AV_PIX_FMT_YUV444P, 255);
    assert_formula(AV_PIX_FMT_YUV444P10, 1023);
    assert_formula(AV_PIX_FMT_YUV444P12, 4095);
}

static void samples_above_peak_give_the_same_bytes_everywhere(void **state)
{
    (void)state;
    Clip in = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV444P10, 1);
    for (int x = 0; x < WIDTH; x++)
        for (int plane = 0; plane < 3; plane++)
            frame_set_sample(in.frames[0], plane, x, 0, 65535 - 601 * x);
    assert_same_everywhere("hue=45:1.99:b=1", &in);
    clip_free(&in);
}

static void two_angles_are_refused(void **state)
{
    (void)state;
    Clip in = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV420P, 1);
    assert_int_equal(assert_refused("hue=h=30:H=1", &in, "only one"), FLN_ERROR_USAGE);
    clip_free(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_depth_follows_the_formula),
        cmocka_unit_test(samples_above_peak_give_the_same_bytes_everywhere),
        cmocka_unit_test(two_angles_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
