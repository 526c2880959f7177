#include "study/shares.h"

#include <math.h>

#include <libavutil/avstring.h>

#include "study/variants.h"

const char *const cost_names[COST_COUNT] = {"fixed cost of calls", "bytes moved", "kernels"};

enum { FACTOR_RESIDENT = 1 << 0, FACTOR_FUSE = 1 << 5 };

const Factor factors[FACTOR_COUNT] = {
    {"resident", "frames stay on the GPU between stages", OPT_RESIDENT},
    {"pinned",
     "the host's frames are in locked memory, which the link reads by itself; ordinary "
     "memory is pageable",
     OPT_PINNED},
    {"batch", "one launch serves several frames", OPT_BATCH},
    {"streams", "uploads, kernels and downloads run at once; with batches, this is overlap",
     OPT_STREAMS},
    {"graph", "a batch's launches are replayed in one call", OPT_GRAPH},
    {"fuse", "neighbouring stages share one pass over memory", OPT_FUSE},
};

int split_naive_time(const json_t *rows, const char *label, Estimate shares[COST_COUNT])
{
    const Reading naive = find_reading(rows, "split", label, NAIVE_GPU, "ms"),
                  no_bytes = find_reading(rows, "split", label, NO_BYTES, "ms"),
                  calls = find_reading(rows, "split", label, CALLS_ALONE, "ms");
    const int rounds = FFMIN(common_rounds(&naive, &no_bytes), common_rounds(&naive, &calls));
    Samples parts[COST_COUNT];
    for (int i = 0; i < rounds; i++) {
        /* Taking work away cannot add time, so where it seems to, that is noise. */
        const double with_kernels = fmin(no_bytes.rounds.values[i] / naive.rounds.values[i], 1),
                     fixed = fmin(calls.rounds.values[i] / naive.rounds.values[i], with_kernels);
        parts[COST_CALLS].values[i] = fixed;
        parts[COST_KERNELS].values[i] = with_kernels - fixed;
        parts[COST_BYTES].values[i] = 1 - with_kernels;
    }
    for (Cost cost = 0; cost < COST_COUNT; cost++) {
        parts[cost].count = rounds;
        shares[cost] = estimate_of(&parts[cost]);
    }
    return rounds;
}

unsigned combination_that_runs(unsigned combination)
{
    return combination & FACTOR_RESIDENT ? combination : combination & ~(unsigned)FACTOR_FUSE;
}

void combination_name(unsigned combination, char name[64])
{
    av_strlcpy(name,
               !combination                      ? NAIVE_GPU
               : combination == COMBINATIONS - 1 ? TUNED_GPU
                                                 : "",
               64);
    for (int i = 0; combination != COMBINATIONS - 1 && i < FACTOR_COUNT; i++)
        if (combination >> i & 1)
            av_strlcatf(name, 64, "%s%s", *name ? " " : "", factors[i].name);
}

/* The share of all orders in which just these `others` come before a factor. */
static double weight_of(unsigned others)
{
    const int before = av_popcount(others);
    return tgamma(before + 1) * tgamma(FACTOR_COUNT - before) / tgamma(FACTOR_COUNT + 1);
}

int shapley_shares(const json_t *rows, const char *label, Estimate shares[FACTOR_COUNT])
{
    Reading times[COMBINATIONS];
    int rounds = MAX_SAMPLES;
    for (unsigned i = 0; i < COMBINATIONS; i++) {
        char name[64];
        combination_name(combination_that_runs(i), name);
        times[i] = find_reading(rows, "combinations", label, name, "ms");
        rounds = FFMIN(rounds, common_rounds(&times[0], &times[i]));
    }
    /* Without a gap in every round, there is nothing to have a share of. */
    for (int round = 0; round < rounds; round++)
        if (times[0].rounds.values[round] <= times[COMBINATIONS - 1].rounds.values[round])
            rounds = 0;
    for (int factor = 0; factor < FACTOR_COUNT; factor++) {
        Samples share = {.count = rounds};
        for (int round = 0; round < rounds; round++) {
            for (unsigned others = 0; others < COMBINATIONS; others++)
                if (!(others >> factor & 1))
                    share.values[round] +=
                        weight_of(others) * (times[others].rounds.values[round] -
                                             times[others | 1U << factor].rounds.values[round]);
            share.values[round] /=
                times[0].rounds.values[round] - times[COMBINATIONS - 1].rounds.values[round];
        }
        shares[factor] = estimate_of(&share);
    }
    return rounds;
}
