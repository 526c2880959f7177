/* What the motion-compensated stages' kernels share. */
#pragma once

#include "filters/kernel.cuh"
#include "filters/motion/launches.h"

/* A thread's place in a launch over a stack of planes. */
struct StackPlace {
    int plane, time; /* `time` counts the launch's repeats, such as its neighbours */
    int x, y;
};

FLN_DEVICE StackPlace stack_place(PlaneStack stack)
{
    const int block = static_cast<int>(blockIdx.y), layer = block / stack.blocks_down;
    return {stack.first + layer % stack.count, layer / stack.count, thread_x(),
            thread_y() - layer * stack.blocks_down * static_cast<int>(blockDim.y)};
}

FLN_DEVICE const int16_t *picture_at(const GpuFrame &frame, Scanning scanning, int distance)
{
    const void *side = frame_input(frame, picture_frame(scanning, frame.facts, distance)).side;
    return picture_in(side, scanning, frame.facts, distance);
}

/* A word on its way through the filter. The bits of a small integer, read as a float, are a
 * denormal one, which rounds to whole units. So one multiply-add does scale_word() and the sum,
 * where integers take two instructions. negated_taps() sees to it that they round alike. */
#ifdef __CUDACC__
using Level = float;

/* It must not be negative. */
FLN_DEVICE Level level_of(int word)
{
    return __int_as_float(word);
}

FLN_DEVICE int word_of(Level level)
{
    return __float_as_int(level + level_of(1 << 16)) - (1 << 16);
}

FLN_DEVICE Level factor_of(int tap)
{
    return static_cast<float>(tap) * (1.0F / 32768);
}

FLN_DEVICE Level add_scaled(Level sum, Level level, Level factor)
{
    return __fmaf_rn(level, factor, sum);
}

/* Word `index` + `odd` of some pairs of signed ones, in one instruction though `odd` varies. */
FLN_DEVICE int word_among(const uint32_t *pairs, int index, int odd)
{
    int word;
    asm("prmt.b32 %0, %1, %2, %3;"
        : "=r"(word)
        : "r"(pairs[index / 2]), "r"(pairs[(index + 1) / 2]),
          "r"(0x9910 + 0x2222 * (index % 2 + odd)));
    return word;
}
#else
using Level = int;

FLN_DEVICE Level level_of(int word)
{
    return word;
}

FLN_DEVICE int word_of(Level level)
{
    return level;
}

FLN_DEVICE Level factor_of(int tap)
{
    return tap;
}

FLN_DEVICE Level add_scaled(Level sum, Level level, Level factor)
{
    return sum + scale_word(level, factor);
}

/* Two words share each shift. */
FLN_DEVICE int word_among(const uint32_t *pairs, int index, int odd)
{
    const uint64_t both = static_cast<uint64_t>(pairs[index / 2 + 1]) << 32 | pairs[index / 2];
    return static_cast<int16_t>(static_cast<uint32_t>(both >> 16 * odd) >> 16 * (index % 2));
}
#endif

/* N words from anywhere in a picture, which come as aligned pairs. */
template <int N> FLN_DEVICE void load_levels(const int16_t *from, Level (&levels)[N])
{
    const int odd = static_cast<int>(reinterpret_cast<uintptr_t>(from) >> 1 & 1);
    const auto *aligned = reinterpret_cast<const uint32_t *>(from - odd);
    uint32_t pairs[N / 2 + 2] = {};
#pragma unroll
    for (int i = 0; i <= N / 2; i++)
        pairs[i] = __ldg(&aligned[i]);
#pragma unroll
    for (int i = 0; i < N; i++)
        levels[i] = level_of(word_among(pairs, i, odd));
}

struct Taps {
    Level at[TAPS];
};

FLN_DEVICE Taps taps_at(int phase)
{
    Taps taps;
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
        taps.at[tap] = factor_of(negated_taps(phase)[tap]);
    return taps;
}

/* mirrored_between() for a cell's row, whose first sample is at `from`. */
FLN_DEVICE void filter_across(const int16_t *from, const Taps &taps, Level (&out)[CELL])
{
    Level levels[CELL + TAPS - 1];
    load_levels(from - TAPS_BEFORE, levels);
#pragma unroll
    for (int x = 0; x < CELL; x++) {
        out[x] = level_of(MIRROR);
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            out[x] = add_scaled(out[x], levels[x + tap], taps.at[tap]);
    }
}

/* The same down a cell's columns, from the rows that it reads. */
FLN_DEVICE void filter_down(const Level (&rows)[CELL + TAPS - 1][CELL], const Taps &taps,
                            Level (&out)[CELL][CELL])
{
#pragma unroll
    for (int i = 0; i < CELL * CELL; i++) {
        const int x = i % CELL, y = i / CELL;
        out[y][x] = level_of(MIRROR);
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            out[y][x] = add_scaled(out[y][x], rows[y + tap][x], taps.at[tap]);
    }
}

/* One of the four blocks that a cell lies in, and where the cell begins within it. */
struct Overlap {
    int i, j, x, y;
};

FLN_DEVICE Overlap overlap_of(int cell_x, int cell_y, int which)
{
    const int i = cell_x / 2 + (which & 1), j = cell_y / 2 + (which >> 1);
    return {i, j, CELL * cell_x - block_origin(i), CELL * cell_y - block_origin(j)};
}

FLN_DEVICE void add_shares(int (&sums)[CELL][CELL], const int (&cell)[CELL][CELL], Overlap overlap)
{
#pragma unroll
    for (int i = 0; i < CELL * CELL; i++) {
        const int x = i % CELL, y = i / CELL;
        sums[y][x] += scale_word(cell[y][x], block_share(overlap.x + x, overlap.y + y));
    }
}

using CellWords = Samples<int16_t, CELL>;

/* `from` is aligned to a cell. */
FLN_DEVICE void load_cell_row(const int16_t *from, int (&row)[CELL])
{
    const CellWords words = *reinterpret_cast<const CellWords *>(from);
#pragma unroll
    for (int x = 0; x < CELL; x++)
        row[x] = words.at[x];
}

FLN_DEVICE void store_cell_row(int16_t *to, const int (&row)[CELL])
{
    CellWords words;
#pragma unroll
    for (int x = 0; x < CELL; x++)
        words.at[x] = static_cast<int16_t>(row[x]);
    *reinterpret_cast<CellWords *>(to) = words;
}
