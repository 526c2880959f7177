/* The default size at 8 bits, in one pass. Even and odd columns have a vector of words each, so
 * bytes are never widened. Down the picture, the binomial is four additions of the row before;
 * their operands wait in scratch memory from one group of rows, and one strip, to the next. */
#include "filters/unsharp/unsharp_vec.h"

enum { RADIUS = 2, ADDITIONS = 2 * RADIUS, GROUP_ROWS = 4 };

typedef struct Cascade {
    Vec even[ADDITIONS], odd[ADDITIONS];
} Cascade;

typedef struct RowGroup {
    const uint8_t *newest[GROUP_ROWS], *centre[GROUP_ROWS], *upcoming[GROUP_ROWS];
    uint8_t *out[GROUP_ROWS], *upcoming_out[GROUP_ROWS];
    int count, width;
    bool unit_amount;
    VecAmount amount;
} RowGroup;

/* Columns from x on, with the last sample repeated. */
SIMD_INLINE Vec load_to_edge(const uint8_t *row, int x, int width)
{
    const Vec last = V(set1_epi8)((char)row[width - 1]);
    const Vec inside = vec_first_bytes(width - x);
    return V_SI(or)(V_SI(and)(inside, vec_load(row + x)), V_SI(andnot)(inside, last));
}

/* A row's first vector, moved up by RADIUS columns with its first sample repeated. */
SIMD_INLINE Vec shift_in_edge(Vec samples, uint8_t first)
{
    const Vec edge = V(set1_epi8)((char)first);
#if SIMD_BITS == 512
    const Vec lanes_before = _mm512_alignr_epi64(samples, edge, 6);
#else
    const Vec lanes_before = _mm256_permute2x128_si256(samples, edge, 0x02);
#endif
    return V(alignr_epi8)(samples, lanes_before, 16 - RADIUS);
}

SIMD_INLINE Vec weigh_pairs(Vec bytes, int even, int odd)
{
    return V(maddubs_epi16)(bytes, vec_words(odd << 8 | even));
}

SIMD_INLINE Vec add_3(Vec a, Vec b, Vec c)
{
    return V(add_epi16)(V(add_epi16)(a, b), c);
}

SIMD_INLINE Vec even_bytes(Vec bytes)
{
    return V_SI(and)(bytes, vec_words(0xff));
}

SIMD_INLINE Vec odd_bytes(Vec bytes)
{
    return V(srli_epi16)(bytes, 8);
}

/* Takes a row's sums. The high byte of each result is the blur of two rows earlier. */
SIMD_INLINE Vec cascade_feed(Vec earlier[ADDITIONS], Vec sums)
{
#pragma GCC unroll 4
    for (int i = 0; i < ADDITIONS; i++) {
        const Vec next = V(add_epi16)(sums, earlier[i]);
        earlier[i] = sums;
        sums = next;
    }
    return V(add_epi16)(sums, vec_words(128));
}

SIMD_INLINE Vec sharpen_bytes(const RowGroup *group, Vec samples, Vec even, Vec odd)
{
    if (group->unit_amount) {
        const Vec blurred = V_SI(or)(odd_bytes(even), V_SI(andnot)(vec_words(0xff), odd));
        return V(subs_epu8)(V(adds_epu8)(samples, V(subs_epu8)(samples, blurred)),
                            V(subs_epu8)(blurred, samples));
    }
    const Vec packed =
        V(packus_epi16)(vec_sharpen(even_bytes(samples), odd_bytes(even), group->amount),
                        vec_sharpen(odd_bytes(samples), odd_bytes(odd), group->amount));
    return V(shuffle_epi8)(
        packed, vec_lanes(_mm_setr_epi8(0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15)));
}

SIMD_INLINE void filter_vector(const RowGroup *group, Cascade *saved, int x, bool at_edge)
{
    Cascade cascade;
#pragma GCC unroll 4
    for (int i = 0; i < ADDITIONS; i++) {
        cascade.even[i] = saved->even[i];
        cascade.odd[i] = saved->odd[i];
    }
#pragma GCC unroll 4
    for (int i = 0; i < group->count; i++) {
        const uint8_t *row = group->newest[i];
        Vec left, middle, right;
        if (at_edge) {
            middle = load_to_edge(row, x, group->width);
            right = load_to_edge(row, x + RADIUS, group->width);
            left = x ? load_to_edge(row, x - RADIUS, group->width) : shift_in_edge(middle, row[0]);
        } else {
            left = vec_load(row + x - RADIUS);
            middle = vec_load(row + x);
            right = vec_load(row + x + RADIUS);
        }
        __builtin_prefetch(group->upcoming[i] + x);
        /* Stores that miss the cache are served one by one, and cost more than the filter. */
        __builtin_prefetch(group->upcoming_out[i] + x, 0, 2);
        const Vec even =
            cascade_feed(cascade.even, add_3(weigh_pairs(left, 1, 4), weigh_pairs(middle, 6, 4),
                                             even_bytes(right)));
        const Vec odd = cascade_feed(cascade.odd, add_3(odd_bytes(left), weigh_pairs(middle, 4, 6),
                                                        weigh_pairs(right, 4, 1)));
        vec_store(group->out[i] + x,
                  sharpen_bytes(group, vec_load(group->centre[i] + x), even, odd));
    }
#pragma GCC unroll 4
    for (int i = 0; i < ADDITIONS; i++) {
        saved->even[i] = cascade.even[i];
        saved->odd[i] = cascade.odd[i];
    }
}

SIMD_INLINE void filter_group(const UnsharpPlane *filter, const Strip *strip, int y, int count,
                              bool unit_amount)
{
    RowGroup group = {.count = count,
                      .width = filter->width,
                      .unit_amount = unit_amount,
                      .amount = vec_amount(filter->amount)};
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
        group.newest[i] = unsharp_row(filter, strip, y + i + RADIUS);
        group.centre[i] = unsharp_row(filter, strip, y + i);
        group.upcoming[i] = unsharp_row(filter, strip, y + i + RADIUS + count);
        group.out[i] = row_at(strip->out, fln_max(y + i, 0));
        group.upcoming_out[i] = row_at(strip->out, fln_clamp(y + i + count, 0, filter->height - 1));
    }
    Cascade *saved = strip->scratch;
    for (int x = 0; x < group.width; x += VEC_BYTES) {
        for (; x && x + VEC_BYTES + RADIUS <= group.width; x += VEC_BYTES)
            filter_vector(&group, saved++, x, false);
        filter_vector(&group, saved++, x, true);
    }
}

SIMD_INLINE void filter_strip(const UnsharpPlane *filter, const Strip *strip, bool unit_amount)
{
    /* Rows above the picture fill the cascade. Their output lands on row 0, before its own. */
    int y = strip->first ? strip->first : -ADDITIONS;
    for (; y + GROUP_ROWS <= strip->end; y += GROUP_ROWS)
        filter_group(filter, strip, y, GROUP_ROWS, unit_amount);
    for (; y < strip->end; y++)
        filter_group(filter, strip, y, 1, unit_amount);
}

void SIMD_NAME(unsharp_5x5)(const Stage *stage, const Strip *strip)
{
    const UnsharpPlane *filter = unsharp_plane(stage, strip->plane);
    if (filter->amount == UNSHARP_UNIT)
        filter_strip(filter, strip, true);
    else
        filter_strip(filter, strip, false);
}
