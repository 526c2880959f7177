#include <string.h>

#include "filters/simd.h"
#include "study/busy.h"

/* Enough independent chains to hide a multiply's latency, and few enough for AVX2's registers. */
enum { CHAINS = 12, ROUNDS = 1 << 18 };

/* With intrinsics, gcc keeps each chain under two types, and runs out of registers. */
typedef uint16_t Words __attribute__((vector_size(VEC_BYTES)));

int64_t SIMD_NAME(busy)(uint16_t seeds[BUSY_SEEDS])
{
    _Static_assert(sizeof(Words) <= BUSY_SEEDS * sizeof *seeds, "a seed for each lane");
    Words addend, values[CHAINS];
    memcpy(&addend, seeds, sizeof addend);
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
        values[i] = addend + (uint16_t)i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            values[i] = values[i] * values[i] + addend;
    }
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
        addend += values[i];
    memcpy(seeds, &addend, sizeof addend);
    return (int64_t)2 * VEC_WORDS * CHAINS * ROUNDS;
}
