/* Unsigned arithmetic on a vector of samples: words if `deep`, else bytes. Pass a constant. */
#pragma once

#include "filters/simd.h"

SIMD_INLINE Vec lanes_of(int value, bool deep)
{
    return deep ? vec_words(value) : V(set1_epi8)((char)value);
}

SIMD_INLINE Vec lanes_min(Vec a, Vec b, bool deep)
{
    return deep ? V(min_epu16)(a, b) : V(min_epu8)(a, b);
}

SIMD_INLINE Vec lanes_max(Vec a, Vec b, bool deep)
{
    return deep ? V(max_epu16)(a, b) : V(max_epu8)(a, b);
}

/* Saturates. */
SIMD_INLINE Vec lanes_add(Vec a, Vec b, bool deep)
{
    return deep ? V(adds_epu16)(a, b) : V(adds_epu8)(a, b);
}

/* a - b, or 0 if that is negative. */
SIMD_INLINE Vec lanes_excess(Vec a, Vec b, bool deep)
{
    return deep ? V(subs_epu16)(a, b) : V(subs_epu8)(a, b);
}

SIMD_INLINE Vec lanes_distance(Vec a, Vec b, bool deep)
{
    if (deep)
        return V(abs_epi16)(V(sub_epi16)(a, b));
    return V_SI(or)(V(subs_epu8)(a, b), V(subs_epu8)(b, a));
}

/* (a + b) >> 1 */
SIMD_INLINE Vec lanes_mean(Vec a, Vec b, bool deep)
{
    if (deep)
        return V(srli_epi16)(V(add_epi16)(a, b), 1);
    return V(sub_epi8)(V(avg_epu8)(a, b), V_SI(and)(V_SI(xor)(a, b), V(set1_epi8)(1)));
}

/* `equal` where a == b, and `other` elsewhere. */
SIMD_INLINE Vec lanes_if_equal(Vec a, Vec b, Vec equal, Vec other, bool deep)
{
#if SIMD_BITS == 512
    if (deep)
        return _mm512_mask_blend_epi16(_mm512_cmpeq_epi16_mask(a, b), other, equal);
    return _mm512_mask_blend_epi8(_mm512_cmpeq_epi8_mask(a, b), other, equal);
#else
    return _mm256_blendv_epi8(other, equal,
                              deep ? _mm256_cmpeq_epi16(a, b) : _mm256_cmpeq_epi8(a, b));
#endif
}

SIMD_INLINE bool any_byte_is_full(Vec bytes)
{
#if SIMD_BITS == 512
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(-1)) != 0;
#else
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-1))) != 0;
#endif
}
