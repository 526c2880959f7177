/* A timed run does the work of the frames that it counts. */
#include "tests/support.h"

#include "base/json.h"
#include "pipeline/bench/timed_run.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/route/placement.h"

static void the_shortest_run_outlasts_the_queues_between_gpu_segments(void **state)
{
    (void)state;
    const Settings settings = {"gpu", {0}, 1, host_isa(), OPT_ALL - OPT_STREAMS};
    const VideoFormat format = frame_loop_format(64, 32, AV_PIX_FMT_GRAY8, true);
    FlnError error;
    ChainSpec spec;
    FrameLoop frame_loop;
    Route *route = NULL;
    TimedRun run = {.settings = settings, .frame_loop = &frame_loop};
    assert_true(spec_parse(&spec, "bwdif=0,cas,cas,cas,cas", &error) >= 0);
    assert_true(route_open(&route, &(RouteRequest){&spec, .in = format}, &error) >= 0);
    assert_true(placement_given(route, &settings, &run.placement, &error) >= 0);
    assert_true(frame_loop_generate(&frame_loop, &format, 3, &error) >= 0);
    assert_true(gpu_open(&run.gpu, settings.gpu, &error) >= 0);
    run.route = route;

    double fps;
    assert_true(timed_run_run(&run, 0, &fps, &error) >= 0);
    /* Five, give or take what the queues can hold. */
    assert_float_equal(json_number_at(json_object_get(run.split, "counts"), "upload"), 5, 2.9);

    timed_run_close(&run);
    gpu_release(&run.gpu);
    frame_loop_free(&frame_loop);
    route_close(&route);
    spec_free(&spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_shortest_run_outlasts_the_queues_between_gpu_segments)};
    return have_gpu() ? cmocka_run_group_tests(tests, NULL, NULL) : SKIPPED;
}
