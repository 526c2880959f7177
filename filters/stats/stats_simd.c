#include "filters/lanes.h"
#include "filters/stats/stats_stage.h"

/* Adds samples to 32-bit sums, which no row can overflow. */
SIMD_INLINE Vec accumulate(Vec sums, Vec samples, bool deep)
{
    if (!deep)
        return V(add_epi32)(sums, V(sad_epu8)(samples, V_SI(setzero)()));
    const Vec even = V_SI(and)(samples, V(set1_epi32)(0xffff));
    return V(add_epi32)(sums, V(add_epi32)(even, V(srli_epi32)(samples, 16)));
}

SIMD_INLINE unsigned total_of(Vec sums)
{
    unsigned lanes[VEC_INTS], total = 0;
    vec_store(lanes, sums);
    for (int i = 0; i < VEC_INTS; i++)
        total += lanes[i];
    return total;
}

SIMD_INLINE int least_of(Vec samples, bool deep)
{
    /* The lesser byte of each pair, as a word. */
    const Vec words = deep ? samples : V(min_epu8)(samples, V(srli_epi16)(samples, 8));
    __m128i lanes[VEC_BYTES / 16];
    vec_store(lanes, words);
    for (int i = 1; i < VEC_BYTES / 16; i++)
        lanes[0] = _mm_min_epu16(lanes[0], lanes[i]);
    return _mm_extract_epi16(_mm_minpos_epu16(lanes[0]), 0);
}

/* The byte offset of the row's last vector, whole or not. */
SIMD_INLINE int last_vector(int bytes)
{
    return (bytes - 1) / VEC_BYTES * VEC_BYTES;
}

SIMD_INLINE RowLevels levels_of(const uint8_t *row, int width, bool deep)
{
    const int bytes = deep ? 2 * width : width, last = last_vector(bytes);
    const Vec full = V(set1_epi8)(-1), inside = vec_first_bytes(bytes - last);
    Vec highest = V_SI(and)(vec_load(row + last), inside);
    Vec lowest = V_SI(or)(highest, V_SI(xor)(inside, full));
    Vec sums = accumulate(V_SI(setzero)(), highest, deep);
    for (int at = 0; at < last; at += VEC_BYTES) {
        const Vec samples = vec_load(row + at);
        sums = accumulate(sums, samples, deep);
        lowest = lanes_min(lowest, samples, deep);
        highest = lanes_max(highest, samples, deep);
    }
    return (RowLevels){total_of(sums), least_of(lowest, deep),
                       (deep ? UINT16_MAX : UINT8_MAX) - least_of(V_SI(xor)(highest, full), deep)};
}

SIMD_INLINE Vec comb_vector(const uint8_t *above, const uint8_t *row, const uint8_t *below, int at,
                            bool deep)
{
    const Vec a = vec_load(above + at), b = vec_load(below + at), samples = vec_load(row + at);
    const Vec mean = deep ? V(avg_epu16)(a, b) : V(avg_epu8)(a, b);
    return V_SI(or)(lanes_excess(mean, samples, deep), lanes_excess(samples, mean, deep));
}

SIMD_INLINE unsigned comb_of(const uint8_t *above, const uint8_t *row, const uint8_t *below,
                             int width, bool deep)
{
    const int bytes = deep ? 2 * width : width, last = last_vector(bytes);
    Vec sums = V_SI(setzero)();
    for (int at = 0; at < last; at += VEC_BYTES)
        sums = accumulate(sums, comb_vector(above, row, below, at, deep), deep);
    const Vec tail = comb_vector(above, row, below, last, deep);
    return total_of(accumulate(sums, V_SI(and)(tail, vec_first_bytes(bytes - last)), deep));
}

static RowLevels levels_simd(const uint8_t *row, int width, bool deep)
{
    return deep ? levels_of(row, width, true) : levels_of(row, width, false);
}

static unsigned comb_simd(const uint8_t *above, const uint8_t *row, const uint8_t *below, int width,
                          bool deep)
{
    return deep ? comb_of(above, row, below, width, true)
                : comb_of(above, row, below, width, false);
}

static void rows_simd(const Stage *stage, const Strip *strip)
{
    stats_strip(stage, strip, (StatsRows){levels_simd, comb_simd});
}

void SIMD_NAME(stats_use)(Stage *stage)
{
    for (int plane = 0; plane < stage->in.planes; plane++)
        stage->rows[plane] = rows_simd;
}
