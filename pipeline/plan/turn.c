#include "pipeline/plan/turn.h"

#include <math.h>

/* After a switch the decoder has frames in hand and the encoder has room, which flatters any. */
static const double SETTLING = 0.04;
static const double TICK = 1e-9; /* keeps divisions finite */
/* A job that waits for the chain for less than this share of its time is held up elsewhere. */
static const double HELD_UP = 0.6;
enum { LEAST_BURSTS = 2 };

void turn_restart(TurnTimer *timer, const Clocks *now)
{
    *timer = (TurnTimer){timer->burst, timer->cores, timer->begun, timer->has_settled, *now};
}

void turn_count(TurnTimer *timer, double now)
{
    const double time = now - timer->from.wall, number = timer->count++;
    timer->sum_time += time;
    timer->sum_number += number;
    timer->sum_square += number * number;
    timer->sum_product += time * number;
}

bool turn_can_settle(const TurnTimer *timer, double now)
{
    return !timer->has_settled && timer->count >= timer->burst && now - timer->begun >= SETTLING;
}

static bool has_enough_frames(const TurnTimer *timer)
{
    return timer->has_settled && timer->count > LEAST_BURSTS * timer->burst;
}

bool turn_is_over(const TurnTimer *timer, double now, double seconds)
{
    return has_enough_frames(timer) && now - timer->from.wall >= seconds;
}

double turn_most_speed(const TurnTimer *timer, double now)
{
    return (timer->count + timer->burst) / fmax(now - timer->from.wall, TICK);
}

static double fitted_speed(const TurnTimer *timer)
{
    const double period =
        (timer->count * timer->sum_product - timer->sum_time * timer->sum_number) /
        (timer->count * timer->sum_square - timer->sum_number * timer->sum_number);
    return 1 / fmax(period, TICK);
}

Turn turn_result(const TurnTimer *timer, const Clocks *now)
{
    const Clocks *from = &timer->from;
    const double wall = fmax(now->wall - from->wall, TICK),
                 most = turn_most_speed(timer, now->wall);
    const double waited = (now->waited - from->waited) / wall;
    return (Turn){now->wall - timer->begun,
                  has_enough_frames(timer) ? fmin(fitted_speed(timer), most) : most,
                  waited > HELD_UP ? fmax(waited - (now->fixed - from->fixed) / wall, 0) : 0,
                  (now->worked - from->worked) / wall / timer->cores,
                  (now->process - from->process) / wall / timer->cores};
}
