/* Whether a GPU may run a stage: the stage must fit its limits, and on a driver that we cannot have
 * tried, must have given the CPU's bytes once. Any thread may call these. */
#pragma once

#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/route/route.h"

/* Returns 1 if it may; or 0, with the reason in `error`. With `afresh` it checks again, whatever it
 * remembers. */
int vet_step(Gpu *gpu, const Route *route, int index, bool afresh, FlnError *error);
/* Fails for a device that is only software, which no choice of ours should fall on. */
int check_worth_trying(const Gpu *gpu, FlnError *error);
/* Moves the stages that may not to the CPU, with a notice. `gpu` may be NULL if none is on it. */
int vet_placement(Gpu *gpu, const Route *route, Placement *placement, const Log *log,
                  FlnError *error);
