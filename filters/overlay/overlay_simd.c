#include "filters/overlay/overlay_stage.h"
#include "filters/simd.h"

/* overlay_pixel(), with alpha filling a word. */
SIMD_INLINE Vec blend_words(Vec samples, Vec colours, Vec alphas)
{
    const Vec weights = V(srli_epi16)(alphas, 1);
    return V(add_epi16)(samples, V(mulhrs_epi16)(V(sub_epi16)(colours, samples), weights));
}

SIMD_INLINE Vec blend_bytes(Vec samples, Vec colours, Vec alphas)
{
    const Vec zero = V_SI(setzero)();
    const Vec low = blend_words(V(unpacklo_epi8)(samples, zero), V(unpacklo_epi8)(colours, zero),
                                V(unpacklo_epi8)(alphas, alphas));
    const Vec high = blend_words(V(unpackhi_epi8)(samples, zero), V(unpackhi_epi8)(colours, zero),
                                 V(unpackhi_epi8)(alphas, alphas));
    return V(packus_epi16)(low, high);
}

SIMD_INLINE void blend_span(uint8_t *out, const uint8_t *in, const uint8_t *colours, size_t bytes,
                            bool deep)
{
    for (size_t at = 0; at < bytes; at += VEC_BYTES) {
        const Vec samples = vec_load(in + at), colour = vec_load(colours + at);
        const Vec alpha = vec_load(colours + bytes + at);
        vec_store(out + at,
                  deep ? blend_words(samples, colour, alpha) : blend_bytes(samples, colour, alpha));
    }
}

static void rows_8(const Stage *stage, const Strip *strip)
{
    overlay_rows(stage, strip, blend_span, false);
}

static void rows_16(const Stage *stage, const Strip *strip)
{
    overlay_rows(stage, strip, blend_span, true);
}

void SIMD_NAME(overlay_use)(Stage *stage)
{
    for (int plane = 0; plane < MAX_PLANES; plane++)
        if (stage->rows[plane])
            stage->rows[plane] = stage->in.depth > 8 ? rows_16 : rows_8;
}
