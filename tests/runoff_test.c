/* Who gets how many turns, and with what result, when the times are scripted. */
#include "tests/support.h"

#include "pipeline/plan/runoff.h"

enum { SCRIPTED = 4 };

/* A contender's last period repeats. */
typedef struct Script {
    double periods[MAX_CONTENDERS][SCRIPTED];
    int fails_at, failure; /* the turn, counted from 1, and its status */
    int turns[MAX_CONTENDERS], total;
} Script;

static int read_script(void *opaque, int contender, double *period, FlnError *error)
{
    (void)error;
    Script *script = opaque;
    if (++script->total == script->fails_at)
        return script->failure;
    const double *periods = script->periods[contender];
    int index = FFMIN(script->turns[contender], SCRIPTED - 1);
    while (index && periods[index] == 0)
        index--;
    *period = periods[index];
    script->turns[contender]++;
    return 0;
}

static Contest run_off(Script *script, int expected)
{
    Contest contest = {0};
    FlnError error;
    for (; script->periods[contest.count][0] > 0; contest.count++)
        contest.contenders[contest.count].timed = 99; /* from an earlier one */
    assert_int_equal(runoff_rounds(&contest, read_script, script, &error), expected);
    return contest;
}

static void the_closer_a_loser_the_longer_it_stays(void **state)
{
    (void)state;
    Script script = {{{30}, {10}, {14}, {11}}};
    const Contest contest = run_off(&script, 1);
    assert_int_equal(script.turns[0], 1);
    assert_int_equal(script.turns[2], 2);
    assert_true(script.turns[3] > 2 && script.turns[3] == script.turns[1]);
    for (int i = 0; i < contest.count; i++)
        assert_true(contest.contenders[i].timed == script.periods[i][0]);
}

static void one_odd_turn_decides_nothing(void **state)
{
    (void)state;
    Script disturbed = {{{12}, {20, 10}}}, lucky = {{{8, 13}, {10}}};
    assert_true(run_off(&disturbed, 1).contenders[1].timed == 10);
    assert_true(run_off(&lucky, 1).contenders[0].timed == 13);
}

static void only_a_steady_tie_ends_early(void **state)
{
    (void)state;
    Script tie = {{{10}, {10.2}}}, erratic = {{{10}, {9.3, 10.7, 10.7, 9.3}}};
    run_off(&tie, 1);
    run_off(&erratic, 1);
    assert_true(tie.turns[1] >= 3 && tie.turns[1] < erratic.turns[1]);
}

static void lateness_keeps_the_times_so_far_and_a_fault_is_passed_on(void **state)
{
    (void)state;
    Script late = {{{10}, {9}, {8}}, 3, AVERROR(ETIMEDOUT)},
           faulty = {{{10}, {9}}, 2, AVERROR(ENOMEM)};
    const Contest contest = run_off(&late, 0);
    assert_true(contest.contenders[1].timed == 9 && contest.contenders[2].timed == 0);
    run_off(&faulty, AVERROR(ENOMEM));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_closer_a_loser_the_longer_it_stays),
        cmocka_unit_test(one_odd_turn_decides_nothing),
        cmocka_unit_test(only_a_steady_tie_ends_early),
        cmocka_unit_test(lateness_keeps_the_times_so_far_and_a_fault_is_passed_on)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
