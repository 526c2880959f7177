#include "tests/support/shots.h"

#include <math.h>
#include <stdlib.h>

#include "filters/motion/motion.h"

/* The GPU's filter rests on this, and the stand-in driver does not use floats. */
static void no_product_of_a_tap_lies_halfway(void **state)
{
    (void)state;
    const int peak = (1 << WORD_BITS) - 1;
    for (int phase = 0; phase <= PHASES; phase++) {
        const int16_t *taps = negated_taps(phase);
        int total = 0, least = MIRROR, most = MIRROR;
        for (int tap = 0; tap < TAPS; tap++) {
            for (int word = -peak; word <= peak; word++)
                assert_int_not_equal(word * taps[tap] & 32767, 16384);
            total += taps[tap];
            *(taps[tap] < 0 ? &least : &most) += scale_word(peak, taps[tap]);
        }
        assert_int_equal(total, -32768);
        assert_true(least >= -peak && most <= peak);
    }
}

static bool has_texture(const AVFrame *frame, int i, int j)
{
    int least = 255, most = 0;
    for (int y = 0; y < BLOCK; y++) {
        const int sample = frame_sample(frame, 0, block_origin(i) + BLOCK / 2, block_origin(j) + y);
        least = FFMIN(least, sample);
        most = FFMAX(most, sample);
    }
    return most - least > 10;
}

/* Of the textured blocks that stay in the picture, the share that is within a quarter sample. */
static double share_found(Shot shot, int refined, double x, double y)
{
    Clip clip = shot_film(shot, 256, 192, AV_PIX_FMT_GRAY8, 2);
    const VideoFormat format = frame_format(clip.frames[0]);
    const MotionPlan plan =
        motion_plan(&format, 1, 1, (Neighbours){1, refined}, motion_usual_width(&format));
    int16_t *sides[2];
    for (int i = 0; i < 2; i++) {
        assert_non_null(sides[i] = allocate_aligned(motion_side_size(&plan)));
        const Rows in[MAX_PLANES] = {{clip.frames[i]->data[0], clip.frames[i]->linesize[0], -1}};
        motion_make_pictures(&plan, &motion_functions_c, in, sides[i]);
    }
    MotionVector *vectors = allocate_aligned((size_t)plan.vector_count * sizeof *vectors);
    assert_non_null(vectors);
    motion_search(&plan, &motion_functions_c, &(Pictures){sides[1], {sides[0]}}, vectors);
    const VectorGrid grid = plan.grids[0];
    int found = 0, count = 0;
    for (int j = 2; j < grid.down - 4; j++) {
        for (int i = 2; i < grid.across - 5; i++) {
            if (!has_texture(clip.frames[1], i, j))
                continue;
            count++;
            const MotionVector vector = vectors[vector_index(grid, 0, i, j)];
            found += hypot(vector.x - x * PHASES, vector.y - y * PHASES) <= PHASES / 4.0;
        }
    }
    free(sides[0]);
    free(sides[1]);
    free(vectors);
    clip_free(&clip);
    return (double)found / count;
}

static void the_search_finds_a_pan_to_a_quarter_sample(void **state)
{
    (void)state;
    for (int refined = 0; refined < 2; refined++) {
        assert_true(share_found(SHOT_PAN, refined, 1.3, 0.4) > 0.95);
        assert_true(share_found(SHOT_FAST_PAN, refined, 14.3, 4.4) > 0.95);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_product_of_a_tap_lies_halfway),
        cmocka_unit_test(the_search_finds_a_pan_to_a_quarter_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
