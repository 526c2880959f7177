#pragma once

#include "filters/kernel.cuh"
#include "filters/pieces/pieces.h"

struct Piece {
    int plane, width, height;
    int x, top; /* `top` is past the plane's end for the last block's spare threads */
};

template <typename Sample> FLN_DEVICE Piece find_piece(const PieceGrid &grid, int piece_rows)
{
    constexpr unsigned N = PIECE_BYTES / sizeof(Sample);
    int plane = 0;
    auto place = grid.planes[0];
#pragma unroll
    for (int i = 1; i < 4; i++)
        if (static_cast<int>(blockIdx.x) >= grid.planes[i].first_block) {
            plane = i;
            place = grid.planes[i];
        }
    const unsigned across = (static_cast<unsigned>(place.width) + N - 1) / N;
    const unsigned index =
        (blockIdx.x - static_cast<unsigned>(place.first_block)) * blockDim.x + threadIdx.x;
    return {plane, place.width, place.height, static_cast<int>(index % across * N),
            static_cast<int>(index / across) * piece_rows};
}

/* A piece's rows stay packed until each sample is used: unpacked, few would fit in registers. */
template <typename Sample> FLN_DEVICE uint4 load_packed(const GpuPlane &plane, int x, int y)
{
    return __ldg(reinterpret_cast<const uint4 *>(row_of<Sample>(plane, y) + x));
}

template <typename Sample> FLN_DEVICE int packed_sample(const uint4 &packed, int index)
{
    constexpr int per_word = 4 / sizeof(Sample);
    const unsigned words[] = {packed.x, packed.y, packed.z, packed.w};
    const unsigned place = static_cast<unsigned>(index % per_word);
    const unsigned selector = per_word == 4 ? 0x4440 + place : 0x4410 + 0x22 * place;
    return static_cast<int>(__byte_perm(words[index / per_word], 0, selector));
}
