/* The stage contract on both engines, through the stage in tests/contract/. */
#include "tests/support.h"

#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/bench/frame_loop.h"
#include "pipeline/chain.h"
#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/gpu/shape.h"
#include "pipeline/route/reach.h"
#include "tests/contract/contract.h"

enum { WIDTH = 10, HEIGHT = 6, LONGEST = 31 };

static int define_sample(const Clip *in, Reach reach, int output, int plane, int x, int y)
{
    const int number = output / reach.outputs;
    uint32_t blend = 0, analysis = 0;
    for (int offset = -reach.before; offset <= reach.after; offset++) {
        const AVFrame *frame = in->frames[av_clip(number + offset, 0, in->count - 1)];
        blend += contract_weight(offset) * (uint32_t)frame_sample(frame, plane, x, y);
        for (int i = 0; i < WIDTH; i++)
            analysis += contract_weight(offset) * (uint32_t)frame_sample(frame, 0, i, y);
    }
    const FrameFacts facts = {(uint8_t)FFMIN(number, reach.before),
                              (uint8_t)FFMIN(in->count - 1 - number, reach.after),
                              .first = output == 0, .second_field = output % reach.outputs};
    return contract_pixel(blend, analysis, facts, 255);
}

/* The stage's output, straight from the whole clip and with no engine. */
static Clip define(const Clip *in, Reach reach)
{
    Clip out = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV444P, in->count * reach.outputs);
    for (int i = 0; i < out.count; i++)
        for (int plane = 0; plane < 3; plane++)
            for (int at = 0; at < WIDTH * HEIGHT; at++)
                frame_set_sample(out.frames[i], plane, at % WIDTH, at / WIDTH,
                                 define_sample(in, reach, i, plane, at % WIDTH, at / WIDTH));
    return out;
}

static void assert_follows_definition(const Reach *reaches, int stages, const char *options,
                                      int frames)
{
    char chain[256] = "";
    Clip in = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV444P, frames);
    Clip expected = clip_of_noise(WIDTH, HEIGHT, AV_PIX_FMT_YUV444P, frames);
    for (const Reach *reach = reaches; reach < reaches + stages; reach++) {
        av_strlcatf(chain, sizeof chain, "%scontract=%d:%d:%d", *chain ? "," : "", reach->before,
                    reach->after, reach->outputs);
        Clip next = define(&expected, *reach);
        clip_free(&expected);
        expected = next;
    }
    Clip actual = run_chain(chain, options, &in), plain = run_chain(chain, "threads=1", &in);
    assert_int_not_equal(plain.metrics, 0);
    expected.metrics = plain.metrics;
    av_strlcatf(chain, sizeof chain, " (%s), %d frames", options, frames);
    assert_same_clips(&actual, &expected, chain);
    for (int i = 0; i < actual.count; i++)
        assert_int_equal(actual.frames[i]->pts, i);
    clip_free(&in);
    clip_free(&expected);
    clip_free(&actual);
    clip_free(&plain);
}

static void assert_all_reaches_follow(const char *options)
{
    static const Reach reaches[] = {{3, 3, 2}, {4, 4, 1}, {0, 2, 2}, {1, 0, 1}, {0, 0, 2}};
    static const int lengths[] = {1, 2, 3, 4, 8, 16, LONGEST};
    for (int length = 0; length < COUNT_OF(lengths); length++) {
        for (int i = 0; i < COUNT_OF(reaches); i++)
            assert_follows_definition(&reaches[i], 1, options, lengths[length]);
        assert_follows_definition(reaches, 3, options, lengths[length]);
    }
}

static void the_cpu_follows_the_definition(void **state)
{
    (void)state;
    assert_all_reaches_follow("threads=1");
    assert_all_reaches_follow("threads=5");
}

static void the_gpu_follows_the_definition(void **state)
{
    (void)state;
    if (!have_gpu())
        skip();
    assert_all_reaches_follow("place=gpu");
    assert_all_reaches_follow("place=gpu without=overlap");
    static const Reach reaches[] = {{3, 3, 2}, {3, 3, 1}, {2, 1, 1}};
    assert_follows_definition(reaches, 3, "place=gcg", LONGEST);
    assert_follows_definition(reaches, 3, "place=gpu without=all", LONGEST);
}

/* Large enough that the side pass goes to the workers, and fused with the stages after it. */
static void workers_wait_for_side_data(void **state)
{
    (void)state;
    static const char chain[] = "contract,hqdn3d,contract=outputs=1,unsharp";
    Clip in = clip_of_noise(160, 96, AV_PIX_FMT_YUV420P10, 60);
    Clip plain = run_chain(chain, "threads=1 without=all", &in),
         threaded = run_chain(chain, "threads=7", &in);
    assert_same_clips(&threaded, &plain, chain);
    clip_free(&in);
    clip_free(&plain);
    clip_free(&threaded);
}

static void note(void *opaque, FlnLevel level, const char *text)
{
    av_strlcatf(opaque, 256, "%s%s\n", level == FLN_LEVEL_NOTICE ? "" : "warning: ", text);
}

static void a_stream_ends_with_one_summary_across_changes_of_size(void **state)
{
    (void)state;
    Clip in = {0}, out = {0};
    for (; in.count < 4; in.count++) {
        AVFrame *frame = in.frames[in.count] =
            frame_create(in.count ? 8 : 16, in.count ? 2 : 4, AV_PIX_FMT_GRAY8);
        memset(frame->data[0], in.count ? 20 : 10,
               (size_t)frame->linesize[0] * (size_t)frame->height);
        frame->pts = in.count;
    }
    char notices[256] = "";
    const ChainConfig config = {"contract",
                                {"cpu", {0}, 2},
                                {{.message = note, .opaque = notices}},
                                .extra_classes = test_stage_classes,
                                .time_base = {1, 25}};
    FlnChain *chain;
    FlnError error;
    assert_true(chain_open(&chain, &config, &error) >= 0 &&
                pump_chain(chain, &in, &out, &error) >= 0);
    assert_string_equal(notices, "contract: the mean luma was 17.5.\n");
    fln_chain_close(&chain);
    assert_string_equal(notices, "contract: the mean luma was 17.5.\n");
    clip_free(&in);
    clip_free(&out);
}

static Route *open_route(const char *chain)
{
    ChainSpec spec;
    Route *route = NULL;
    FlnError error;
    if (spec_parse(&spec, chain, &error) < 0 ||
        route_open(&route,
                   &(RouteRequest){&spec, .extra_classes = test_stage_classes,
                                   .in = frame_loop_format(176, 144, AV_PIX_FMT_YUV420P, true)},
                   &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    spec_free(&spec);
    return route;
}

static void queues_and_batches_count_side_data_and_scratch(void **state)
{
    (void)state;
    Route *light = open_route("contract"),
          *heavy = open_route("contract=padding=10,contract=outputs=1:padding=10");
    const Settings settings = settings_default();
    assert_int_equal(gpu_batch_size(&settings, (StepRange){light, 0, 1}), SMALL_BATCH);
    assert_int_equal(gpu_batch_size(&settings, (StepRange){heavy, 0, 1}), 2);
    assert_int_equal(gpu_batch_size(&settings, (StepRange){heavy, 0, 2}), 1);
    assert_true(cpu_group_depth(4, (StepRange){light, 0, 1}, 1) > 30);
    assert_true(cpu_group_depth(4, (StepRange){heavy, 0, 1}, 1) < 10);
    route_close(&light);
    route_close(&heavy);
}

static void reaches_add_up_in_input_frames(void **state)
{
    (void)state;
    Route *route = open_route("bwdif=0,eq,framestep=3,contract=before=2:after=4");
    const Reach reach = route_reach(route);
    assert_int_equal(reach.before, 1 + 3 * 2);
    assert_int_equal(reach.after, 1 + 3 * 4);
    route_close(&route);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_follows_the_definition),
        cmocka_unit_test(the_gpu_follows_the_definition),
        cmocka_unit_test(workers_wait_for_side_data),
        cmocka_unit_test(a_stream_ends_with_one_summary_across_changes_of_size),
        cmocka_unit_test(queues_and_batches_count_side_data_and_scratch),
        cmocka_unit_test(reaches_add_up_in_input_frames)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
