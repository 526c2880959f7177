#include "tests/support.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "pipeline/engine/engine.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/route/placement.h"
#include "study/stages/stages.h"
#include "study/stages/stencil.h"

static const Log quiet;
static const char *const memories[] = {"global", "shared", "conflicts"};
static const char *const methods[] = {"barriers", "shuffles", "serial"};

typedef struct Filtered {
    Clip clip;
    json_t *metrics;
} Filtered;

static int try_route(Route **route, const char *chain, VideoFormat in, FlnError *error)
{
    ChainSpec spec;
    assert_int_equal(spec_parse(&spec, chain, error), 0);
    const RouteRequest request = {&spec, .extra_classes = study_stage_classes, .in = in,
                                  .log = &quiet};
    const int status = route_open(route, &request, error);
    spec_free(&spec);
    return status;
}

static Route *open_route(const char *chain, VideoFormat in)
{
    Route *route;
    FlnError error;
    if (try_route(&route, chain, in, &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    return route;
}

static int pump(Engine *engine, const Clip *in, Clip *out, FlnError *error)
{
    for (int sent = 0;;) {
        const int status = engine_take(engine, &out->frames[out->count], error);
        if (status == AVERROR(EAGAIN))
            TRY(engine_put(engine, sent < in->count ? av_frame_clone(in->frames[sent++]) : NULL,
                           error));
        else if (status < 0)
            return status == AVERROR_EOF ? 0 : status;
        else
            out->count++;
    }
}

/* On the CPU if `gpu` is NULL. */
static Filtered run(const char *chain, Gpu *gpu, const Clip *in)
{
    Route *route = open_route(chain, frame_format(in->frames[0]));
    Placement placement = {0};
    placement_fill(route, &placement, gpu ? DEVICE_GPU : DEVICE_CPU);
    Timings timings = {0};
    Metrics metrics = {json_array()};
    const Context context = {settings_default(), &quiet, &timings, gpu, &metrics};
    Filtered outcome = {.metrics = metrics.rows};
    Engine *engine;
    FlnError error;
    if (engine_open(&engine, &context, route, &placement, &error) < 0 ||
        pump(engine, in, &outcome.clip, &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    engine_close(&engine);
    route_close(&route);
    return outcome;
}

static void outcome_free(Filtered *outcome)
{
    clip_free(&outcome->clip);
    json_decref(outcome->metrics);
}

static void check_stencils(Gpu *gpu, Clip in)
{
    static const int launches[] = {1, 7, 256};
    Clip expected = run_chain("unsharp=3:3:1", "", &in);
    for (int memory = 0; memory < COUNT_OF(memories); memory++) {
        for (int block = 64; block <= 512; block *= 2) {
            for (int i = 0; i < COUNT_OF(launches); i++) {
                char chain[80];
                (void)snprintf(chain, sizeof chain, "stencil=memory=%s:block=%d:launches=%d",
                               memories[memory], block, launches[i]);
                Filtered got = run(chain, gpu, &in);
                assert_same_clips(&got.clip, &expected, chain);
                outcome_free(&got);
            }
        }
    }
    clip_free(&expected);
    clip_free(&in);
}

static void stencils_give_the_bytes_of_unsharp(Gpu *gpu)
{
    check_stencils(gpu, clip_of_noise(1, 1, AV_PIX_FMT_GRAY8, 1));
    check_stencils(gpu, clip_of_noise(64, 32, AV_PIX_FMT_GRAY8, 1));
    check_stencils(gpu, clip_of_noise(33, 17, AV_PIX_FMT_YUVA420P, 3));
    check_stencils(gpu, clip_of_noise(255, 67, AV_PIX_FMT_YUV422P, 1));
}

static double y_mean(const Filtered *outcome, int frame)
{
    const json_t *mean = json_object_get(json_array_get(outcome->metrics, (size_t)frame), "y_mean");
    assert_true(json_is_number(mean));
    return json_number_value(mean);
}

static void check_method(Gpu *gpu, const char *method, const Clip *in)
{
    Filtered expected = run("stats", NULL, in);
    for (int block = 128; block <= 512; block *= 2) {
        char chain[80];
        (void)snprintf(chain, sizeof chain, "reduce=method=%s:block=%d", method, block);
        Filtered got = run(chain, gpu, in);
        assert_int_equal(got.clip.count, in->count);
        for (int frame = 0; frame < in->count; frame++)
            if (y_mean(&got, frame) != y_mean(&expected, frame))
                fail_msg("%s at %dx%d: %.17g, not %.17g", chain, in->frames[0]->width,
                         in->frames[0]->height, y_mean(&got, frame), y_mean(&expected, frame));
        outcome_free(&got);
    }
    outcome_free(&expected);
}

static void reductions_give_the_mean_of_stats(Gpu *gpu)
{
    Clip small[] = {clip_of_noise(1, 1, AV_PIX_FMT_GRAY8, 1),
                    clip_of_noise(32, 32, AV_PIX_FMT_GRAY8, 3),
                    clip_of_noise(131, 67, AV_PIX_FMT_YUV420P, 2)};
    for (int i = 0; i < COUNT_OF(small); i++) {
        for (int method = 0; method < COUNT_OF(methods); method++)
            check_method(gpu, methods[method], &small[i]);
        clip_free(&small[i]);
    }
    /* Long loops of unequal length, whose steps wrap round the rows, and a total over 32 bits. */
    Clip large = clip_of_noise(8191, 4201, AV_PIX_FMT_GRAY8, 1);
    check_method(gpu, "serial", &large);
    clip_free(&large);
}

/* The range must matter, or the devices would agree on nothing in particular. */
static void searches_agree(Gpu *gpu)
{
    static const char *const chains[] = {"search", "search=4", "search=24"};
    Clip in = clip_of_noise(90, 70, AV_PIX_FMT_YUV420P, 3);
    json_t *before = NULL;
    for (int i = 0; i < COUNT_OF(chains); i++) {
        Filtered expected = run(chains[i], NULL, &in), got = run(chains[i], gpu, &in);
        assert_true(json_equal(got.metrics, expected.metrics) && !json_equal(got.metrics, before));
        json_decref(before);
        before = json_incref(got.metrics);
        outcome_free(&expected);
        outcome_free(&got);
    }
    json_decref(before);
    clip_free(&in);
}

static void the_cpu_matches_the_product(void **state)
{
    (void)state;
    stencils_give_the_bytes_of_unsharp(NULL);
    reductions_give_the_mean_of_stats(NULL);
}

static void the_gpu_matches_the_product(void **state)
{
    (void)state;
    if (!have_gpu())
        skip();
    Gpu *gpu = test_gpu();
    stencils_give_the_bytes_of_unsharp(gpu);
    reductions_give_the_mean_of_stats(gpu);
    searches_agree(gpu);
}

static VideoFormat square(int side, enum AVPixelFormat pix_fmt)
{
    VideoFormat format = {side, side, .time_base = {1, 25}, .frame_rate = {25, 1}};
    format_set_pix_fmt(&format, pix_fmt);
    return format;
}

/* Valid until the next call. */
static const LaunchList *launches_of(const char *chain, int side)
{
    static LaunchList list;
    Route *route = open_route(chain, square(side, AV_PIX_FMT_GRAY8));
    const Stage *stage = route->steps[0].stage;
    list.count = 0;
    stage->class->describe_launches(stage, &list);
    route_close(&route);
    return &list;
}

static void more_launches_share_the_same_blocks(void **state)
{
    (void)state;
    const LaunchList *list = launches_of("stencil=block=128:launches=256", 200);
    assert_int_equal(list->count, 256);
    int blocks = 0;
    for (int i = 0; i < list->count; i++) {
        assert_in_range(list->launches[i].grid[0], 1, 2);
        assert_int_equal(list->launches[i].block[0] * list->launches[i].block[1], 128);
        blocks += list->launches[i].grid[0];
    }
    assert_int_equal(blocks, launches_of("stencil=block=128", 200)->launches[0].grid[0]);
    assert_int_equal(launches_of("stencil=block=256:launches=256", 64)->count, 16);
}

static int banks_of_a_warp(const char *chain)
{
    StencilLaunch args;
    memcpy(&args, launches_of(chain, 64)->launches[0].arguments, sizeof args);
    unsigned banks = 0;
    for (int lane = 0; lane < 32; lane++)
        banks |= 1U << (lane * args.right % 32);
    return av_popcount(banks);
}

static void conflicts_put_a_warp_in_one_bank(void **state)
{
    (void)state;
    assert_int_equal(banks_of_a_warp("stencil=shared"), 32);
    assert_int_equal(banks_of_a_warp("stencil=conflicts"), 1);
}

static void assert_route_refused(const char *chain, enum AVPixelFormat pix_fmt, const char *words)
{
    Route *route;
    FlnError error;
    assert_int_equal(try_route(&route, chain, square(64, pix_fmt), &error), FLN_ERROR_USAGE);
    if (!strstr(error.message, words))
        fail_msg("%s: %s", chain, error.message);
}

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_route_refused("stencil", AV_PIX_FMT_YUV420P10, "8-bit");
    assert_route_refused("reduce", AV_PIX_FMT_GRAY12, "8-bit");
    assert_route_refused("stencil=block=96", AV_PIX_FMT_GRAY8, "power of two");
    assert_route_refused("reduce=block=384", AV_PIX_FMT_GRAY8, "power of two");
    assert_route_refused("reduce=block=64", AV_PIX_FMT_GRAY8, "128");
    assert_route_refused("stencil=launches=257", AV_PIX_FMT_GRAY8, "256");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_matches_the_product),
        cmocka_unit_test(the_gpu_matches_the_product),
        cmocka_unit_test(more_launches_share_the_same_blocks),
        cmocka_unit_test(conflicts_put_a_warp_in_one_bank),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
