/* Makes a quad-core of a larger machine. */
#pragma once

#include "base/error.h"

enum { QUAD = 4 };

/* One hardware thread of each core. Call it before any thread starts, so that all inherit it.
 * Returns how many cores there are, which may be fewer. */
int confine_to_cores(int count, FlnError *error);
