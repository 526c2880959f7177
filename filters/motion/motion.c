#include "filters/motion/motion.h"

#include <string.h>

enum { WORD_ALIGN = 32, TOP_RANGE = 8 };

const Choice quality_choices[] = {{"fast", 0}, {"best", 1}, {0}};

int64_t arena_take(WordArena *arena, int64_t words)
{
    const int64_t first = arena->words;
    arena->words += FFALIGN(words, WORD_ALIGN);
    return first;
}

WordPlane arena_take_plane(WordArena *arena, int width, int height, int border)
{
    /* An odd number of cache lines, so that a block's rows do not share one cache set. */
    const int pitch = (FFALIGN(width, WORD_ALIGN) + 2 * border) | WORD_ALIGN;
    const int64_t first = arena_take(arena, (int64_t)pitch * (height + 2 * border));
    return (WordPlane){first + (int64_t)border * pitch + border, pitch, width, height};
}

WordPlane arena_take_ring(WordArena *arena, int width)
{
    WordPlane ring = arena_take_plane(arena, width + 2 * BORDER, RING_ROWS, 0);
    ring.origin += BORDER;
    return ring;
}

static PictureLayout lay_out_picture(const VideoFormat *format, int planes, int fields, int levels)
{
    PictureLayout layout = {.plane_count = planes,
                            .level_count = levels,
                            .depth = format->depth,
                            .shift_x = format->shift_x,
                            .shift_y = format->shift_y,
                            .scanning = {fields, PARITY_AUTO}};
    WordArena arena = {0};
    for (int plane = 0; plane < planes; plane++) {
        layout.frame_heights[plane] = plane_height(format, plane);
        layout.planes[plane] =
            arena_take_plane(&arena, plane_width(format, plane),
                             ceil_div(plane_height(format, plane), fields), BORDER);
    }
    for (int level = 0; level < layout.level_count; level++)
        layout.levels[level] =
            arena_take_plane(&arena, ceil_div(layout.planes[0].width, 1 << level),
                             ceil_div(layout.planes[0].height, 1 << level), BORDER);
    layout.scanning.words = arena.words;
    return layout;
}

SearchWidth motion_usual_width(const VideoFormat *format)
{
    /* The search reaches 64 samples with four levels, and things move further in wide pictures. */
    return (SearchWidth){format->width > 1024 ? MAX_LEVELS : MAX_LEVELS - 1, TOP_RANGE};
}

MotionPlan motion_plan(const VideoFormat *format, int planes, int fields, Neighbours neighbours,
                       SearchWidth width)
{
    MotionPlan plan = {lay_out_picture(format, planes, fields, width.levels),
                       .neighbours = neighbours.all, .refined = neighbours.refined, width.range};
    for (int level = 0; level < plan.picture.level_count; level++) {
        const WordPlane plane = plan.picture.levels[level];
        const VectorGrid grid = {plan.vector_count, blocks_along(plane.width),
                                 blocks_along(plane.height)};
        plan.grids[level] = grid;
        plan.vector_count += plan.neighbours * grid.across * grid.down;
    }
    return plan;
}

static void repeat_sides(int16_t *row, int width)
{
    const int16_t first = row[0], last = row[width - 1];
    for (int x = 0; x < BORDER; x++)
        row[x - BORDER] = first;
    for (int x = 0; x < BORDER; x++)
        row[width + x] = last;
}

static void repeat_top_and_bottom(int16_t *picture, WordPlane plane)
{
    const size_t size = (size_t)(plane.width + 2 * BORDER) * sizeof *picture;
    int16_t *top = picture + word_index(plane, -BORDER, 0),
            *bottom = picture + word_index(plane, -BORDER, plane.height - 1);
    for (ptrdiff_t y = 1; y <= BORDER; y++) {
        memcpy(top - y * plane.pitch, top, size);
        memcpy(bottom + y * plane.pitch, bottom, size);
    }
}

static void make_picture(const PictureLayout *layout, const MotionFunctions *functions,
                         const Rows in[MAX_PLANES], int field, int16_t *picture)
{
    for (int p = 0; p < layout->plane_count; p++) {
        const WordPlane plane = layout->planes[p];
        for (int y = 0; y < plane.height; y++) {
            int16_t *row = picture + word_index(plane, 0, y);
            functions->load_row(row, row_at(in[p], frame_row(layout, p, field, y)), plane.width,
                                layout->depth);
            repeat_sides(row, plane.width);
        }
        repeat_top_and_bottom(picture, plane);
    }
    for (int level = 0; level < layout->level_count; level++) {
        const WordPlane to = layout->levels[level],
                        from = level ? layout->levels[level - 1] : layout->planes[0];
        for (int y = 0; y < to.height; y++) {
            int16_t *row = picture + word_index(to, 0, y);
            functions->blur_row(row, picture + word_index(from, 0, level ? 2 * y : y), from.pitch,
                                to.width, !level);
            repeat_sides(row, to.width);
        }
        repeat_top_and_bottom(picture, to);
    }
}

void motion_make_pictures(const MotionPlan *plan, const MotionFunctions *functions,
                          const Rows in[MAX_PLANES], int16_t *side)
{
    for (int field = 0; field < plan->picture.scanning.fields; field++)
        make_picture(&plan->picture, functions, in, field,
                     side + field * plan->picture.scanning.words);
}

static const int16_t *picture_at(Scanning scanning, const Strip *strip, int distance)
{
    const void *side = strip_input(strip, picture_frame(scanning, strip->facts, distance))->side;
    return picture_in(side, scanning, strip->facts, distance);
}

Pictures motion_pictures(const MotionPlan *plan, const Strip *strip)
{
    const Scanning scanning = plan->picture.scanning;
    Pictures pictures = {picture_at(scanning, strip, 0),
                         .field = own_field(scanning, strip->facts)};
    for (int k = 0; k < FFMAX(plan->neighbours, LEAST_PICTURES); k++)
        pictures.neighbours[k] = picture_at(scanning, strip, neighbour_distance(k));
    return pictures;
}

void motion_blend_row(const MotionFunctions *functions, int16_t *buffer, WordPlane ring, int width,
                      int j, MakeBlock *make, const void *opaque)
{
    int16_t *upper = ring_row(buffer, ring, block_origin(j)),
            *lower = ring_row(buffer, ring, block_origin(j + 1));
    memset(lower - BORDER, 0, (size_t)ring.pitch * BLOCK_STEP * sizeof *lower);
    /* A load that half overlaps the latest store would stall, so even blocks go before odd ones,
     * in runs whose rows stay in the cache. */
    const int count = blocks_along(width), run = 16;
    for (int first = 0; first < count; first += first % 2 ? run - 1 : 1) {
        for (int i = first; i < FFMIN(first + run, count); i += 2) {
            Block block;
            make(opaque, i, j, &block);
            functions->blend(upper + block_origin(i), lower + block_origin(i), ring.pitch, &block);
        }
    }
}

RowSpan motion_rows_needed(const Stage *stage, int plane, int source, RowSpan rows)
{
    (void)stage, (void)rows;
    return (RowSpan){0, source == plane || !source ? MAX_SIDE : 0};
}
