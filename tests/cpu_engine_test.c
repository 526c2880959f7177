/* The queue of frames in a group on the CPU, and the strips that they follow each other by. */
#include "tests/support.h"

#include <stdio.h>

#include "pipeline/bench/frame_loop.h"
#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/cpu/schedule.h"

/* The caller closes its route. */
static StepRange last_stage(Route **route, const char *chain, int width, int height)
{
    const VideoFormat format = frame_loop_format(width, height, AV_PIX_FMT_YUV420P, true);
    ChainSpec spec;
    FlnError error;
    if (spec_parse(&spec, chain, &error) < 0 ||
        route_open(route, &(RouteRequest){&spec, .in = format}, &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    spec_free(&spec);
    return (StepRange){*route, (*route)->count - 1, 1};
}

static int depth_scaled(const char *chain, int width, int height, double scale)
{
    Route *route;
    const int depth = cpu_group_depth(4, last_stage(&route, chain, width, height), scale);
    route_close(&route);
    return depth;
}

static int depth_of(const char *chain, int width, int height)
{
    return depth_scaled(chain, width, height, 1);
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
    assert_true(depth_of("cas", 2, 16384) <= least + 1); /* nearly all padding */
}

static void a_scaled_size_has_the_depth_of_the_real_one(void **state)
{
    (void)state;
    assert_int_equal(depth_scaled("cas", 256, 144, 9), depth_of("cas", 768, 432));
    assert_int_equal(depth_scaled("cas", 2048, 1152, 1.0 / 64), depth_of("cas", 256, 144));
}

/* Whatever is queued must be finished before a run can end. */
static void slow_frames_do_not_queue_deeper(void **state)
{
    (void)state;
    Route *route;
    const StepRange range = last_stage(&route, "nlmeans=s=5:r=31,scale=16:16", 320, 240);
    Timings timings = {0};
    const Context context = {{.threads = 1}, NULL, &timings};
    FrameLoop frame_loop;
    Segment *group;
    FlnError error;
    assert_true(frame_loop_generate(&frame_loop, &route->in, 1, &error) >= 0);
    assert_int_equal(cpu_group_open(&group, &context, NULL, (StepRange){route, 0, route->count},
                                    (Allocator){0}, &error),
                     0);
    Carryover carryovers[] = {{{route->steps[0].stage}}, {{route->steps[1].stage}}};
    assert_int_equal(group->resume(group, carryovers, &error), 0);
    AVFrame *first;
    assert_int_equal(group->put(group, frame_loop_frame(&frame_loop, 0), &error), 0);
    assert_int_equal(group->take(group, &first, true, &error), 0);
    int queued = 0;
    while (group->has_room(group))
        assert_int_equal(group->put(group, frame_loop_frame(&frame_loop, ++queued), &error), 0);
    assert_in_range(queued, 1, cpu_group_depth(1, range, 1) / 4);
    av_frame_free(&first);
    group->close(group);
    carryover_close(&carryovers[0]);
    frame_loop_free(&frame_loop);
    route_close(&route);
}

static int moves_of(const char *chain)
{
    Route *route;
    Schedule schedule;
    FlnError error;
    assert_int_equal(schedule_build(&schedule, last_stage(&route, chain, 176, 144), &error), 0);
    const int moves = schedule.op_count;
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
        cmocka_unit_test(a_scaled_size_has_the_depth_of_the_real_one),
        cmocka_unit_test(slow_frames_do_not_queue_deeper),
        cmocka_unit_test(a_state_is_passed_on_in_short_strips),
        cmocka_unit_test(long_streams_keep_their_order_and_their_state)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
