#pragma once

#include "pipeline/route.h"

/* Warns of each stage that mixes or swaps the fields before a deinterlacer gets to see them. */
void advise_on_order(const Route *route, const Log *log);
