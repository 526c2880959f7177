/* The queue of frames in a group on the CPU, and the strips that they follow each other by. */
#include "tests/support.h"

#include <stdio.h>

#include "pipeline/cpu/group.h"
#include "pipeline/cpu/schedule.h"
#include "pipeline/footage.h"

/* The caller closes its route. */
static Stretch last_stage(Route **route, const char *chain, int width, int height)
{
    const VideoFormat format = footage_format(width, height, AV_PIX_FMT_YUV420P, true);
    ChainSpec spec;
    FlnError error;
    if (spec_parse(&spec, chain, &error) < 0 ||
        route_open(route, &(RouteRequest){&spec, .in = format}, &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    spec_free(&spec);
    return (Stretch){*route, (*route)->count - 1, 1};
}

static int depth_of(const char *chain, int width, int height)
{
    Route *route;
    const int depth = cpu_group_depth(4, last_stage(&route, chain, width, height));
    route_close(&route);
    return depth;
}

static void only_frames_that_hold_little_memory_queue_deeper(void **state)
{
    (void)state;
    const int least = depth_of("cas", 7680, 4320);
    assert_int_equal(depth_of("cas", 1920, 1080), least);
    assert_int_equal(depth_of("cas", 16, 16), cpu_group_most_depth(4));
    assert_true(depth_of("cas", 176, 144) > 2 * least);
    assert_int_equal(depth_of("scale=1920:1080", 176, 144), least);
    assert_int_equal(depth_of("crop=176:144,bwdif", 7680, 4320), least);
}

static int moves_of(const char *chain)
{
    Route *route;
    Schedule schedule;
    FlnError error;
    assert_int_equal(schedule_build(&schedule, last_stage(&route, chain, 176, 144), &error), 0);
    const int moves = schedule.move_count;
    schedule_free(&schedule);
    route_close(&route);
    return moves;
}

static void a_state_is_passed_on_in_short_strips(void **state)
{
    (void)state;
    assert_true(moves_of("hqdn3d") > 2 * moves_of("cas"));
}

/* Long enough to go round the deepest queue twice, and at sizes whose jobs are done on the spot,
 * are slept through, and are waited for one by one. */
static void long_streams_keep_their_order_and_their_state(void **state)
{
    (void)state;
    static const char chain[] = "hqdn3d,unsharp,bwdif=0,hqdn3d=9,negate,eq=1.2";
    enum { MOST_THREADS = 9, FRAMES = 120 };
    assert_true(FRAMES > 2 * cpu_group_most_depth(MOST_THREADS));
    for (int side = 16; side <= 256; side *= 2) {
        Clip in = clip_of_noise(side, side, AV_PIX_FMT_YUV420P, FRAMES);
        Clip plain = run_chain(chain, "isa=c threads=1 without=all", &in);
        assert_int_equal(plain.count, FRAMES);
        for (int threads = 1; threads <= MOST_THREADS; threads *= 3) {
            char options[32];
            (void)snprintf(options, sizeof options, "threads=%d", threads);
            Clip out = run_chain(chain, options, &in);
            assert_same_clips(&out, &plain, options);
            for (int i = 0; i < FRAMES; i++)
                assert_int_equal(out.frames[i]->pts, i);
            clip_free(&out);
        }
        clip_free(&plain);
        clip_free(&in);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_frames_that_hold_little_memory_queue_deeper),
        cmocka_unit_test(a_state_is_passed_on_in_short_strips),
        cmocka_unit_test(long_streams_keep_their_order_and_their_state)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
