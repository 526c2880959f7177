/* What earlier jobs measured, kept in the user's cache folder until it expires. A file that is
 * damaged or cannot be written costs only the trying. */
#pragma once

#include "pipeline/plan/workload.h"
#include "pipeline/route/settings.h"

/* Jobs are alike if all of this is, but for the number of frames. */
typedef struct JobKind {
    const Route *route;
    const Placement *given;
    const Settings *settings;
    const Workload *workload;
} JobKind;

typedef struct Winner {
    Placement placement;
    double speed; /* output frames a second */
} Winner;

/* If there is none, the placement is the given one. */
bool recall_winner(const JobKind *kind, Winner *winner);
void remember_winner(const JobKind *kind, const Winner *winner);

/* Replaces the guess at the codecs' cost, if they have been measured at the route's sizes. */
void recall_codecs(Workload *workload, const Route *route);
/* `seconds` of one core, for an input frame. */
void remember_codecs(const Workload *workload, const Route *route, double seconds);
