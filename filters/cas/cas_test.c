#include "tests/support.h"

/* The gain is at its largest there, and truncation would turn any rounding error into a step. */
static void flat_areas_keep_every_level(void **state)
{
    (void)state;
    enum { LEVELS = 4096, SIDE = 3 };
    Clip in = clip_generate((ClipRecipe){SIDE * LEVELS, SIDE, AV_PIX_FMT_GRAY12, .count = 1});
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE * LEVELS; x++)
            frame_set_sample(in.frames[0], 0, x, y, x / SIDE);
    Clip out = run_chain("cas=1", "place=cpu", &in);
    for (int level = 0; level < LEVELS; level++)
        assert_int_equal(frame_sample(out.frames[0], 0, SIDE * level + 1, 1), level);
    clip_free(&in);
    clip_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(flat_areas_keep_every_level)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
