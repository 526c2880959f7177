#include "study/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* How many samples can go from either end: each falls below the median as a coin falls. */
static int spare_ranks(int count)
{
    double chance = pow(0.5, count), tail = chance;
    int ranks = 0;
    for (;; ranks++) {
        chance *= (double)(count - ranks) / (ranks + 1);
        if ((tail += chance) > 0.025)
            return ranks;
    }
}

Estimate estimate_of(const Samples *samples)
{
    Samples sorted = *samples;
    const int count = sorted.count;
    if (!count)
        return (Estimate){NAN, NAN, NAN};
    qsort(sorted.values, (size_t)count, sizeof *sorted.values, compare);
    const int spare = spare_ranks(count);
    return (Estimate){(sorted.values[(count - 1) / 2] + sorted.values[count / 2]) / 2,
                      sorted.values[spare], sorted.values[count - 1 - spare]};
}
