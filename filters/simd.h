/* One source for both vector widths. The build compiles each NAME_simd.c twice, with SIMD_BITS 256
 * (AVX2) and 512 (AVX-512), and a NAME_avx2.c or NAME_avx512.c once. */
#pragma once

#include <immintrin.h>

#include "filters/pixel.h"

#if SIMD_BITS == 512
typedef __m512i Vec;
typedef __m256i HalfVec;
#define V(operation)    _mm512_##operation
#define V_SI(operation) _mm512_##operation##_si512
#define SIMD_NAME(name) name##_avx512
#else
typedef __m256i Vec;
typedef __m128i HalfVec;
#define V(operation)    _mm256_##operation
#define V_SI(operation) _mm256_##operation##_si256
#define SIMD_NAME(name) name##_avx2
#endif

#define SIMD_INLINE static inline __attribute__((always_inline, unused))

enum { VEC_BYTES = SIMD_BITS / 8, VEC_WORDS = SIMD_BITS / 16, VEC_INTS = SIMD_BITS / 32 };

SIMD_INLINE Vec vec_load(const void *from)
{
    return V_SI(loadu)(from);
}

SIMD_INLINE void vec_store(void *to, Vec value)
{
    V_SI(storeu)(to, value);
}

SIMD_INLINE HalfVec half_load(const void *from)
{
#if SIMD_BITS == 512
    return _mm256_loadu_si256(from);
#else
    return _mm_loadu_si128(from);
#endif
}

SIMD_INLINE Vec vec_words(int value)
{
    return V(set1_epi16)((short)value);
}

/* `low` and `high` in each pair of words, as madd_epi16 wants its factors. */
SIMD_INLINE Vec vec_word_pairs(int low, int high)
{
    return V(set1_epi32)((int)((unsigned)high << 16 | ((unsigned)low & 0xffff)));
}

/* The same 16 bytes in every lane, as shuffle_epi8 wants its table. */
SIMD_INLINE Vec vec_lanes(__m128i lane)
{
#if SIMD_BITS == 512
    return _mm512_broadcast_i32x4(lane);
#else
    return _mm256_broadcastsi128_si256(lane);
#endif
}

/* All ones in the first `count` bytes and zeros in the rest; `count` may be out of range. */
SIMD_INLINE Vec vec_first_bytes(ptrdiff_t count)
{
    static const int64_t ones_then_zeros[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return vec_load((const uint8_t *)ones_then_zeros + 64 - fln_clamp((int)count, 0, VEC_BYTES));
}

/* sum + madd_epi16(a, b) */
SIMD_INLINE Vec vec_madd_add(Vec sum, Vec a, Vec b)
{
#if SIMD_BITS == 512
    return _mm512_dpwssd_epi32(sum, a, b);
#else
    return _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
#endif
}

/* A pack works lane by lane; this puts its result in the order of its two inputs. */
SIMD_INLINE Vec vec_order_packed(Vec packed)
{
#if SIMD_BITS == 512
    return _mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), packed);
#else
    return _mm256_permute4x64_epi64(packed, 0xd8);
#endif
}

/* After a pack of ints: takes words from its two inputs in turn. */
SIMD_INLINE Vec vec_interleave_packed(Vec packed)
{
    return V(shuffle_epi8)(
        packed, vec_lanes(_mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15)));
}

/* Signed words, to 0..peak. */
SIMD_INLINE Vec vec_clamp_words(Vec words, Vec peak)
{
    return V(min_epi16)(V(max_epi16)(words, V_SI(setzero)()), peak);
}

/* table[index] for each signed word. It reads the next entry too, so a table needs a spare. */
SIMD_INLINE Vec vec_look_up_words(const void *table, Vec indices)
{
    const Vec low = V(srai_epi32)(V(slli_epi32)(indices, 16), 16),
              high = V(srai_epi32)(indices, 16);
#if SIMD_BITS == 512
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion" /* within gcc's macro, at -O0 */
    const Vec even = _mm512_i32gather_epi32(low, table, 2),
              odd = _mm512_i32gather_epi32(high, table, 2);
#pragma GCC diagnostic pop
#else
    const Vec even = _mm256_i32gather_epi32(table, low, 2),
              odd = _mm256_i32gather_epi32(table, high, 2);
#endif
    return V_SI(or)(V_SI(and)(even, vec_word_pairs(-1, 0)), V(slli_epi32)(odd, 16));
}

/* VEC_WORDS samples from column x, one to a word. */
SIMD_INLINE Vec vec_load_samples(const uint8_t *row, int x, bool deep)
{
    return deep ? vec_load((const uint16_t *)row + x) : V(cvtepu8_epi16)(half_load(row + x));
}

/* The reverse. Words must be within 0..peak if `deep`; otherwise signed ones saturate. */
SIMD_INLINE void vec_store_samples(uint8_t *row, int x, bool deep, Vec words)
{
    if (deep) {
        vec_store((uint16_t *)row + x, words);
        return;
    }
    const Vec bytes = vec_order_packed(V(packus_epi16)(words, words));
#if SIMD_BITS == 512
    _mm256_storeu_si256((void *)(row + x), _mm512_castsi512_si256(bytes));
#else
    _mm_storeu_si128((void *)(row + x), _mm256_castsi256_si128(bytes));
#endif
}
