#include "tests/support.h"

static Scan scan_of(const AVFrame *frame)
{
    if (!frame_is_interlaced(frame))
        return SCAN_PROGRESSIVE;
    return frame_is_top_first(frame) ? SCAN_TOP_FIRST : SCAN_BOTTOM_FIRST;
}

static void an_odd_offset_reverses_the_field_order(void **state)
{
    (void)state;
    static const struct {
        const char *chain;
        bool swaps;
    } cases[] = {
        {"crop=8:8:0:3", true},      {"crop=8:8:2:2", false},
        {"pad=20:20:0:1", true},     {"pad=20:20:1:2", false},
        {"cas,pad=20:20:0:1", true}, {"crop=8:8:0:1,pad=20:20:0:3", false},
    };
    static const Scan reversed[] = {SCAN_PROGRESSIVE, SCAN_BOTTOM_FIRST, SCAN_TOP_FIRST};
    for (Scan scan = SCAN_PROGRESSIVE; scan <= SCAN_BOTTOM_FIRST; scan++) {
        Clip in = clip_generate((ClipRecipe){16, 16, AV_PIX_FMT_YUV444P, 1, .scan = scan});
        for (int i = 0; i < COUNT_OF(cases); i++) {
            for (int on_gpu = 0; on_gpu <= have_gpu(); on_gpu++) {
                Clip out = run_chain(cases[i].chain, on_gpu ? "place=gpu" : "place=cpu", &in);
                assert_int_equal(scan_of(out.frames[0]), cases[i].swaps ? reversed[scan] : scan);
                clip_free(&out);
            }
        }
        clip_free(&in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_odd_offset_reverses_the_field_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
