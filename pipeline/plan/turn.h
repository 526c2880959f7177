/* Times a turn: a stretch of a running job in one placement. */
#pragma once

#include <stdbool.h>

/* Seconds, each from any origin. */
typedef struct Clocks {
    double wall;
    double waited;  /* by the caller, for the chain */
    double fixed;   /* of that, for the steps that cannot move */
    double worked;  /* by the processor, on those that can */
    double process; /* by all of the process's threads */
} Clocks;

typedef struct Turn {
    double seconds; /* all of it, from the switch on */
    double speed;   /* output frames a second */
    double waiting; /* if the chain held the job up: the share of the time in its movable steps */
    double work, load; /* the share of all cores that those steps used, and that the process did */
} Turn;

/* Start from {burst, cores, begun}, and turn_restart(). */
typedef struct TurnTimer {
    int burst; /* the most frames that leave at once */
    int cores;
    double begun;
    bool has_settled; /* the queues have filled again since the switch */
    Clocks from;
    /* For a straight line through the frames' times, which bursts hardly move. */
    double count, sum_time, sum_number, sum_square, sum_product;
} TurnTimer;

/* Forgets the frames so far. */
void turn_restart(TurnTimer *timer, const Clocks *now);
/* A frame has left the chain. */
void turn_count(TurnTimer *timer, double now);
/* Whether it is time to set has_settled, and to restart. */
bool turn_can_settle(const TurnTimer *timer, double now);
/* Whether it has been timed for this long, and over enough frames. */
bool turn_is_over(const TurnTimer *timer, double now, double seconds);
/* The most that its speed can be, by the frames so far. A turn with too few gets that speed. */
double turn_most_speed(const TurnTimer *timer, double now);
Turn turn_result(const TurnTimer *timer, const Clocks *now);
