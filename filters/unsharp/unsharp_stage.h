/* What unsharp's C files share. */
#pragma once

#include "filters/stage.h"
#include "filters/unsharp/unsharp.h"

typedef struct UnsharpOptions {
    int size_x, size_y;
    double amount;
} UnsharpOptions;

typedef struct Unsharp {
    UnsharpOptions luma, chroma, alpha;
    UnsharpPlane planes[MAX_PLANES];
} Unsharp;

/* Scratch memory is eight bytes a column, with this many more columns on either side. */
enum { UNSHARP_MARGIN = 64 };

static inline const UnsharpPlane *unsharp_plane(const Stage *stage, int plane)
{
    return &((const Unsharp *)stage->self)->planes[plane];
}

static inline bool unsharp_is_5x5(const UnsharpPlane *filter)
{
    return filter->radius_x == 2 && filter->radius_y == 2;
}

static inline const uint8_t *unsharp_row(const UnsharpPlane *filter, const Strip *strip, int y)
{
    return row_at(strip->in[strip->plane], fln_clamp(y, 0, filter->height - 1));
}

void unsharp_use_avx2(Stage *stage);
void unsharp_use_avx512(Stage *stage);
/* For 8-bit samples. */
RowsFunction unsharp_5x5_avx2, unsharp_5x5_avx512;
