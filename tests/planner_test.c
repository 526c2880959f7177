/* The cost model, the search and close calls, on the fixed profiles in samples/profiles. */
#include "tests/support.h"

#include <math.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/footage.h"
#include "pipeline/placement.h"
#include "pipeline/plan/calibrate.h"
#include "pipeline/plan/explain.h"
#include "pipeline/plan/runoff.h"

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
    const Settings settings = {"auto", 0, threads};
    ChainSpec spec;
    FlnError error;
    route_close(&fixture.route);
    fixture.given = (Placement){0};
    if (profile_load(&fixture.profile, path, &error) < 0 || spec_parse(&spec, chain, &error) < 0 ||
        route_open(&fixture.route,
                   &(RouteRequest){&spec, .in = footage_format(width, width / 32 * 18,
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
    Shortlist list;
    search_placements(model, &fixture.given, exhaustive_steps, &list);
    for (int i = 1; i < list.count; i++)
        assert_true(search_score(model, &list.placements[i - 1]) <=
                        search_score(model, &list.placements[i]) &&
                    !placement_equals(&list.placements[i - 1], &list.placements[i]));
    const Placement placement = list.placements[0];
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
    Contest contest;
    char letters[MAX_STAGES + 1];
    contest_decide(&contest, model, &fixture.given);
    placement_letters(model->route, contest_choice(&contest), letters);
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
    assert_near(
        predict_on(set_up(0, "unsharp", 1920, 4, (Workload){0}), DEVICE_GPU).transits[0].bytes,
        1920 * 1080, 0.5);
    const double fused =
        predict_on(set_up(0, "cas,cas,cas", 1920, 4, (Workload){0}), DEVICE_CPU).chain_period;
    fixture.model.settings.without = OPT_FUSE;
    assert_true(predict_on(&fixture.model, DEVICE_CPU).chain_period >= fused);
    assert_int_equal(
        predict_on(set_up(0, "cas", 1920, 4, (Workload){.encode_cost = 1e-7}), DEVICE_CPU)
            .bottleneck,
        RESOURCE_CORES);
}

/* Whether the engine is predicted to copy the filter's output into pinned memory. */
static bool is_staged(const char *chain)
{
    set_up(0, chain, 1920, 1, (Workload){0});
    FlnError error;
    Model *model = &fixture.model;
    const Settings settings = model->settings;
    assert_int_equal(calibrate_foreign(&fixture.profile, fixture.route, &settings, &error), 1);
    fixture.profile.foreign[0].elapsed = fixture.profile.foreign[0].processor = 0;
    assert_int_equal(
        model_open(model, &fixture.profile, fixture.route, &settings, &(Workload){0}, 1, &error),
        0);
    return predict_on(model, DEVICE_GPU).bottleneck == RESOURCE_ENGINE;
}

static void only_frames_that_libavfilter_makes_are_copied_for_the_card(void **state)
{
    (void)state;
    assert_false(is_staged("setpts=PTS,cas"));
    assert_false(is_staged("cas,negate,cas"));
    assert_true(is_staged("negate,cas")); /* the decoder still holds its frame */
    assert_true(is_staged("cas,hflip,cas"));
}

static Contest decide(void)
{
    Contest contest;
    contest_decide(&contest, &fixture.model, &fixture.given);
    return contest;
}

static void only_rivals_that_could_shorten_the_job_contend(void **state)
{
    (void)state;
    set_up(0, "cas", 128, 1, (Workload){0});
    assert_true(decide().count == 2 && decide().needs_runoff);
    set_up(0, "cas", 128, 1, (Workload){100});
    assert_true(decide().count == 1 && !decide().needs_runoff);
    set_up(0, "cas", 128, 1, (Workload){.encode_cost = 1e-6});
    assert_int_equal(decide().count, 1);
    set_up(0, "cas", 1920, 1, (Workload){0});
    assert_int_equal(decide().count, 1);
}

static Contest decide_with_times(double favourite, double rival)
{
    Contest contest = decide();
    contest.contenders[0].timed = favourite;
    contest.contenders[1].timed = rival;
    contest_record(&contest, &fixture.model, &fixture.profile);
    return decide();
}

static void times_overrule_the_model_for_their_own_job_alone(void **state)
{
    (void)state;
    assert_places(set_up(0, "cas", 128, 1, (Workload){0}), "g");
    assert_int_equal(decide_with_times(20e-6, 19.9e-6).winner, 0);
    assert_int_equal(decide_with_times(20e-6, 0).winner, 0);
    assert_int_equal(decide_with_times(0, 1e-6).winner, 0);
    const Contest contest = decide_with_times(20e-6, 15e-6);
    assert_true(contest.winner == 1 && !contest.needs_runoff && fixture.profile.timed_count == 2);

    json_t *plan = explain_plan(&fixture.model, &fixture.given, &contest);
    assert_string_equal(json_text_at(plan, "placement"), "c");
    assert_non_null(
        strstr(json_text_at(plan, "reason"), "took 0.015 ms this way, and 0.020 ms as g"));
    assert_near(json_number_at(plan, "predicted_fps") * contest.contenders[1].predicted, 1, 1e-4);
    json_decref(plan);

    FlnError error;
    json_t *saved = profile_to_json(&fixture.profile);
    static const struct {
        const char *chain;
        int width, threads;
        bool is_same;
    } jobs[] = {{"cas", 128, 1, true}, {"cas=0.3", 128, 1}, {"cas", 130, 1}, {"cas", 128, 2}};
    for (int i = 0; i < COUNT_OF(jobs); i++) {
        set_up(0, jobs[i].chain, jobs[i].width, jobs[i].threads, (Workload){0});
        assert_int_equal(profile_from_json(&fixture.profile, saved, &error), 0);
        assert_int_equal(decide().needs_runoff, !jobs[i].is_same);
    }
    set_up(0, "cas", 128, 1, (Workload){0});
    assert_int_equal(profile_from_json(&fixture.profile, saved, &error), 0);
    fixture.route->steps[0].in.frame_rate.num++;
    assert_true(decide().needs_runoff);
    json_decref(saved);
}

static void the_oldest_times_make_room(void **state)
{
    (void)state;
    set_up(0, "cas", 128, 1, (Workload){0});
    for (int i = 0; i <= MAX_TIMED; i++) {
        TimedPlacement timed = {.period = i};
        av_strlcatf(timed.key, sizeof timed.key, "%d", i);
        profile_add_timed(&fixture.profile, &timed);
    }
    assert_int_equal(fixture.profile.timed_count, MAX_TIMED);
    assert_null(profile_timed(&fixture.profile, "0"));
    assert_true(profile_timed(&fixture.profile, "1")->period == 1);
}

typedef enum Outcome { NOT_HELD, GIVEN_UP, TIMED } Outcome;

/* Who wins is the machine's business. */
static Outcome settle(const char *chain, Workload workload, double seconds)
{
    const Model *model = set_up(0, chain, 64, 1, workload);
    GpuStarter starter = starter_for(0);
    const Survey survey = {model->route, &model->settings, &starter, NULL,
                           &workload,    &fixture.given,   true};
    assert_true(decide().needs_runoff);
    const bool is_due = runoff_is_due(&fixture.profile, &survey, seconds);
    assert_int_equal(runoff_settle(&fixture.profile, &survey, seconds), is_due);
    assert_int_equal(starter_has_begun(&starter), is_due);
    assert_false(runoff_is_due(&fixture.profile, &survey, seconds));
    starter_close(&starter);

    const Contest contest = decide();
    const bool is_timed = contest_runner_up(&contest);
    for (int i = 0; i < contest.count; i++)
        assert_int_equal(contest.contenders[i].timed > 0, is_timed);
    return is_timed ? TIMED : is_due ? GIVEN_UP : NOT_HELD;
}

static void a_run_off_is_held_once_and_only_where_it_is_safe_and_pays(void **state)
{
    (void)state;
    enum { AMPLE = 600 };
    if (!have_gpu())
        skip();
    assert_int_equal(settle("cas", (Workload){0}, AMPLE), TIMED);
    assert_int_equal(settle("cas,fps=20", (Workload){0}, AMPLE), TIMED);
    assert_int_equal(settle("cas", (Workload){0}, 0.1), NOT_HELD);
    assert_int_equal(settle("cas", (Workload){500000}, AMPLE), NOT_HELD);
    assert_int_equal(settle("cas,metadata=print", (Workload){0}, AMPLE), NOT_HELD);
    assert_int_equal(settle("cas,trim=end_frame=5", (Workload){0}, AMPLE), GIVEN_UP);
    assert_int_equal(settle("trim=start=360000,cas", (Workload){0}, AMPLE), GIVEN_UP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_search_matches_brute_force),
        cmocka_unit_test(choices_follow_size_length_and_work),
        cmocka_unit_test(the_model_counts_what_the_engine_does),
        cmocka_unit_test(only_frames_that_libavfilter_makes_are_copied_for_the_card),
        cmocka_unit_test(only_rivals_that_could_shorten_the_job_contend),
        cmocka_unit_test(times_overrule_the_model_for_their_own_job_alone),
        cmocka_unit_test(the_oldest_times_make_room),
        cmocka_unit_test(a_run_off_is_held_once_and_only_where_it_is_safe_and_pays)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    route_close(&fixture.route);
    return failures;
}
