#include "filters/hue/hue_stage.h"
#include "filters/simd.h"

typedef struct VecMix {
    Vec factors, bias, shift, peak;
} VecMix;

SIMD_INLINE Vec mix_pairs(const VecMix *mix, Vec pairs)
{
    return V(srav_epi32)(vec_madd_add(mix->bias, pairs, mix->factors), mix->shift);
}

/* `low` and `high` hold (Cb, Cr) pairs of words. The result is not yet clamped to 0..peak. */
SIMD_INLINE Vec mix_to_words(const VecMix *mix, Vec low, Vec high)
{
    return V(packs_epi32)(mix_pairs(mix, low), mix_pairs(mix, high));
}

SIMD_INLINE Vec mix_byte_pairs(const VecMix *mix, Vec pairs)
{
    const Vec zero = V_SI(setzero)();
    return mix_to_words(mix, V(unpacklo_epi8)(pairs, zero), V(unpackhi_epi8)(pairs, zero));
}

SIMD_INLINE Vec mix_bytes(const VecMix *mix, Vec cb, Vec cr)
{
    return V(packus_epi16)(mix_byte_pairs(mix, V(unpacklo_epi8)(cb, cr)),
                           mix_byte_pairs(mix, V(unpackhi_epi8)(cb, cr)));
}

SIMD_INLINE Vec mix_words(const VecMix *mix, Vec cb, Vec cr)
{
    cb = V_SI(and)(cb, mix->peak);
    cr = V_SI(and)(cr, mix->peak);
    const Vec words = mix_to_words(mix, V(unpacklo_epi16)(cb, cr), V(unpackhi_epi16)(cb, cr));
    return vec_clamp_words(words, mix->peak);
}

SIMD_INLINE void mix_rows(const Stage *stage, const Strip *strip, bool deep)
{
    const Hue *hue = stage->self;
    const HueMix *scalar = &hue->mix[strip->plane];
    const VecMix mix = {vec_word_pairs(scalar->cb, scalar->cr), V(set1_epi32)(scalar->bias),
                        V(set1_epi32)(scalar->shift), vec_words(scalar->peak)};
    const size_t bytes = plane_row_bytes(&stage->in, strip->plane);
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *cb_row = row_at(strip->in[1], y), *cr_row = row_at(strip->in[2], y);
        uint8_t *out = row_at(strip->out, y);
        for (size_t at = 0; at < bytes; at += VEC_BYTES) {
            const Vec cb = vec_load(cb_row + at), cr = vec_load(cr_row + at);
            vec_store(out + at, deep ? mix_words(&mix, cb, cr) : mix_bytes(&mix, cb, cr));
        }
    }
}

static void chroma_rows_8(const Stage *stage, const Strip *strip)
{
    mix_rows(stage, strip, false);
}

static void chroma_rows_16(const Stage *stage, const Strip *strip)
{
    mix_rows(stage, strip, true);
}

void SIMD_NAME(hue_use)(Stage *stage)
{
    SIMD_NAME(curve_use)(stage);
    if (stage->rows[1])
        stage->rows[1] = stage->rows[2] = stage->in.depth > 8 ? chroma_rows_16 : chroma_rows_8;
}
