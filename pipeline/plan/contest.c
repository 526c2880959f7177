#include "pipeline/plan/contest.h"

#include <math.h>
#include <stdlib.h>

/* The lead that decides after one pair of turns, two and three. Within the last, it is a tie. */
static const double LEADS[] = {1.2, 1.1, 1.03};
enum { MOST_PAIRS = sizeof LEADS / sizeof *LEADS };
/* The lead that decides at once, though the holder's earlier turn may have been disturbed. */
static const double CLEAR_LEAD = 1.6;
/* Losers' turns may take this share of the job's time, or these seconds if that is more. */
static const double BUDGET_SHARE = 0.02, LEAST_BUDGET = 2;
/* So many turns in a row, this much faster or slower, are a drift. Each false alarm asks for more.
 */
static const double DRIFT = 1.25, DRIFT_STEP = 0.15;
enum { DRIFT_TURNS = 3, TREND_TURNS = 8, MOST_FALSE_ALARMS = 3 };

enum { HOLDER, CHALLENGER };

static double tie(void)
{
    return LEADS[MOST_PAIRS - 1];
}

/* The movable steps' share of the cores that the job can get. */
static double share_of_cores(const Contest *contest, const Turn *turn)
{
    return contest->trend.is_crowded ? turn->work / fmax(turn->load, turn->work + 1e-9)
                                     : turn->work;
}

/* Work on cores that would otherwise be idle costs the job nothing. */
double contest_could_save(const Contest *contest, const Turn *turn)
{
    const double load = contest->trend.is_crowded ? 1 : turn->load;
    return fmin(fmax(turn->waiting, share_of_cores(contest, turn) * load), 1);
}

void contest_watch(Contest *contest, const Turn *turn)
{
    Trend *trend = &contest->trend;
    const double limit = DRIFT + DRIFT_STEP * fmin(trend->false_alarms, MOST_FALSE_ALARMS);
    const int way =
        trend->turns ? (turn->speed > trend->speed * limit) - (turn->speed < trend->speed / limit)
                     : 0;
    trend->odd_turns = way * trend->odd_turns > 0 ? trend->odd_turns + way : way;
    if (!way && trend->turns < TREND_TURNS) {
        trend->speed += (turn->speed - trend->speed) / ++trend->turns;
        trend->load = fmax(trend->load, turn->load);
    }
    /* A harder scene takes more of the processor, not less, so this needs less proof. */
    const bool has_lost_cores = way < 0 && turn->load < trend->load / DRIFT;
    if (abs(trend->odd_turns) < DRIFT_TURNS - has_lost_cores)
        return;
    *trend = (Trend){turn->speed,
                     turn->load,
                     1,
                     0,
                     trend->false_alarms,
                     true,
                     has_lost_cores || (way < 0 && trend->is_crowded)};
    for (int i = 0; i < contest->count; i++)
        contest->entrants[i].is_tried = false;
}

static bool is_freer(const Contest *contest, int entrant)
{
    return contest->entrants[entrant].work < contest->entrants[contest->holder].work;
}

static bool is_within_budget(double spent, double elapsed)
{
    return spent < fmax(BUDGET_SHARE * elapsed, LEAST_BUDGET);
}

int contest_next(const Contest *contest, const Turn *turn, double elapsed)
{
    /* With room for a first turn that is twice as long as the holder's. */
    if (!is_within_budget(contest->spent + 2 * turn->seconds, elapsed))
        return -1;
    for (int i = 0; i < contest->count; i++) {
        const Entrant *entrant = &contest->entrants[i];
        /* More work for the processor can only help a job that waits for the chain. */
        const bool frees_cores = is_freer(contest, i) && share_of_cores(contest, turn) > tie() - 1;
        if (i != contest->holder && !entrant->is_tried && entrant->most_speed > turn->speed &&
            (frees_cores || turn->waiting > LEADS[0] - 1))
            return i;
    }
    return -1;
}

void contest_begin(Contest *contest, int challenger, double before)
{
    contest->challenger = challenger;
    contest->before = before;
    contest->scores[HOLDER] = contest->scores[CHALLENGER] = (Score){0};
}

bool contest_has_begun(const Contest *contest)
{
    return contest->scores[CHALLENGER].turns;
}

static double speed_of(const Contest *contest, int side)
{
    const Score *score = &contest->scores[side];
    if (score->turns)
        return exp(score->log_speeds / score->turns);
    const double most = contest->entrants[contest->holder].most_speed;
    return contest->before > 0 ? fmin(contest->before, most) : most;
}

double contest_hopeless_speed(const Contest *contest)
{
    return contest->before > 0 ? speed_of(contest, HOLDER) / CLEAR_LEAD : 0;
}

double contest_ratio(const Contest *contest)
{
    /* Scenes differ in cost by more than most placements do. So a side counts as slower only by as
     * much as it waited for the chain, or took cores that the codecs wanted. */
    const double ratio = speed_of(contest, CHALLENGER) / speed_of(contest, HOLDER);
    const Score *slower = &contest->scores[ratio < 1];
    const double least = slower->turns ? 1 - slower->could_save / slower->turns : 0;
    return ratio < 1 ? fmax(ratio, least) : 1 / fmax(1 / ratio, least);
}

static Outcome declare(Contest *contest, int side, Outcome outcome)
{
    contest->spent += contest->scores[!side].seconds;
    contest->entrants[contest->holder].is_tried = true;
    contest->entrants[contest->challenger].is_tried = true;
    const Trend *trend = &contest->trend;
    contest->trend =
        (Trend){speed_of(contest, side), .turns = 1, .is_crowded = trend->is_crowded,
                .false_alarms = side == HOLDER ? trend->false_alarms + trend->has_drifted : 0};
    if (side == CHALLENGER)
        contest->holder = contest->challenger;
    return outcome;
}

Outcome contest_judge(Contest *contest, bool is_challengers, const Turn *turn, double elapsed)
{
    Score *score = &contest->scores[is_challengers];
    *score = (Score){score->log_speeds + log(turn->speed),
                     score->could_save + contest_could_save(contest, turn),
                     score->seconds + turn->seconds, score->turns + 1};
    const double ratio = contest_ratio(contest);
    const bool challenger_is_freer = is_freer(contest, contest->challenger);
    /* A challenger only loses to a later turn. The holder's earlier one may have been flattered by
     * an encoder that was still filling its queues. */
    if (is_challengers) {
        if (ratio > CLEAR_LEAD ||
            speed_of(contest, CHALLENGER) > contest->entrants[contest->holder].most_speed)
            return declare(contest, CHALLENGER, OUTCOME_FASTER);
        /* Something else holds the job up, and it has all the cores that it could have. */
        return challenger_is_freer && turn->waiting <= 0
                   ? declare(contest, CHALLENGER, OUTCOME_FREER)
                   : OUTCOME_OPEN;
    }
    const double at_stake = fmax(score->seconds, contest->scores[CHALLENGER].seconds);
    const bool is_last = score->turns == MOST_PAIRS ||
                         !is_within_budget(contest->spent + at_stake + turn->seconds, elapsed);
    if (fmax(ratio, 1 / ratio) > (is_last ? tie() : LEADS[score->turns - 1]))
        return declare(contest, ratio > 1, OUTCOME_FASTER);
    return is_last ? declare(contest, challenger_is_freer, OUTCOME_FREER) : OUTCOME_OPEN;
}

void contest_settle(Contest *contest, int holder, double speed)
{
    contest->holder = holder;
    contest->trend = (Trend){speed, .turns = 1};
    for (int i = 0; i < contest->count; i++)
        contest->entrants[i].is_tried = true;
}
