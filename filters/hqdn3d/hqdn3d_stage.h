/* What hqdn3d's C files share. */
#pragma once

#include "filters/hqdn3d/hqdn3d.h"
#include "filters/stage.h"

typedef struct Hqdn3d {
    double luma_spatial, chroma_spatial, luma_temporal, chroma_temporal;
    Hqdn3dPicture picture;
} Hqdn3d;

static inline const Hqdn3dPlane *hqdn3d_plane(const Stage *stage, int plane)
{
    const Hqdn3d *hqdn3d = stage->self;
    return &hqdn3d->picture.planes[plane];
}

static inline int hqdn3d_pitch(const Hqdn3dPlane *plane)
{
    return FFALIGN(plane->width, HQDN3D_PAD_X);
}

/* The previous frame's levels, from row y on. */
static inline int16_t *hqdn3d_past(const Hqdn3dPlane *plane, const Strip *strip, int y)
{
    return (int16_t *)strip->state + plane->offset + y * hqdn3d_pitch(plane);
}

/* Fills `steps`. Returns whether they follow `line`, which is otherwise left alone. */
bool hqdn3d_tabulate(double strength, Hqdn3dSteps *steps, Hqdn3dLine *line);

void hqdn3d_use_avx2(Stage *stage);
void hqdn3d_use_avx512(Stage *stage);
