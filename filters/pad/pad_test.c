#include "filters/pad/pad_colour.h"
#include "tests/support.h"

/* The samples are those of FFmpeg 9.0.2. */
static void colours_follow_matrix_range_and_depth(void **state)
{
    (void)state;
    static const struct {
        const char *colour;
        VideoFormat format;
        int samples[MAX_PLANES];
    } cases[] = {
        {"red@0.5",
         {.planes = 4, .depth = 8, .width = 1920, .height = 1080, .matrix = AVCOL_SPC_UNSPECIFIED},
         {81, 90, 240, 127}},
        {"red", {.planes = 3, .depth = 8, .matrix = AVCOL_SPC_BT709}, {63, 102, 240}},
        {"blue",
         {.planes = 3, .depth = 8, .matrix = AVCOL_SPC_BT709, .range = AVCOL_RANGE_JPEG},
         {18, 255, 116}},
        {"black", {.planes = 3, .depth = 10, .matrix = AVCOL_SPC_BT709}, {64, 514, 514}},
        {"#3070c0",
         {.planes = 4, .depth = 12, .matrix = AVCOL_SPC_BT2020_NCL},
         {1635, 2746, 1559, 4095}},
        {"red", {.planes = 1, .depth = 10, .matrix = AVCOL_SPC_BT709}, {306}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        int samples[MAX_PLANES];
        FlnError error;
        assert_int_equal(pad_read_colour(cases[i].colour, &cases[i].format, samples, &error), 0);
        for (int plane = 0; plane < cases[i].format.planes; plane++)
            assert_int_equal(samples[plane], cases[i].samples[plane]);
    }
}

static void an_odd_input_keeps_its_last_row_and_column(void **state)
{
    (void)state;
    static const struct {
        const char *chain;
        int width, height, corner;
    } cases[] = {
        {"pad=47:37:3:3", 46, 36, 2}, {"pad=iw+2:ih+2:2:2", 43, 33, 2}, {"pad=0:40", 41, 40, 0}};
    Clip in = clip_of_noise(41, 31, AV_PIX_FMT_YUV420P, 1);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Clip out = run_chain(cases[i].chain, "", &in);
        assert_int_equal(out.frames[0]->width, cases[i].width);
        assert_int_equal(out.frames[0]->height, cases[i].height);
        for (int plane = 0; plane < 3; plane++) {
            const int shift = plane > 0, corner = cases[i].corner >> shift;
            for (int y = 0; y <= 30 >> shift; y++)
                for (int x = 0; x <= 40 >> shift; x++)
                    assert_int_equal(frame_sample(out.frames[0], plane, x + corner, y + corner),
                                     frame_sample(in.frames[0], plane, x, y));
        }
        clip_free(&out);
    }
    clip_free(&in);
}

static void aspect_grows_one_side_as_in_ffmpeg(void **state)
{
    (void)state;
    static const char *const chains[] = {"pad=aspect=1.79:x=-1", "pad=aspect=0.9:y=-1",
                                         "pad=60.9:40.9:(ow-iw)/2:(oh-ih)/2:aspect=4"};
    Clip in = clip_of_noise(40, 30, AV_PIX_FMT_YUV444P, 1);
    in.frames[0]->sample_aspect_ratio = (AVRational){4, 3};
    for (int i = 0; i < COUNT_OF(chains); i++) {
        Clip ours = run_chain(chains[i], "", &in), theirs = run_ffmpeg(chains[i], &in);
        assert_same_clips(&ours, &theirs, chains[i]);
        clip_free(&ours);
        clip_free(&theirs);
    }
    clip_free(&in);
}

static void impossible_borders_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"pad=38:30", "use crop or scale"},  {"pad=50:40:0:11", "at most 10"},
        {"pad=20000:30", "16384"},           {"pad=aspect=1e8", "16384"},
        {"pad=aspect=wide", "such as 16/9"}, {"pad=color=rde", "not a colour"},
    };
    Clip in = clip_of_noise(40, 30, AV_PIX_FMT_YUV420P, 1);
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(assert_refused(cases[i][0], &in, cases[i][1]), FLN_ERROR_USAGE);
    clip_free(&in);
}

static void a_random_colour_is_left_to_libavfilter(void **state)
{
    (void)state;
    const VideoFormat format = {.planes = 3, .depth = 8, .matrix = AVCOL_SPC_BT709};
    int samples[MAX_PLANES];
    FlnError error;
    assert_int_equal(pad_read_colour("Random@0.5", &format, samples, &error), ERROR_UNSUPPORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_follow_matrix_range_and_depth),
        cmocka_unit_test(an_odd_input_keeps_its_last_row_and_column),
        cmocka_unit_test(aspect_grows_one_side_as_in_ffmpeg),
        cmocka_unit_test(impossible_borders_are_refused),
        cmocka_unit_test(a_random_colour_is_left_to_libavfilter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
