/* As much arithmetic as a core can do, in the 16-bit lanes that most stages use. */
#pragma once

#include <stdint.h>

enum { BUSY_SEEDS = 32 };

/* Works for about a millisecond, and returns how many multiplies and adds that was. Each lane
 * starts from a seed and leaves its outcome there, so that the compiler must keep all the work. */
typedef int64_t BusyFunction(uint16_t seeds[BUSY_SEEDS]);

BusyFunction busy_avx2, busy_avx512;
