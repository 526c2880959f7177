/* cas_pixel() with extremes in words and the gain in floats, from three rows widened to words. */
#include "filters/cas/cas_stage.h"
#include "filters/simd.h"

#if SIMD_BITS == 512
typedef __m512 Floats;
#else
typedef __m256 Floats;
#endif

enum { WINDOW_ROWS = 3 };

static size_t widened_pitch(int width)
{
    return (size_t)FFALIGN(width, ROW_ALIGN) + 2 * (size_t)VEC_WORDS;
}

SIMD_INLINE void widen_row(int16_t *words, const uint8_t *row, int width, bool deep)
{
    for (int x = 0; x < width; x += VEC_WORDS)
        vec_store(words + x, vec_load_samples(row, x, deep));
    words[-1] = (int16_t)sample_at(row, 0, deep);
    words[width] = (int16_t)sample_at(row, width - 1, deep);
}

/* The even or the odd words, which are signed. */
SIMD_INLINE Floats to_floats(Vec words, bool odd)
{
    return V(cvtepi32_ps)(odd ? V(srai_epi32)(words, 16)
                              : V(madd_epi16)(words, vec_word_pairs(1, 0)));
}

SIMD_INLINE Vec sharpen_half(Vec x, Vec detail, Vec room_words, Vec high, float softness, bool odd)
{
    const Floats room = to_floats(room_words, odd);
    const Floats root = V(sqrt_ps)(V(mul_ps)(room, to_floats(high, odd)));
    const Floats divisor =
        V(sub_ps)(V(mul_ps)(V(set1_ps)(softness), root), V(mul_ps)(V(set1_ps)(4), room));
    const Floats gain = V(div_ps)(room, V(max_ps)(divisor, V(set1_ps)(CAS_LEAST_DIVISOR)));
    return V(cvttps_epi32)(V(add_ps)(to_floats(x, odd), V(mul_ps)(gain, to_floats(detail, odd))));
}

SIMD_INLINE Vec min_4(const Vec v[4])
{
    return V(min_epi16)(V(min_epi16)(v[0], v[1]), V(min_epi16)(v[2], v[3]));
}

SIMD_INLINE Vec max_4(const Vec v[4])
{
    return V(max_epi16)(V(max_epi16)(v[0], v[1]), V(max_epi16)(v[2], v[3]));
}

SIMD_INLINE Vec sharpen(const int16_t *above, const int16_t *row, const int16_t *below,
                        float softness, int peak)
{
    const Vec x = vec_load(row);
    const Vec sides[] = {vec_load(above), vec_load(below), vec_load(row - 1), vec_load(row + 1)};
    const Vec corners[] = {vec_load(above - 1), vec_load(above + 1), vec_load(below - 1),
                           vec_load(below + 1)};
    const Vec cross_low = V(min_epi16)(min_4(sides), x), cross_high = V(max_epi16)(max_4(sides), x);
    const Vec low = V(add_epi16)(cross_low, V(min_epi16)(cross_low, min_4(corners)));
    const Vec high = V(add_epi16)(cross_high, V(max_epi16)(cross_high, max_4(corners)));
    const Vec room = V(min_epi16)(V(subs_epu16)(vec_words(2 * peak + 1), high), low);
    const Vec detail =
        V(sub_epi16)(V(slli_epi16)(x, 2), V(add_epi16)(V(add_epi16)(sides[0], sides[1]),
                                                       V(add_epi16)(sides[2], sides[3])));

    const Vec packed = V(packus_epi32)(sharpen_half(x, detail, room, high, softness, false),
                                       sharpen_half(x, detail, room, high, softness, true));
    return V(min_epu16)(vec_interleave_packed(packed), vec_words(peak));
}

SIMD_INLINE void filter_strip(const Stage *stage, const Strip *strip, bool deep)
{
    const CasPlane filter = cas_plane(stage, strip->plane);
    const size_t pitch = widened_pitch(filter.width);
    int16_t *above = (int16_t *)strip->scratch + VEC_WORDS, *row = above + pitch;
    int16_t *below = row + pitch;
    widen_row(above, cas_row(&filter, strip, strip->first - 1), filter.width, deep);
    widen_row(row, cas_row(&filter, strip, strip->first), filter.width, deep);
    for (int y = strip->first; y < strip->end; y++) {
        widen_row(below, cas_row(&filter, strip, y + 1), filter.width, deep);
        const uint8_t *upcoming = cas_row(&filter, strip, y + 2);
        uint8_t *out = row_at(strip->out, y);
        for (int x = 0; x < filter.width; x += VEC_WORDS) {
            __builtin_prefetch(upcoming + (x << deep));
            vec_store_samples(out, x, deep,
                              sharpen(above + x, row + x, below + x, filter.softness, filter.peak));
        }
        int16_t *spare = above;
        above = row;
        row = below;
        below = spare;
    }
}

static void rows_8(const Stage *stage, const Strip *strip)
{
    filter_strip(stage, strip, false);
}

static void rows_deep(const Stage *stage, const Strip *strip)
{
    filter_strip(stage, strip, true);
}

void SIMD_NAME(cas_use)(Stage *stage)
{
    stage->scratch_size = WINDOW_ROWS * widened_pitch(stage->in.width) * sizeof(int16_t);
    for (int plane = 0; plane < MAX_PLANES; plane++)
        if (stage->rows[plane])
            stage->rows[plane] = stage->in.depth > 8 ? rows_deep : rows_8;
}
