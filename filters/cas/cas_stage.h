/* What cas's C files share. */
#pragma once

#include "filters/cas/cas.h"
#include "filters/stage.h"

typedef struct Cas {
    double strength;
    int planes;
} Cas;

CasPlane cas_plane(const Stage *stage, int plane);

static inline const uint8_t *cas_row(const CasPlane *filter, const Strip *strip, int y)
{
    return row_at(strip->in[strip->plane], fln_clamp(y, 0, filter->height - 1));
}

void cas_use_avx2(Stage *stage);
void cas_use_avx512(Stage *stage);
