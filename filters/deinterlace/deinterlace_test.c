#include <string.h>

#include "tests/support.h"

static const char *const chains[] = {"bwdif=1", "bwdif=0:bff", "yadif=1", "yadif=2:bff"};

static Clip random_clip(int width, int height, enum AVPixelFormat pix_fmt, Pattern pattern)
{
    return clip_generate(
        (ClipRecipe){width, height, pix_fmt, 3, pattern, SCAN_TOP_FIRST, test_seed()});
}

/* Natural footage seldom saturates a cost or overshoots, and short planes are all edge. */
static void matches_ffmpeg_on_noise(void **state)
{
    (void)state;
    static const int heights[] = {4, 5, 7, 8, 9, 30};
    for (int i = 0; i < COUNT_OF(heights); i++) {
        const Pattern pattern = i % 2 ? PATTERN_RANDOM : PATTERN_EXTREME;
        Clip in = random_clip(71, heights[i], AV_PIX_FMT_YUVA444P, pattern);
        for (int chain = 0; chain < COUNT_OF(chains); chain++) {
            Clip ours = run_chain(chains[chain], "place=cpu", &in);
            Clip theirs = run_ffmpeg(chains[chain], &in);
            assert_same_clips(&ours, &theirs, chains[chain]);
            clip_free(&ours);
            clip_free(&theirs);
        }
        clip_free(&in);
    }
}

/* Only the clamp depends on depth, so 8-bit values in a 12-bit format must give the 8-bit output.
 * That ties deep formats to FFmpeg even where its own are wrong or missing. */
static void deep_samples_follow_the_same_formulas(void **state)
{
    (void)state;
    Clip shallow = random_clip(40, 21, AV_PIX_FMT_GRAY8, PATTERN_RANDOM);
    Clip deep = random_clip(40, 21, AV_PIX_FMT_GRAY12, PATTERN_RANDOM);
    for (int i = 0; i < deep.count; i++)
        for (int y = 0; y < 21; y++)
            for (int x = 0; x < 40; x++)
                frame_set_sample(deep.frames[i], 0, x, y, frame_sample(shallow.frames[i], 0, x, y));
    for (int chain = 0; chain < COUNT_OF(chains); chain++) {
        Clip ours = run_chain(chains[chain], "place=cpu", &deep);
        Clip theirs = run_ffmpeg(chains[chain], &shallow);
        assert_int_equal(ours.count, theirs.count);
        for (int i = 0; i < ours.count; i++)
            for (int y = 0; y < 21; y++)
                for (int x = 0; x < 40; x++)
                    assert_int_equal(fln_min(frame_sample(ours.frames[i], 0, x, y), 255),
                                     frame_sample(theirs.frames[i], 0, x, y));
        clip_free(&ours);
        clip_free(&theirs);
    }
    clip_free(&shallow);
    clip_free(&deep);
}

static void a_still_ramp_keeps_its_levels_in_planes_too_short_for_ffmpeg(void **state)
{
    (void)state;
    for (int height = 1; height <= 4; height++) {
        Clip in = random_clip(1024, height, AV_PIX_FMT_GRAY10, PATTERN_RANDOM);
        for (int i = 0; i < in.count; i++)
            for (int y = 0; y < height; y++)
                for (int x = 0; x < 1024; x++)
                    frame_set_sample(in.frames[i], 0, x, y, x);
        for (int chain = 1; chain < COUNT_OF(chains); chain += 2) {
            Clip out = run_chain(chains[chain], "place=cpu", &in);
            assert_true(clip_difference(&in, &out).largest == 0);
            clip_free(&out);
        }
        clip_free(&in);
    }
}

static void an_only_frame_is_not_blurred(void **state)
{
    (void)state;
    Clip in = clip_generate(
        (ClipRecipe){32, 24, AV_PIX_FMT_YUV420P, 1, PATTERN_RANDOM, SCAN_TOP_FIRST, test_seed()});
    Clip out = run_chain("bwdif=0", "place=cpu", &in);
    assert_true(clip_difference(&in, &out).largest == 0);
    clip_free(&in);
    clip_free(&out);
}

/* Each letter is a frame, interlaced or progressive. */
static void the_ends_of_a_stream_match_ffmpeg(void **state)
{
    (void)state;
    static const char *const streams[] = {"i", "ppii", "ppi", "pipi", "iip"};
    static const char *const skipping[] = {"bwdif=0:deint=interlaced", "bwdif=1:deint=interlaced"};
    for (int i = 0; i < COUNT_OF(streams); i++) {
        Clip in = clip_generate((ClipRecipe){32, 24, AV_PIX_FMT_YUV420P, (int)strlen(streams[i]),
                                             PATTERN_RANDOM, SCAN_TOP_FIRST, test_seed()});
        for (int frame = 0; frame < in.count; frame++)
            frame_set_fields(in.frames[frame], streams[i][frame] == 'i', streams[i][frame] == 'i');
        for (int chain = 0; chain < COUNT_OF(skipping); chain++) {
            Clip theirs = run_ffmpeg(skipping[chain], &in);
            assert_gives_everywhere(skipping[chain], &in, &theirs);
            clip_free(&theirs);
        }
        clip_free(&in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_ffmpeg_on_noise),
        cmocka_unit_test(deep_samples_follow_the_same_formulas),
        cmocka_unit_test(a_still_ramp_keeps_its_levels_in_planes_too_short_for_ffmpeg),
        cmocka_unit_test(an_only_frame_is_not_blurred),
        cmocka_unit_test(the_ends_of_a_stream_match_ffmpeg),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
