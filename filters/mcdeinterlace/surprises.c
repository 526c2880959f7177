/* Blends the neighbours' surprises into rings, as the rows of a plane call for them. */
#include <string.h>

#include "filters/mcdeinterlace/mcdeinterlace_stage.h"

Deinterlacer deinterlacer_for(const VideoFormat *format, int neighbours)
{
    Deinterlacer deinterlacer = {
        motion_plan(format, format->planes, 2,
                    (Neighbours){neighbours, FFMIN(neighbours, REFINED_FIELDS)},
                    motion_usual_width(format)),
        motion_functions_c, missing_row_functions_c};
    WordArena arena = {0};
    for (int neighbour = 0; neighbour < neighbours; neighbour++) {
        deinterlacer.surprises[neighbour] = arena_take_ring(&arena, format->width);
        deinterlacer.landings[neighbour] =
            arena_take_plane(&arena, format->width + BORDER, RING_BANDS, 0);
    }
    deinterlacer.words = arena.words;
    return deinterlacer;
}

static int16_t *landings_row(const FieldPlane *plane, int neighbour, int j)
{
    return plane->rings + word_index(plane->deinterlacer->landings[neighbour], 0, j % RING_BANDS);
}

typedef struct Blending {
    const FieldPlane *plane;
    int neighbour;
    int16_t *landings;
} Blending;

/* It also notes where the block's rows landed. */
static void make_surprises(const void *opaque, int i, int j, Block *block)
{
    const Blending *blending = opaque;
    const FieldPlane *plane = blending->plane;
    const Pictures *pictures = &plane->pictures;
    const MotionPlan *plan = &plane->deinterlacer->plan;
    const WordPlane samples = plan->picture.planes[plane->plane];
    const MotionVector vector = plane_vector(plan, plane->vectors, blending->neighbour,
                                             pictures->field, plane->plane, i, j);
    for (int x = 0; x < BLOCK_STEP; x++)
        blending->landings[BLOCK_STEP * i + x] = (int16_t)landing(vector, x % 2);
    const SurpriseSource source = surprise_source(samples, vector, pictures->field, i, j);
    plane->deinterlacer->motion.subtract(
        block, pictures->neighbours[blending->neighbour] + source.other, pictures->own + source.own,
        samples.pitch, source.phase_x, source.phase_y);
}

static void clear(int16_t *buffer, WordPlane plane, int left)
{
    memset(buffer + word_index(plane, left, 0), 0,
           (size_t)plane.pitch * (size_t)plane.height * sizeof *buffer);
}

/* A neighbour that does not exist has no surprises. */
static void blend_block_row(const FieldPlane *plane, int j)
{
    const Deinterlacer *deinterlacer = plane->deinterlacer;
    const int width = deinterlacer->plan.picture.planes[plane->plane].width;
    for (int k = 0; k < deinterlacer->plan.neighbours; k++) {
        if (plane->pictures.neighbours[k]) {
            motion_blend_row(&deinterlacer->motion, plane->rings, deinterlacer->surprises[k], width,
                             j, make_surprises, &(Blending){plane, k, landings_row(plane, k, j)});
        } else if (!j) {
            clear(plane->rings, deinterlacer->surprises[k], -BORDER);
            clear(plane->rings, deinterlacer->landings[k], 0);
        }
    }
}

MissingRow field_plane_row(FieldPlane *plane, int y)
{
    const Deinterlacer *deinterlacer = plane->deinterlacer;
    while (plane->block_rows < y / BLOCK_STEP + 2)
        blend_block_row(plane, plane->block_rows++);
    MissingRow row =
        missing_row(&plane->pictures, deinterlacer->plan.picture.planes[plane->plane], y);
    for (int k = 0; k < deinterlacer->plan.neighbours; k++) {
        row.surprises[k] = ring_row(plane->rings, deinterlacer->surprises[k], y);
        row.landings[k][0] = landings_row(plane, k, y / BLOCK_STEP);
        row.landings[k][1] = landings_row(plane, k, y / BLOCK_STEP + 1);
    }
    return row;
}
