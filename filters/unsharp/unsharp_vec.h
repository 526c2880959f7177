/* unsharp_pixel() on vectors of words. */
#pragma once

#include "filters/simd.h"
#include "filters/unsharp/unsharp_stage.h"

/* amount = whole * UNSHARP_UNIT + fraction, both signed. */
typedef struct VecAmount {
    Vec whole, fraction;
} VecAmount;

SIMD_INLINE VecAmount vec_amount(int amount)
{
    return (VecAmount){vec_words((amount + UNSHARP_UNIT / 2) >> 16), vec_words(amount)};
}

/* Not yet clamped. At most 6 times the peak, which a signed word holds. */
SIMD_INLINE Vec vec_sharpen(Vec samples, Vec blurred, VecAmount amount)
{
    const Vec detail = V(sub_epi16)(samples, blurred);
    return V(add_epi16)(V(add_epi16)(samples, V(mullo_epi16)(detail, amount.whole)),
                        V(mulhi_epi16)(detail, amount.fraction));
}
