#include <string.h>

#include "tests/support.h"

/* On a 40x30 picture in 4:2:0, with samples twice as wide as they are high. */
static int open_crop(Stage **stage, const char *arguments, FlnError *error)
{
    VideoFormat format = {.width = 40, .height = 30, .aspect = {2, 1}};
    format_set_pix_fmt(&format, AV_PIX_FMT_YUV420P);
    return stage_open(stage, stage_find("crop"), arguments, &format, ISA_C, error);
}

static void windows_round_as_in_ffmpeg(void **state)
{
    (void)state;
    static const struct {
        const char *arguments;
        int window[4];
    } cases[] = {
        {"21:11", {20, 10, 10, 10}},
        {"23:13", {22, 12, 8, 8}},
        {"41:31", {40, 30, 0, 0}},
        {"21.6:11.5:3.6:3.5:exact=1", {22, 12, 4, 4}},
        {"23:11:ow*2-40:oh", {22, 10, 6, 10}},
        {"oh*2:10:y:4", {20, 10, 4, 4}},
        {"dar*9:sar*hsub", {24, 4, 8, 12}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Stage *stage;
        FlnError error;
        assert_int_equal(open_crop(&stage, cases[i].arguments, &error), 0);
        const int window[] = {stage->out.width, stage->out.height, stage->window_x,
                              stage->window_y};
        assert_memory_equal(window, cases[i].window, sizeof window);
        stage_close(&stage);
    }
}

static void keep_aspect_keeps_the_displayed_shape(void **state)
{
    (void)state;
    Stage *stage;
    FlnError error;
    assert_int_equal(open_crop(&stage, "20:10:keep_aspect=1", &error), 0);
    assert_int_equal(av_cmp_q(stage->out.aspect, (AVRational){4, 3}), 0);
    stage_close(&stage);
}

static void a_window_outside_the_picture_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"42:10", "the input's 40"}, {"10:1", "comes to 0"},     {"20:10:22", "from 0 to 20"},
        {"20:10:0:-2", "y=-2"},      {"ow", "depend on itself"}, {"1/0", "at most 16384"},
    };
    Stage *stage;
    FlnError error;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(open_crop(&stage, cases[i][0], &error), FLN_ERROR_USAGE);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
    assert_int_equal(open_crop(&stage, "20:10:n", &error), ERROR_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_round_as_in_ffmpeg),
        cmocka_unit_test(keep_aspect_keeps_the_displayed_shape),
        cmocka_unit_test(a_window_outside_the_picture_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
