#include <math.h>
#include <stdio.h>

#include "tests/support.h"

/* More than two tiles each way, in every tier. */
enum { WIDTH = 200, HEIGHT = 140 };

static const enum AVPixelFormat greys[] = {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY10, AV_PIX_FMT_GRAY12};

static int depth_of(enum AVPixelFormat pix_fmt)
{
    return av_pix_fmt_desc_get(pix_fmt)->comp[0].depth;
}

static Clip generate(int width, int height, enum AVPixelFormat pix_fmt, int count)
{
    return clip_generate(
        (ClipRecipe){width, height, pix_fmt, count, PATTERN_NATURAL, .seed = test_seed()});
}

static double defined_pull(double earlier, double current, double strength)
{
    const double e = earlier - current, g = log(0.25) / log(1 - strength / 255);
    return current + e * pow(fmax(0, 1 - fabs(e) / 255), g);
}

/* The definition in doubles, in place. */
static void filter_by_definition(Clip *clip, double spatial, double temporal)
{
    static double above[WIDTH], past[HEIGHT][WIDTH];
    const double unit = 1 << (depth_of(clip->frames[0]->format) - 8);
    for (int i = 0; i < clip->count; i++) {
        for (int y = 0; y < HEIGHT; y++) {
            double across = 0;
            for (int x = 0; x < WIDTH; x++) {
                const double sample = frame_sample(clip->frames[i], 0, x, y) / unit;
                across = x ? defined_pull(across, sample, spatial) : sample;
                above[x] = y ? defined_pull(above[x], across, spatial) : across;
                past[y][x] = defined_pull(i ? past[y][x] : sample, above[x], temporal);
                frame_set_sample(clip->frames[i], 0, x, y, (int)lround(past[y][x] * unit));
            }
        }
    }
}

static void deep_samples_follow_the_definition(void **state)
{
    (void)state;
    static const struct {
        double spatial, temporal;
    } cases[] = {{1, 2}, {4, 6}, {8, 12}, {60, 200}};
    for (int format = 1; format < COUNT_OF(greys); format++) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            char chain[64];
            (void)snprintf(chain, sizeof chain, "hqdn3d=%g:0:%g", cases[i].spatial,
                           cases[i].temporal);
            Clip clip = generate(WIDTH, HEIGHT, greys[format], 4);
            Clip out = run_chain(chain, "", &clip);
            filter_by_definition(&clip, cases[i].spatial, cases[i].temporal);
            const Difference difference = clip_difference(&clip, &out);
            /* A trip through 8 bits would give under 60 dB. */
            if (difference.largest > 0.75 || difference.psnr < 63)
                fail_msg("%s: off by %g, %.1f dB", chain, difference.largest, difference.psnr);
            clip_free(&clip);
            clip_free(&out);
        }
    }
}

static void a_ramp_keeps_its_levels(void **state)
{
    (void)state;
    for (int format = 1; format < COUNT_OF(greys); format++) {
        const int levels = 1 << depth_of(greys[format]);
        Clip in = generate(2 * levels, 1, greys[format], 1);
        for (int x = 0; x < 2 * levels; x++)
            frame_set_sample(in.frames[0], 0, x, 0, x / 2);
        Clip out = run_chain("hqdn3d", "", &in);
        int last = 0;
        for (int x = 0; x < 2 * levels; x++) {
            const int sample = frame_sample(out.frames[0], 0, x, 0);
            assert_in_range(sample, last, last + 1);
            last = sample;
        }
        assert_in_range(last, levels - 8, levels - 1);
        clip_free(&in);
        clip_free(&out);
    }
}

/* The first frame, row and column are a little off, on either side of the level. */
static void a_flat_area_settles_on_its_level(void **state)
{
    (void)state;
    enum { SIDE = 100, FRAMES = 100, LEVEL = 2001 };
    static const char *const chains[] = {"hqdn3d", "hqdn3d=100"};
    for (int offset = -9; offset <= 9; offset += 18) {
        Clip in = generate(SIDE, SIDE, AV_PIX_FMT_GRAY12, FRAMES);
        for (int i = 0; i < FRAMES; i++)
            for (int y = 0; y < SIDE; y++)
                for (int x = 0; x < SIDE; x++)
                    frame_set_sample(in.frames[i], 0, x, y, i && x && y ? LEVEL : LEVEL + offset);
        for (int i = 0; i < COUNT_OF(chains); i++) {
            Clip out = run_chain(chains[i], "", &in);
            assert_int_equal(frame_sample(out.frames[FRAMES - 1], 0, SIDE - 1, SIDE - 1), LEVEL);
            clip_free(&out);
        }
        clip_free(&in);
    }
}

static void zero_strengths_are_derived(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"hqdn3d", "hqdn3d=4:3:6:4.5"},
        {"hqdn3d=8:0:2", "hqdn3d=8:6:2:1.5"},
        {"hqdn3d=0:2", "hqdn3d=4:2:6:3"},
        {"hqdn3d=1.7e308", "hqdn3d=252:252:252:252"},
    };
    Clip in = generate(48, 32, AV_PIX_FMT_YUV420P10, 3);
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        Clip expected = run_chain(pairs[i][1], "", &in);
        assert_gives_everywhere(pairs[i][0], &in, &expected);
        clip_free(&expected);
    }
    clip_free(&in);
}

static void samples_above_peak_count_as_peak(void **state)
{
    (void)state;
    static const char *const chains[] = {"hqdn3d", "hqdn3d=100"};
    Clip valid = generate(WIDTH, HEIGHT, AV_PIX_FMT_GRAY10, 2);
    Clip damaged = generate(WIDTH, HEIGHT, AV_PIX_FMT_GRAY10, 2);
    uint32_t seed = test_seed();
    for (int i = 0; i < valid.count; i++) {
        for (int at = 0; at < WIDTH * HEIGHT; at += 7) {
            const int excess = (int)(random_next(&seed) % (0x10000 - 1024));
            frame_set_sample(valid.frames[i], 0, at % WIDTH, at / WIDTH, 1023);
            frame_set_sample(damaged.frames[i], 0, at % WIDTH, at / WIDTH, 1024 + excess);
        }
    }
    for (int i = 0; i < COUNT_OF(chains); i++) {
        Clip expected = run_chain(chains[i], "isa=c", &valid);
        assert_gives_everywhere(chains[i], &damaged, &expected);
        clip_free(&expected);
    }
    clip_free(&valid);
    clip_free(&damaged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deep_samples_follow_the_definition),
        cmocka_unit_test(a_ramp_keeps_its_levels),
        cmocka_unit_test(a_flat_area_settles_on_its_level),
        cmocka_unit_test(zero_strengths_are_derived),
        cmocka_unit_test(samples_above_peak_count_as_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
