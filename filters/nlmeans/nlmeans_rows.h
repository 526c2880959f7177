/* What nlmeans's row functions share. */
#pragma once

#include "filters/nlmeans/nlmeans.h"
#include "filters/stage.h"

typedef struct Nlmeans {
    double strength;
    int patch, chroma_patch, search, chroma_search;
    NlmeansPlane planes[3];
} Nlmeans;

static inline const NlmeansPlane *nlmeans_plane(const Stage *stage, int plane)
{
    return &((const Nlmeans *)stage->self)->planes[plane];
}

static inline const uint16_t *nlmeans_weights(const Stage *stage, int plane)
{
    return (const uint16_t *)stage->tables + (ptrdiff_t)plane * NLMEANS_LEVELS;
}

/* Hands out scratch memory piece by piece. With no base it only measures. */
typedef struct Carver {
    uint8_t *base;
    size_t used;
} Carver;

static inline void *carve(Carver *carver, ptrdiff_t count, size_t size)
{
    void *piece = carver->base ? carver->base + carver->used : NULL;
    carver->used += FFALIGN((size_t)count * size, (size_t)64);
    return piece;
}

/* A strip is worked through in bands of row_step rows. This is a copy of all that one band reads,
 * as words, with the picture's edges repeated. */
typedef struct Band {
    uint16_t *samples;
    ptrdiff_t pitch;
    int margin; /* columns on either side */
    int first, end, top;
} Band;

Band band_carve(Carver *carver, const NlmeansPlane *filter, int rows);
void band_load(Band *band, const Stage *stage, const Strip *strip, int first);

static inline uint16_t *band_row(const Band *band, int y)
{
    return band->samples + (y - band->top) * band->pitch + band->margin;
}

RowsFunction nlmeans_rows_c;
size_t nlmeans_scratch_size_c(const NlmeansPlane *filter, int band_rows);

void nlmeans_use_avx2(Stage *stage);
void nlmeans_use_avx512(Stage *stage);
