/* Which placements contend, when they are timed, and what their times decide. */
#include "tests/support.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/plan/explain.h"
#include "pipeline/plan/runoff.h"
#include "tests/support/planning.h"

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
    const Model *model = set_up(0, chain, 128, 1, workload);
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
        cmocka_unit_test(only_rivals_that_could_shorten_the_job_contend),
        cmocka_unit_test(times_overrule_the_model_for_their_own_job_alone),
        cmocka_unit_test(the_oldest_times_make_room),
        cmocka_unit_test(a_run_off_is_held_once_and_only_where_it_is_safe_and_pays)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    route_close(&fixture.route);
    return failures;
}
