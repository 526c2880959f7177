/* The cost model and the search, on the fixed profiles in samples/profiles. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/bench/frame_loop.h"
#include "pipeline/bench/timed_run.h"
#include "pipeline/plan/built_in.h"
#include "pipeline/plan/calibrate.h"
#include "pipeline/plan/search.h"
#include "pipeline/route/placement.h"

static const char *const machines[] = {"h100-host", "2009-quad-core-gtx260", "desktop-rtx4060"};

typedef struct Fixture {
    Profile profile;
    Route *route;
    Model model;
    Placement given;
} Fixture;

static Fixture fixture;

static const Model *set_up(int machine, const char *chain, int width, int threads,
                           Workload workload)
{
    char path[512] = FLN_SOURCE_DIR "/samples/profiles/";
    av_strlcatf(path, sizeof path, "%s.json", machines[machine]);
    const Settings settings = {"auto", {0}, threads};
    ChainSpec spec;
    FlnError error;
    route_close(&fixture.route);
    fixture.given = (Placement){0};
    if (profile_load(&fixture.profile, path, NULL, &error) < 0 ||
        spec_parse(&spec, chain, &error) < 0 ||
        route_open(&fixture.route,
                   &(RouteRequest){&spec, .in = frame_loop_format(width, width / 32 * 18,
                                                                  AV_PIX_FMT_YUV420P, true)},
                   &error) < 0 ||
        placement_given(fixture.route, &settings, &fixture.given, &error) < 0 ||
        model_open(&fixture.model, &fixture.profile, fixture.route, &settings, &workload, 1,
                   &error) < 0)
        fail_msg("%s: %s", chain, error.message);
    spec_free(&spec);
    return &fixture.model;
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%g is not %g", value, expected);
}

static double brute_force(const Model *model)
{
    double best = INFINITY;
    for (unsigned bits = 0; bits < 1U << model->route->count; bits++) {
        Placement placement = {0};
        bool honours_pins = true;
        for (int i = 0; i < model->route->count; i++) {
            placement.devices[i] = bits >> i & 1 ? DEVICE_GPU : DEVICE_CPU;
            honours_pins &=
                !fixture.given.devices[i] || fixture.given.devices[i] == placement.devices[i];
        }
        best = honours_pins ? fmin(best, search_score(model, &placement)) : best;
    }
    return best;
}

static double search_with(const Model *model, int exhaustive_steps)
{
    Placement placement = fixture.given;
    search_placement(model, &placement, exhaustive_steps);
    for (int i = 0; i < model->route->count; i++)
        assert_true(placement.devices[i] && (!fixture.given.devices[i] ||
                                             placement.devices[i] == fixture.given.devices[i]));
    return search_score(model, &placement);
}

static void the_search_matches_brute_force(void **state)
{
    (void)state;
    static const char *const stages[] = {"bwdif=0",
                                         "hqdn3d",
                                         "unsharp",
                                         "eq=1.2",
                                         "cas",
                                         "nlmeans=r=5",
                                         "scale=iw*3/4:-2",
                                         "scale=iw*5/4:-2",
                                         "crop=iw*3/4:ih*3/4",
                                         "hue=h=9",
                                         "eq@cpu=0.9",
                                         "cas@gpu",
                                         "negate"};
    uint32_t random = test_seed();
    for (int round = 0; round < 90; round++) {
        char chain[512] = "";
        for (unsigned count = 1 + random_next(&random) % 9; count; count--)
            av_strlcatf(chain, sizeof chain, "%s,",
                        stages[random_next(&random) % COUNT_OF(stages)]);
        const Workload workload = {round % 2 ? 0 : 1 << random_next(&random) % 14};
        const int width = 160 << random_next(&random) % 4, threads = 1 << random_next(&random) % 4;
        const Model *model = set_up(round % COUNT_OF(machines), chain, width, threads, workload);
        const double best = brute_force(model);
        if (search_with(model, EXHAUSTIVE_STEPS) != best || search_with(model, 0) > 1.05 * best)
            fail_msg("%s: the search missed the best placement", chain);
    }
}

static void assert_places(const Model *model, const char *expected)
{
    Placement placement = fixture.given;
    char letters[MAX_STAGES + 1];
    search_placement(model, &placement, EXHAUSTIVE_STEPS);
    placement_letters(model->route, &placement, letters);
    assert_string_equal(letters, expected);
}

static void choices_follow_size_length_and_work(void **state)
{
    (void)state;
    assert_places(set_up(0, "hqdn3d,cas", 1920, 4, (Workload){0}), "gg");
    assert_places(set_up(0, "hqdn3d,cas", 1920, 4, (Workload){25}), "cc");
    assert_places(set_up(0, "nlmeans", 1920, 4, (Workload){25}), "g");
    assert_places(set_up(0, "eq=1.2", 160, 4, (Workload){0}), "c");
    assert_places(set_up(0, "crop=iw/4:ih/4,cas", 3840, 1, (Workload){0}), "cg");
}

static Prediction predict_on(const Model *model, Device device)
{
    Placement placement = fixture.given;
    Prediction prediction;
    placement_fill(model->route, &placement, device);
    model_predict(model, &placement, &prediction);
    return prediction;
}

static void the_model_counts_what_the_engine_does(void **state)
{
    (void)state;
    const double single =
        predict_on(set_up(0, "bwdif=0,cas", 1920, 1, (Workload){0}), DEVICE_CPU).step_seconds[1];
    assert_near(
        predict_on(set_up(0, "bwdif=1,cas", 1920, 1, (Workload){0}), DEVICE_CPU).step_seconds[1] /
            single,
        2, 0.01);
    assert_int_equal(
        predict_on(set_up(0, "cas,cas,cas", 1920, 4, (Workload){0}), DEVICE_GPU).transit_count, 2);
    assert_int_equal(
        predict_on(set_up(0, "cas,cas@cpu,cas", 1920, 4, (Workload){0}), DEVICE_GPU).transit_count,
        4);
    assert_int_equal(
        predict_on(set_up(0, "yadif=1,yadif=1", 1920, 4, (Workload){0}), DEVICE_GPU).transit_count,
        2);
    assert_near(
        predict_on(set_up(0, "unsharp", 1920, 4, (Workload){0}), DEVICE_GPU).transits[0].bytes,
        1920 * 1080, 0.5);
    assert_int_equal(
        predict_on(set_up(0, "cas", 1920, 4, (Workload){.encode_cost = 1e-7}), DEVICE_CPU)
            .bottleneck,
        RESOURCE_CORES);
}

/* Fused stages pass rows on in the cache, and only the ends of the group touch memory. */
static void fusion_saves_trips_to_memory(void **state)
{
    (void)state;
    const double one =
        predict_on(set_up(0, "cas", 3840, 4, (Workload){0}), DEVICE_CPU).load[RESOURCE_MEMORY];
    const Prediction fused =
        predict_on(set_up(0, "cas,cas,cas", 3840, 4, (Workload){0}), DEVICE_CPU);
    fixture.model.settings.without = OPT_FUSE;
    const Prediction apart = predict_on(&fixture.model, DEVICE_CPU);
    assert_near(fused.load[RESOURCE_MEMORY] / one, 1, 0.01);
    assert_true(apart.load[RESOURCE_MEMORY] > 2.5 * one);
    assert_true(apart.chain_period > fused.chain_period);
}

static double slowing_by_contention(const char *chain)
{
    const Model *model = set_up(0, chain, 3840, 4, (Workload){0});
    fixture.profile.gpu.link_contention = 0;
    const double alone = predict_on(model, DEVICE_GPU).chain_period;
    fixture.profile.gpu.link_contention = 0.5;
    return predict_on(model, DEVICE_GPU).chain_period / alone;
}

static void a_contended_link_slows_only_chains_that_wait_for_it(void **state)
{
    (void)state;
    assert_true(slowing_by_contention("cas") > 1.3);
    assert_true(slowing_by_contention("nlmeans=r=31") < 1.05);
}

static void a_profile_that_lacks_a_stage_says_what_to_do(void **state)
{
    (void)state;
    const Settings settings = set_up(0, "cas", 640, 1, (Workload){0})->settings;
    fixture.profile.stage_count = 0;
    FlnError error;
    assert_true(model_open(&fixture.model, &fixture.profile, fixture.route, &settings,
                           &(Workload){0}, 1, &error) < 0);
    assert_true(strstr(error.message, "no figures for cas") &&
                strstr(error.message, "devices --save"));
}

/* The engine's own time for a frame, in passes over that frame's bytes. Only a copy
 * takes more than one. */
static double engine_passes_if(const char *chain, bool pads)
{
    set_up(0, chain, 1920, 1, (Workload){0});
    FlnError error;
    Model *model = &fixture.model;
    const Settings settings = model->settings;
    assert_int_equal(calibrate_lavfi(&fixture.profile, fixture.route, &settings, &error), 1);
    fixture.profile.lavfi[0].elapsed = fixture.profile.lavfi[0].processor = 0;
    fixture.profile.lavfi[0].pads = pads;
    assert_int_equal(
        model_open(model, &fixture.profile, fixture.route, &settings, &(Workload){0}, 1, &error),
        0);
    const Prediction prediction = predict_on(model, DEVICE_GPU);
    double own_work = prediction.load[RESOURCE_ENGINE];
    for (int i = 0; i < fixture.route->count; i++)
        own_work -= fixture.route->steps[i].stage ? 0 : prediction.step_seconds[i];
    return own_work * fixture.profile.cpu.stream_rate / (double)format_bytes(&fixture.route->in);
}

static double engine_passes(const char *chain)
{
    return engine_passes_if(chain, true);
}

static void only_frames_that_libavfilter_makes_are_copied_for_the_gpu(void **state)
{
    (void)state;
    assert_true(engine_passes("setpts=PTS,cas") < 1);
    assert_true(engine_passes("cas,negate,cas") < 1);
    assert_true(engine_passes("negate,cas") > 1);         /* the decoder still holds its frame */
    assert_true(engine_passes("cas@cpu,negate,cas") > 1); /* nothing tells the workers to pin it */
    const double once = engine_passes("cas,hflip=enable=1,cas");
    assert_true(once > 1);
    /* The copy takes the chroma too, though only luma crosses at first. */
    assert_true(engine_passes("hflip=enable=1,unsharp,unsharp@cpu,hue=s=2") < 1.5 * once);
}

static void only_frames_that_lack_padding_are_copied_for_the_workers(void **state)
{
    (void)state;
    assert_true(engine_passes_if("hflip=enable=1,cas@cpu", false) > 1);
    assert_true(engine_passes_if("hflip=enable=1,cas@cpu", true) < 1);
    assert_true(engine_passes_if("hflip=enable=1,stats@cpu", false) > 1); /* which writes nothing */
    assert_true(engine_passes_if("hflip=enable=1,crop@cpu=iw/2", false) <
                1);                                                     /* which reads nothing */
    assert_true(engine_passes_if("cas@cpu,negate,cas@cpu", false) < 1); /* the frame is ours */
}

/* Whether they have it depends on FFmpeg's version, so the engine says what is right. */
static void calibration_sees_whether_frames_are_padded(void **state)
{
    (void)state;
    static const char *const chains[] = {"hflip=enable=1,cas@cpu", "vflip=enable=1,cas@cpu",
                                         "setpts=PTS,cas@cpu"};
    for (int i = 0; i < COUNT_OF(chains); i++) {
        const Settings settings = set_up(0, chains[i], 640, 1, (Workload){0})->settings;
        FlnError error;
        FrameLoop frame_loop;
        TimedRun timed_run = {fixture.route, fixture.given, settings, .frame_loop = &frame_loop};
        double fps;
        assert_int_equal(calibrate_lavfi(&fixture.profile, fixture.route, &settings, &error), 1);
        assert_true(frame_loop_generate(&frame_loop, &fixture.route->in, 3, &error) >= 0);
        assert_true(timed_run_run(&timed_run, 0, &fps, &error) >= 0);
        const double copying = json_number_at(json_object_get(timed_run.split, "split"),
                                              activity_keys[ACTIVITY_HOST_COPIES]);
        assert_int_equal(fixture.profile.lavfi[0].pads > 0, copying == 0);
        timed_run_close(&timed_run);
        frame_loop_free(&frame_loop);
    }
}

static void calibration_waits_for_a_filter_that_drops_frames(void **state)
{
    (void)state;
    const Settings settings = set_up(0, "framestep=7,cas", 64, 1, (Workload){0})->settings;
    FlnError error;
    assert_int_equal(calibrate_lavfi(&fixture.profile, fixture.route, &settings, &error), 1);
    assert_true(fixture.profile.lavfi[0].passes_on > 0 && fixture.profile.lavfi[0].in_place > 0);
}

#define CHEAP "eq@cpu=contrast=1.1:saturation=1.1"

static void memory_costs_more_after_the_gpu(void **state)
{
    (void)state;
    double seconds[2];
    for (int i = 0; i < 2; i++) {
        const Model *model = set_up(0, i ? "cas," CHEAP : CHEAP, 960, 2, (Workload){0});
        fixture.profile.cpu.cold_rate = fixture.profile.cpu.cached_rate / 3;
        seconds[i] = predict_on(model, DEVICE_GPU).load[RESOURCE_MEMORY];
    }
    assert_near(seconds[1] / seconds[0], 2, 0.02); /* half of the bytes are read */
}

static void a_small_cache_is_soon_outgrown(void **state)
{
    (void)state;
    const Model *model = set_up(0, CHEAP, 1120, 2, (Workload){0});
    CpuProfile *cpu = &fixture.profile.cpu;
    cpu->cached_rate = 2 * cpu->stream_rate;
    const double roomy = predict_on(model, DEVICE_CPU).load[RESOURCE_MEMORY];
    cpu->cache_bytes = 2 << 20;
    assert_near(predict_on(model, DEVICE_CPU).load[RESOURCE_MEMORY] / roomy, 2, 0.02);
}

static void a_profile_may_lack_the_rates_of_cached_and_cold_frames(void **state)
{
    (void)state;
    const Model *model = set_up(0, CHEAP, 640, 4, (Workload){0});
    fixture.profile.cpu.cached_rate = 2 * fixture.profile.cpu.stream_rate;
    const double with_rates = predict_on(model, DEVICE_CPU).load[RESOURCE_MEMORY];
    json_t *saved = profile_to_json(&fixture.profile), *cpu = json_object_get(saved, "cpu");
    assert_int_equal(json_object_del(cpu, "cached_rate") | json_object_del(cpu, "cold_rate"), 0);
    FlnError error;
    assert_int_equal(profile_from_json(&fixture.profile, saved, &error), 0);
    json_decref(saved);
    assert_near(predict_on(model, DEVICE_CPU).load[RESOURCE_MEMORY] / with_rates, 2, 0.02);
}

static void passes_agree_on_medians_but_on_the_best_arithmetic(void **state)
{
    (void)state;
    static Profile passes[MAX_PASSES], agreed;
    static const double values[] = {2, 3, 1};
    set_up(0, "cas", 640, 1, (Workload){0});
    for (int i = 0; i < COUNT_OF(values); i++) {
        Profile *pass = &passes[i];
        *pass = fixture.profile;
        pass->cpu.stream_rate = pass->stages[1].gpu_large = pass->stages[1].cpu_cached =
            pass->scaling[1].computing = values[i];
    }
    profile_combine(&agreed, passes, COUNT_OF(values));
    assert_true(agreed.cpu.stream_rate == 2 && agreed.stages[1].gpu_large == 2);
    assert_true(agreed.stages[1].cpu_cached == 1 && agreed.scaling[1].computing == 3);
}

static void the_built_in_profile_prices_a_stage_that_it_lacks(void **state)
{
    (void)state;
    const Settings settings = set_up(0, "cas", 640, 1, (Workload){0})->settings;
    FlnError error;
    assert_int_equal(profile_built_in(&fixture.profile, &settings, &error), 0);
    const StageClass newcomer = {"newcomer"};
    Stage stage = *fixture.route->steps[0].stage;
    StageCost cost;
    stage.class = &newcomer;
    assert_true(profile_stage(&fixture.profile, &stage, &cost) && cost.cpu_cached > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_matches_brute_force),
        cmocka_unit_test(choices_follow_size_length_and_work),
        cmocka_unit_test(the_model_counts_what_the_engine_does),
        cmocka_unit_test(fusion_saves_trips_to_memory),
        cmocka_unit_test(a_contended_link_slows_only_chains_that_wait_for_it),
        cmocka_unit_test(a_profile_that_lacks_a_stage_says_what_to_do),
        cmocka_unit_test(only_frames_that_libavfilter_makes_are_copied_for_the_gpu),
        cmocka_unit_test(only_frames_that_lack_padding_are_copied_for_the_workers),
        cmocka_unit_test(calibration_sees_whether_frames_are_padded),
        cmocka_unit_test(calibration_waits_for_a_filter_that_drops_frames),
        cmocka_unit_test(memory_costs_more_after_the_gpu),
        cmocka_unit_test(the_built_in_profile_prices_a_stage_that_it_lacks),
        cmocka_unit_test(a_small_cache_is_soon_outgrown),
        cmocka_unit_test(a_profile_may_lack_the_rates_of_cached_and_cold_frames),
        cmocka_unit_test(passes_agree_on_medians_but_on_the_best_arithmetic)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    route_close(&fixture.route);
    return failures;
}
