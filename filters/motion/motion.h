/* Block motion search and overlapped compensation on the CPU, for mcdeinterlace and mcdenoise. */
#pragma once

#include <stdalign.h>

#include "filters/motion/launches.h"
#include "filters/stage.h"

typedef struct Block {
    alignas(32) int16_t at[BLOCK][BLOCK];
} Block;

/* Pitches are in words. Rows may be read and written up to a multiple of 32 samples. */
typedef struct MotionFunctions {
    void (*load_row)(int16_t *words, const uint8_t *samples, int width, int depth);
    /* A row of a level, from the luma plane's row or from an even row of the level before. */
    void (*blur_row)(int16_t *out, const int16_t *in, int pitch, int width, bool is_first_level);
    int (*cost)(const int16_t *own, const int16_t *other, int pitch);
    void (*costs_around)(const int16_t *own, const int16_t *other, int pitch, int costs[9]);
    /* The block at a phase past `from`. */
    void (*fetch)(Block *block, const int16_t *from, int pitch, int phase_x, int phase_y);
    /* `other` at a phase along its rows, less `own` at a phase down its columns. */
    void (*subtract)(Block *block, const int16_t *other, const int16_t *own, int pitch, int phase_x,
                     int phase_y);
    /* Adds the block's shares of its upper and its lower half to two bands. */
    void (*blend)(int16_t *upper, int16_t *lower, int pitch, const Block *block);
} MotionFunctions;

extern const MotionFunctions motion_functions_c;
void motion_use_avx2(MotionFunctions *functions);
void motion_use_avx512(MotionFunctions *functions);

/* Hands out the parts of a buffer of words, each aligned to 64 bytes. Start from {0}. */
typedef struct WordArena {
    int64_t words;
} WordArena;

int64_t arena_take(WordArena *arena, int64_t words);
/* Rows are padded to 32 words, and `border` is 0 or BORDER. */
WordPlane arena_take_plane(WordArena *arena, int width, int height, int border);

/* As in a MotionPlan. */
typedef struct Neighbours {
    int all, refined;
} Neighbours;

typedef struct SearchWidth {
    int levels, range; /* likewise */
} SearchWidth;

SearchWidth motion_usual_width(const VideoFormat *format);
MotionPlan motion_plan(const VideoFormat *format, int planes, int fields, Neighbours neighbours,
                       SearchWidth width);

static inline size_t motion_side_size(const MotionPlan *plan)
{
    return (size_t)(plan->picture.scanning.fields * plan->picture.scanning.words) * sizeof(int16_t);
}

/* Fills motion_side_size() bytes with a frame's pictures. */
void motion_make_pictures(const MotionPlan *plan, const MotionFunctions *functions,
                          const Rows in[MAX_PLANES], int16_t *side);
Pictures motion_pictures(const MotionPlan *plan, const Strip *strip);
/* Fills plan->vector_count vectors, but for those of missing neighbours. */
void motion_search(const MotionPlan *plan, const MotionFunctions *functions,
                   const Pictures *pictures, MotionVector *vectors);

/* The same two on the GPU. The stage's tables begin with the plan, and its scratch with the
 * vectors. */
void motion_describe_launches(const MotionPlan *plan, LaunchList *list);
/* A thread for each of `across` by `down` things in each plane of a stack, `times` over. */
Launch stack_launch(const char *kernel, int across, int down, int times, PlaneStack *stack);

/* For a StageClass: a vector may lead to any row, and every plane follows luma's. */
RowSpan motion_rows_needed(const Stage *stage, int plane, int source, RowSpan rows);

/* For each sample of a plane, for the planner. */
static inline int motion_operations(const MotionPlan *plan, int plane)
{
    const int fetching = 130, full_size = 90, smaller_sizes = 30;
    return plan->neighbours * fetching +
           (plane ? 0 : plan->refined * full_size + plan->neighbours * smaller_sizes);
}

/* 0 is fast and 1 is best. */
extern const Choice quality_choices[];

/* Overlapped blocks are summed in a ring of bands, each BLOCK_STEP rows of a plane. Band b is whole
 * once rows b and b + 1 of blocks have been blended, and lasts until row b + RING_BANDS is. */
enum { RING_BANDS = 4, RING_ROWS = RING_BANDS * BLOCK_STEP };

static inline int16_t *ring_row(int16_t *buffer, WordPlane ring, int y)
{
    return buffer + word_index(ring, 0, y & (RING_ROWS - 1));
}

WordPlane arena_take_ring(WordArena *arena, int width);

typedef void MakeBlock(const void *opaque, int i, int j, Block *block);

/* Blends row j of blocks into a ring. Rows come in order, from 0. */
void motion_blend_row(const MotionFunctions *functions, int16_t *buffer, WordPlane ring, int width,
                      int j, MakeBlock *make, const void *opaque);
