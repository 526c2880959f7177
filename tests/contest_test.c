/* The rules of --place auto, on jobs whose speeds are made up. */
#include "tests/support.h"

#include <math.h>

#include "pipeline/plan/contest.h"

enum { GPU, CPU };

/* A job in one placement: its chain's speed alone, and the cores that the chain takes at it. */
typedef struct Way {
    double speed, work;
} Way;

typedef struct Simulation {
    Way ways[2];
    double codecs; /* their speed */
    double noise;  /* a turn's speed is wrong by up to this factor */
    double cores;  /* the share that the job can get */
    Contest contest;
    double now, seconds_in[2];
    int switches, running;
    uint32_t random;
} Simulation;

static Simulation simulation_of(Way gpu, Way cpu, double codecs)
{
    return (Simulation){{gpu, cpu},
                        codecs,
                        1,
                        1,
                        {{{1e9, 0}, {1e9, 1}}, 2, .holder = CPU},
                        .running = CPU,
                        .random = test_seed()};
}

static Turn take_turn(Simulation *job, int entrant)
{
    const double seconds = fmin(fmax(0.002 * job->now, 0.15), 1) + 0.05;
    const Way way = job->ways[entrant];
    const double alone = way.speed * (entrant == CPU ? job->cores : 1),
                 speed = fmin(alone, job->codecs), work = job->cores * way.work * speed / alone,
                 error = pow(job->noise, random_next(&job->random) % 2001 / 1000.0 - 1);
    job->switches += entrant != job->running;
    job->running = entrant;
    job->now += seconds;
    job->seconds_in[entrant] += seconds;
    return (Turn){seconds, speed * error, alone <= job->codecs, work,
                  fmin(work + 0.2 * job->cores, job->cores)};
}

static void run_until(Simulation *job, double end)
{
    Contest *contest = &job->contest;
    while (job->now < end) {
        Turn turn = take_turn(job, contest->holder);
        contest_watch(contest, &turn);
        const int challenger = contest_next(contest, &turn, job->now), holder = contest->holder;
        if (challenger < 0)
            continue;
        contest_begin(contest, challenger, turn.speed);
        for (bool is_challengers = true;; is_challengers = !is_challengers) {
            turn = take_turn(job, is_challengers ? challenger : holder);
            if (contest_judge(contest, is_challengers, &turn, job->now) != OUTCOME_OPEN)
                break;
        }
    }
}

static void a_clear_winner_needs_one_turn_and_a_clear_loser_gets_one(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){300}, (Way){100, 1}, 1000);
    run_until(&job, 60);
    assert_true(job.contest.holder == GPU && job.switches == 1);
    job = simulation_of((Way){30}, (Way){100, 1}, 1000);
    run_until(&job, 60);
    assert_true(job.contest.holder == CPU && job.switches == 2);
}

static void a_small_lead_wins_and_a_tie_frees_the_processor(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){93}, (Way){100, 1}, 1000);
    run_until(&job, 60);
    assert_int_equal(job.contest.holder, CPU);
    job = simulation_of((Way){99}, (Way){100, 1}, 1000);
    run_until(&job, 60);
    assert_int_equal(job.contest.holder, GPU);
}

static void scenes_do_not_decide_a_job_that_its_codecs_hold_up(void **state)
{
    (void)state;
    for (uint32_t seed = 1; seed <= 20; seed++) {
        Simulation job = simulation_of((Way){2000}, (Way){1000, 1}, 200);
        job.noise = 1.7;
        job.random += seed;
        run_until(&job, 60);
        assert_true(job.contest.holder == GPU && job.switches == 1);
    }
}

static void a_chain_that_costs_next_to_nothing_is_left_alone(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){20000}, (Way){10000, 1}, 100);
    run_until(&job, 60);
    assert_int_equal(job.switches, 0);
}

static void one_that_cannot_win_is_not_tried(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){30}, (Way){100, 1}, 1000);
    job.contest.entrants[GPU].most_speed = 75;
    run_until(&job, 60);
    assert_int_equal(job.switches, 0);
}

static void work_follows_the_cores_away_and_back(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){60}, (Way){100, 1}, 1000);
    run_until(&job, 30);
    assert_int_equal(job.contest.holder, CPU);
    job.cores = 0.3;
    run_until(&job, 32);
    assert_true(job.contest.holder == GPU && job.contest.trend.is_crowded);
    /* Another program takes the GPU, and the cores are free again. */
    job.cores = 1;
    job.ways[GPU].speed = 20;
    run_until(&job, 34);
    assert_int_equal(job.contest.holder, CPU);
}

static void trying_takes_at_most_a_fiftieth_of_a_long_job(void **state)
{
    (void)state;
    Simulation job = simulation_of((Way){0}, (Way){0, 1}, 1e6);
    /* Its speed swings all the time, and the GPU is always a little slower. */
    for (int swing = 1; job.now < 3600; swing++) {
        job.ways[CPU].speed = swing % 2 ? 100 : 400;
        job.ways[GPU].speed = 0.85 * job.ways[CPU].speed;
        run_until(&job, job.now + 6);
        assert_true(job.now < 150 || job.seconds_in[GPU] <= 0.02 * job.now);
    }
    assert_true(job.switches > 20);
}

static void a_turn_sees_through_bursts(void **state)
{
    (void)state;
    enum { BURST = 16 };
    TurnTimer timer = {BURST, 4, .has_settled = true};
    turn_restart(&timer, &(Clocks){0});
    /* 100 frames a second. The first burst comes at once, and the last has only begun. */
    for (int frame = 0; frame <= 4 * BURST; frame++)
        turn_count(&timer, (frame - frame % BURST) / 100.0);
    const Turn turn =
        turn_result(&timer, &(Clocks){0.64, .waited = 0.6, .fixed = 0.28, .worked = 1.28});
    assert_true(fabs(turn.speed - 100) < 6);
    assert_true(fabs(turn.waiting - 0.5) < 1e-9 && fabs(turn.work - 0.5) < 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_winner_needs_one_turn_and_a_clear_loser_gets_one),
        cmocka_unit_test(a_small_lead_wins_and_a_tie_frees_the_processor),
        cmocka_unit_test(scenes_do_not_decide_a_job_that_its_codecs_hold_up),
        cmocka_unit_test(a_chain_that_costs_next_to_nothing_is_left_alone),
        cmocka_unit_test(one_that_cannot_win_is_not_tried),
        cmocka_unit_test(work_follows_the_cores_away_and_back),
        cmocka_unit_test(trying_takes_at_most_a_fiftieth_of_a_long_job),
        cmocka_unit_test(a_turn_sees_through_bursts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
