#include "filters/curve/curve_stage.h"
#include "filters/simd.h"

/* What the steps below keep in registers. Each uses only some of it. */
typedef struct Constants {
    Vec gain, offset, peak;
    __m128i up, down;    /* shift counts */
    Vec table[256 / 16]; /* see load_table() */
    const uint16_t *entries;
} Constants;

typedef Vec Step(const Constants *constants, Vec samples);

/* line_pixel() before its last shift. Where the sum saturates, the clamp gives the same. */
SIMD_INLINE Vec line_level(const Constants *constants, Vec centred)
{
    return V(adds_epi16)(V(mulhrs_epi16)(centred, constants->gain), constants->offset);
}

SIMD_INLINE Vec line_bytes(const Constants *constants, Vec samples)
{
    const Vec centred = V_SI(xor)(samples, V(set1_epi8)(-128)), zero = V_SI(setzero)();
    const Vec low = line_level(constants, V(unpacklo_epi8)(zero, centred));
    const Vec high = line_level(constants, V(unpackhi_epi8)(zero, centred));
    return V(packus_epi16)(V(srai_epi16)(low, LINE_LEVEL_BITS - 8),
                           V(srai_epi16)(high, LINE_LEVEL_BITS - 8));
}

SIMD_INLINE Vec line_words(const Constants *constants, Vec samples)
{
    const Vec centred = V_SI(xor)(V(sll_epi16)(samples, constants->up), vec_words(0x8000));
    const Vec level = V(sra_epi16)(line_level(constants, centred), constants->down);
    return vec_clamp_words(level, constants->peak);
}

#if SIMD_BITS == 512

SIMD_INLINE void load_table(Vec *table, const Curve *curve)
{
    for (int i = 0; i < 4; i++)
        table[i] = vec_load(&curve->bytes[i * VEC_BYTES]);
}

SIMD_INLINE Vec look_up_bytes(const Constants *constants, Vec samples)
{
    const Vec *table = constants->table;
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(samples),
                                  _mm512_permutex2var_epi8(table[0], samples, table[1]),
                                  _mm512_permutex2var_epi8(table[2], samples, table[3]));
}

#else

/* A shuffle gives 0 for a negative index. So as the index falls by 16 at a time, a sample collects
 * from every piece of 16 entries up to its own; each piece is stored XORed with the one before, and
 * all but the last cancel. The table's two halves share the indices. */
SIMD_INLINE void load_table(Vec *table, const Curve *curve)
{
    __m128i before = _mm_setzero_si128();
    for (int i = 0; i < 16; i++) {
        const __m128i piece = half_load(&curve->bytes[i * 16]);
        table[i] = vec_lanes(i % 8 ? _mm_xor_si128(piece, before) : piece);
        before = piece;
    }
}

SIMD_INLINE Vec look_up_bytes(const Constants *constants, Vec samples)
{
    Vec index = _mm256_and_si256(samples, _mm256_set1_epi8(127));
    Vec low = _mm256_setzero_si256(), high = low;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        low = _mm256_xor_si256(low, _mm256_shuffle_epi8(constants->table[i], index));
        high = _mm256_xor_si256(high, _mm256_shuffle_epi8(constants->table[i + 8], index));
        /* Never saturates; but a plain subtraction is unrolled into eight constants. */
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return _mm256_blendv_epi8(low, high, samples);
}

#endif

/* The spare entry after the last is the start of Curve.bytes. */
SIMD_INLINE Vec look_up_words(const Constants *constants, Vec samples)
{
    return vec_look_up_words(constants->entries, V_SI(and)(samples, constants->peak));
}

SIMD_INLINE void map_rows(const Stage *stage, const Strip *strip, Step *step)
{
    const Curve *curve = curve_of(stage->tables, strip->plane);
    const size_t bytes = plane_row_bytes(&stage->in, strip->plane);
    Constants constants;
    constants.gain = vec_words(curve->line.gain);
    constants.offset = vec_words(curve->line.offset);
    constants.peak = vec_words(format_peak(&stage->in));
    constants.up = _mm_cvtsi32_si128(16 - stage->in.depth);
    constants.down = _mm_cvtsi32_si128(LINE_LEVEL_BITS - stage->in.depth);
    constants.entries = curve->entries;
    load_table(constants.table, curve);
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
#pragma GCC unroll 2
        for (size_t at = 0; at < bytes; at += VEC_BYTES)
            vec_store(out + at, step(&constants, vec_load(in + at)));
    }
}

static void line_rows_8(const Stage *stage, const Strip *strip)
{
    map_rows(stage, strip, line_bytes);
}

static void line_rows_16(const Stage *stage, const Strip *strip)
{
    map_rows(stage, strip, line_words);
}

static void table_rows_8(const Stage *stage, const Strip *strip)
{
    map_rows(stage, strip, look_up_bytes);
}

static void table_rows_16(const Stage *stage, const Strip *strip)
{
    map_rows(stage, strip, look_up_words);
}

void SIMD_NAME(curve_use)(Stage *stage)
{
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->curve[plane])
            continue;
        const bool is_line = curve_of(stage->tables, plane)->is_line;
        if (stage->in.depth > 8)
            stage->rows[plane] = is_line ? line_rows_16 : table_rows_16;
        else /* two byte permutes take fewer cycles than even a line's arithmetic */
            stage->rows[plane] = is_line && SIMD_BITS < 512 ? line_rows_8 : table_rows_8;
    }
}
