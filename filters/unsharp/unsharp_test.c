#include <stdio.h>

#include "tests/support.h"

static int64_t binomial(int size, int index)
{
    int64_t value = 1;
    for (int i = 1; i <= index; i++)
        value = value * (size - i) / i;
    return value;
}

static int by_formula(const AVFrame *frame, int x, int y, int size_x, int size_y, int amount)
{
    int64_t sum = 0;
    for (int j = 0; j < size_y; j++)
        for (int i = 0; i < size_x; i++)
            sum += binomial(size_x, i) * binomial(size_y, j) *
                   frame_sample(frame, 0, fln_clamp(x + i - size_x / 2, 0, frame->width - 1),
                                fln_clamp(y + j - size_y / 2, 0, frame->height - 1));
    const int shift = size_x + size_y - 2, sample = frame_sample(frame, 0, x, y);
    const int blurred = (int)((sum + (1 << (shift - 1))) >> shift);
    return fln_clamp(sample + amount * (sample - blurred), 0, 4095);
}

/* FFmpeg cannot be the oracle here, because its sums overflow. */
static void every_size_is_exact_at_12_bits(void **state)
{
    (void)state;
    Clip in = clip_generate(
        (ClipRecipe){27, 14, AV_PIX_FMT_GRAY12, 1, PATTERN_EXTREME, SCAN_PROGRESSIVE, test_seed()});
    for (int size_x = 3; size_x <= 23; size_x += 2) {
        for (int size_y = 3; size_x + size_y <= 26; size_y += 2) {
            char chain[32];
            (void)snprintf(chain, sizeof chain, "unsharp=%d:%d:-1", size_x, size_y);
            Clip out = run_chain(chain, "place=cpu", &in);
            for (int y = 0; y < in.frames[0]->height; y++)
                for (int x = 0; x < in.frames[0]->width; x++)
                    assert_int_equal(frame_sample(out.frames[0], 0, x, y),
                                     by_formula(in.frames[0], x, y, size_x, size_y, -1));
            clip_free(&out);
        }
    }
    clip_free(&in);
}

static void impossible_sizes_name_the_cure(void **state)
{
    (void)state;
    Clip in = clip_of_noise(16, 16, AV_PIX_FMT_YUV420P, 1);
    assert_int_equal(assert_refused("unsharp=5:4", &in, "must be odd"), FLN_ERROR_USAGE);
    assert_int_equal(assert_refused("unsharp=cx=15:cy=13", &in, "may add up to 26"),
                     FLN_ERROR_USAGE);
    clip_free(&in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_is_exact_at_12_bits),
        cmocka_unit_test(impossible_sizes_name_the_cure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
