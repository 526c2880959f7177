/* motion.h, a vector at a time. It is all exact in the samples' own width: a negative comb counts
 * for no more than 0 does, so differences may saturate. `at` is a byte offset into the rows. */
#pragma once

#include "filters/deinterlace/deinterlace.h"
#include "filters/lanes.h"

SIMD_INLINE Vec tap_at(const FieldRow *row, int tap, ptrdiff_t at)
{
    return vec_load(row->taps[tap] + at);
}

/* Copies the kept row, and has the next row's new input fetched while this one is computed. */
SIMD_INLINE void copy_and_prefetch(const FieldRow *row, ptrdiff_t at)
{
    vec_store(row->kept_out + at, vec_load(row->kept + at));
#pragma GCC unroll 8
    for (int source = 0; source < TAP_SOURCES; source++)
        __builtin_prefetch(row->ahead[source] + at, 0, 2);
}

SIMD_INLINE Vec lanes_change(const FieldRow *row, ptrdiff_t at, bool deep)
{
    return lanes_distance(tap_at(row, TAP_EARLIER, at), tap_at(row, TAP_LATER, at), deep);
}

SIMD_INLINE Vec mean_of_taps(const FieldRow *row, int first, int second, ptrdiff_t at, bool deep)
{
    return lanes_mean(tap_at(row, first, at), tap_at(row, second, at), deep);
}

/* 255 - |a - b|. The byte average rounds up, so that of two complements rounds their mean down. */
SIMD_INLINE Vec closeness(Vec a, Vec b)
{
    const Vec not_b = V_SI(xor)(b, V(set1_epi8)(-1));
    return V_SI(andnot)(V(subs_epu8)(a, b), V(adds_epu8)(not_b, a));
}

SIMD_INLINE Vec lanes_motion(const FieldRow *row, ptrdiff_t at, bool deep)
{
    const Vec up = tap_at(row, TAP_UP, at), down = tap_at(row, TAP_DOWN, at);
    const Vec previous_up = tap_at(row, TAP_PREVIOUS_UP, at);
    const Vec previous_down = tap_at(row, TAP_PREVIOUS_DOWN, at);
    const Vec next_up = tap_at(row, TAP_NEXT_UP, at), next_down = tap_at(row, TAP_NEXT_DOWN, at);
    const Vec change = lanes_change(row, at, deep);
    if (deep) {
        const Vec before = V(add_epi16)(lanes_distance(previous_up, up, true),
                                        lanes_distance(previous_down, down, true));
        const Vec after =
            V(add_epi16)(lanes_distance(next_up, up, true), lanes_distance(next_down, down, true));
        return V(srli_epi16)(V(max_epu16)(change, V(max_epu16)(before, after)), 1);
    }
    const Vec full = V(set1_epi8)(-1);
    const Vec before = V(avg_epu8)(closeness(previous_up, up), closeness(previous_down, down));
    const Vec after = V(avg_epu8)(closeness(next_up, up), closeness(next_down, down));
    const Vec across = V(avg_epu8)(V_SI(xor)(change, full), full);
    return V_SI(xor)(V(min_epu8)(across, V(min_epu8)(before, after)), full);
}

SIMD_INLINE Vec lanes_comb(const FieldRow *row, ptrdiff_t at, bool deep)
{
    const Vec up = tap_at(row, TAP_UP, at), down = tap_at(row, TAP_DOWN, at);
    const Vec mean = mean_of_taps(row, TAP_EARLIER, TAP_LATER, at, deep);
    const Vec above = mean_of_taps(row, TAP_EARLIER_UP2, TAP_LATER_UP2, at, deep);
    const Vec below = mean_of_taps(row, TAP_EARLIER_DOWN2, TAP_LATER_DOWN2, at, deep);
    const Vec lighter = lanes_min(
        lanes_excess(mean, lanes_max(up, down, deep), deep),
        lanes_max(lanes_excess(above, up, deep), lanes_excess(below, down, deep), deep), deep);
    const Vec darker = lanes_min(
        lanes_excess(lanes_min(up, down, deep), mean, deep),
        lanes_max(lanes_excess(up, above, deep), lanes_excess(down, below, deep), deep), deep);
    return V_SI(or)(lighter, darker); /* one of them is 0 */
}

SIMD_INLINE Vec lanes_limit(const FieldRow *row, ptrdiff_t at, Vec guess, Vec reach, bool deep)
{
    const Vec mean = mean_of_taps(row, TAP_EARLIER, TAP_LATER, at, deep);
    return lanes_min(lanes_max(guess, lanes_excess(mean, reach, deep), deep),
                     lanes_add(mean, reach, deep), deep);
}
