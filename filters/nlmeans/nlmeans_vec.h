/* The steps of nlmeans on one row of a tile. Every lane is an int that stands for one column, and
 * holds either a sum or two words for madd_epi16. Counts are rounded up to whole vectors. */
#pragma once

#include "filters/nlmeans/nlmeans.h"
#include "filters/simd.h"

/* Lanes of a word from `low` and one from `high`, less `shift` bits. */
SIMD_INLINE void pair_up(int32_t *pairs, const uint16_t *low, const uint16_t *high, int shift,
                         int count)
{
    for (int x = 0; x < count; x += VEC_INTS) {
        const Vec both = V_SI(or)(V(cvtepu16_epi32)(half_load(low + x)),
                                  V(slli_epi32)(V(cvtepu16_epi32)(half_load(high + x)), 16));
        vec_store(pairs + x, shift ? V(srl_epi16)(both, _mm_cvtsi32_si128(shift)) : both);
    }
}

/* Adds two rows' squared differences, times `signs`, to a vector of column sums. */
SIMD_INLINE Vec change_columns(int32_t *columns, Vec own, const int32_t *other, Vec signs)
{
    const Vec differences = V(sub_epi16)(own, vec_load(other));
    const Vec sums =
        vec_madd_add(vec_load(columns), differences, V(mullo_epi16)(differences, signs));
    vec_store(columns, sums);
    return sums;
}

/* Each lane plus all before it, and `carry`, which then takes the last. */
SIMD_INLINE Vec sum_from_the_left(Vec sums, Vec *carry)
{
    sums = V(add_epi32)(sums, V(slli_epi64)(sums, 32));
#if SIMD_BITS == 512
    sums = _mm512_add_epi32(sums, _mm512_maskz_shuffle_epi32(0xcccc, sums, _MM_PERM_BBBB));
    const Vec lane_before = _mm512_set_epi32(11, 11, 11, 11, 0, 0, 0, 0, 3, 3, 3, 3, 0, 0, 0, 0);
    sums = _mm512_add_epi32(sums, _mm512_maskz_permutexvar_epi32(0xf0f0, lane_before, sums));
    sums =
        _mm512_add_epi32(sums, _mm512_maskz_permutexvar_epi32(0xff00, _mm512_set1_epi32(7), sums));
    sums = _mm512_add_epi32(sums, *carry);
    *carry = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums);
#else
    const Vec second_to_upper =
        vec_lanes(_mm_setr_epi8(-1, -1, -1, -1, -1, -1, -1, -1, 4, 5, 6, 7, 4, 5, 6, 7));
    sums = _mm256_add_epi32(sums, _mm256_shuffle_epi8(sums, second_to_upper));
    const Vec lane_sums = _mm256_shuffle_epi32(sums, 0xff);
    const Vec swapped = _mm256_permute2x128_si256(lane_sums, lane_sums, 0x01);
    const Vec after = _mm256_add_epi32(*carry, swapped);
    sums = _mm256_add_epi32(sums, _mm256_blend_epi32(*carry, after, 0xf0));
    *carry = _mm256_add_epi32(after, lane_sums);
#endif
    return sums;
}

/* nlmeans_weight() for two candidates' distances. Words of `cutoffs` that are 0 give weight 0. */
SIMD_INLINE Vec weigh_pair(const NlmeansPlane *filter, Vec first, Vec second, Vec cutoffs)
{
    const Vec distance_shift = V(set1_epi32)(filter->distance_shift);
    const Vec interleave =
        vec_lanes(_mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
    const Vec levels = V(shuffle_epi8)(
        V(packs_epi32)(V(srlv_epi32)(first, distance_shift), V(srlv_epi32)(second, distance_shift)),
        interleave);
    const Vec u =
        V(mulhi_epu16)(V(slli_epi16)(levels, NLMEANS_LEVEL_SHIFT), vec_words(filter->decay));
    const Vec one = vec_words(NLMEANS_ONE);
    const Vec slope = V(sub_epi16)(one, V(mulhrs_epi16)(u, vec_words(NLMEANS_BEND)));
    Vec root = V(sub_epi16)(one, V(mulhrs_epi16)(u, slope));
#pragma GCC unroll 4
    for (int i = 1; i < NLMEANS_SQUARINGS; i++)
        root = V(mulhrs_epi16)(root, root);
    const Vec smaller =
        filter->weight_shift ? V(srl_epi16)(root, _mm_cvtsi32_si128(filter->weight_shift)) : root;
#if SIMD_BITS == 512
    return _mm512_maskz_mulhrs_epi16(_mm512_cmpgt_epi16_mask(cutoffs, levels), root, smaller);
#else
    return _mm256_and_si256(_mm256_cmpgt_epi16(cutoffs, levels),
                            _mm256_mulhrs_epi16(root, smaller));
#endif
}

/* Weighted sums outgrow an int, and doubles hold them exactly. */
SIMD_INLINE void add_to_doubles(double *to, Vec ints)
{
#if SIMD_BITS == 512
    const HalfVec halves[] = {_mm512_castsi512_si256(ints), _mm512_extracti64x4_epi64(ints, 1)};
#else
    const HalfVec halves[] = {_mm256_castsi256_si128(ints), _mm256_extracti128_si256(ints, 1)};
#endif
    double *upper = to + VEC_INTS / 2;
    V(storeu_pd)(to, V(add_pd)(V(loadu_pd)(to), V(cvtepi32_pd)(halves[0])));
    V(storeu_pd)(upper, V(add_pd)(V(loadu_pd)(upper), V(cvtepi32_pd)(halves[1])));
}

/* nlmeans_mean() for VEC_INTS / 2 samples. No quotient is near enough to an integer to round up. */
SIMD_INLINE HalfVec half_means(const double *sums, const int32_t *totals)
{
    const __auto_type total = V(cvtepi32_pd)(half_load(totals));
    const __auto_type rounded = V(add_pd)(V(loadu_pd)(sums), V(mul_pd)(total, V(set1_pd)(0.5)));
    return V(cvttpd_epi32)(V(div_pd)(rounded, total));
}

SIMD_INLINE Vec vec_means(const double *sums, const int32_t *totals)
{
    const HalfVec low = half_means(sums, totals);
    const HalfVec high = half_means(sums + VEC_INTS / 2, totals + VEC_INTS / 2);
#if SIMD_BITS == 512
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return _mm256_set_m128i(high, low);
#endif
}
