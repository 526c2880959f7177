/* Decides, from the turns that they take, which placements to try and which of two to keep. It has
 * no clock and no engine of its own. docs/placement.md gives the rules. */
#pragma once

#include "pipeline/plan/turn.h"

enum { MAX_ENTRANTS = 5 };

/* What is expected of a placement on the shortlist. */
typedef struct Entrant {
    double most_speed; /* that it could have with free codecs */
    double work;       /* the processor's, to rank them by */
    bool is_tried;     /* since the speed last drifted */
} Entrant;

/* The turns of one side. */
typedef struct Score {
    double log_speeds, could_save, seconds; /* sums */
    int turns;
} Score;

/* How the job has been going since the holder last won. */
typedef struct Trend {
    double speed, load; /* the mean and the most, of its first turns */
    int turns;          /* that these are of */
    int odd_turns;      /* in a row: above 0 if they were much faster, and below if slower */
    int false_alarms;
    bool has_drifted; /* and no contest has ended since */
    bool is_crowded;  /* it slowed as it got less of the processor, so others must have the rest */
} Trend;

/* Start with the entrants, the most promising first, and `holder`. */
typedef struct Contest {
    Entrant entrants[MAX_ENTRANTS];
    int count;
    int holder;      /* the placement that runs, or that the challenger has to beat */
    int challenger;  /* while there is one */
    double before;   /* the holder's speed before the challenger's first turn, or 0 */
    Score scores[2]; /* the holder's and the challenger's */
    double spent;    /* seconds, in the turns of losers */
    Trend trend;
} Contest;

typedef enum Outcome {
    OUTCOME_OPEN,   /* the other side gets a turn */
    OUTCOME_FASTER, /* `holder` is now the winner */
    OUTCOME_FREER,  /* likewise, by leaving the processor freer */
} Outcome;

/* The share of the job's time that another placement might save. */
double contest_could_save(const Contest *contest, const Turn *turn);

/* Takes a turn of the holder's with no challenger, and watches for a drift. */
void contest_watch(Contest *contest, const Turn *turn);
/* Who should challenge after that turn, or -1. `elapsed` is the job's age in seconds. */
int contest_next(const Contest *contest, const Turn *turn, double elapsed);
/* `before` as in Contest. The challenger has the first turn. */
void contest_begin(Contest *contest, int challenger, double before);
/* Whether a turn has been judged since. */
bool contest_has_begun(const Contest *contest);
/* A challenger that cannot reach this speed need not finish its turn. */
double contest_hopeless_speed(const Contest *contest);
Outcome contest_judge(Contest *contest, bool is_challengers, const Turn *turn, double elapsed);
/* The challenger's speed over the holder's, as far as the placement can explain it. */
double contest_ratio(const Contest *contest);
/* Ends all contests until the speed drifts from this. */
void contest_settle(Contest *contest, int holder, double speed);
