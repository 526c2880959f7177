/* What nlmeans's C files share. */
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

/* Hands out scratch memory piece by piece. One that only `measures` hands out NULL. */
typedef struct Carver {
    uint8_t *base;
    size_t used;
    bool measures;
} Carver;

/* Room for `count` items; returns the address of item `origin`. */
static inline void *carve_from(Carver *carver, ptrdiff_t origin, ptrdiff_t count, size_t size)
{
    void *item = carver->measures ? NULL : carver->base + carver->used + (size_t)origin * size;
    carver->used += FFALIGN((size_t)count * size, (size_t)64);
    return item;
}

static inline void *carve(Carver *carver, ptrdiff_t count, size_t size)
{
    return carve_from(carver, 0, count, size);
}

/* Row y as words, with the picture's edges repeated from column `first` up to `end`. */
void nlmeans_pad_row(const Stage *stage, const Strip *strip, int y, uint16_t *row, int first,
                     int end);

/* Like the SIMD versions, it works through a strip in bands of row_step rows. */
RowsFunction nlmeans_rows_c;
size_t nlmeans_scratch_size_c(const NlmeansPlane *filter, int band_rows);

void nlmeans_use_avx2(Stage *stage);
void nlmeans_use_avx512(Stage *stage);
