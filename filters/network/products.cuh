/* A layer's sums for a run of 16 positions, shared by a team of 32 threads: on the tensor cores
 * under CUDA, and as dot products elsewhere. Thread 4g + t gets positions g and g + 8, and of each
 * 16 output channels, quad t. */
#pragma once

#include "filters/kernel.cuh"
#include "filters/network/launches.h"

enum { TEAM = 32, TEAM_POSITIONS = 16, TEAM_CHANNELS = 16 };

/* A tile's input in shared memory. The planes are 8 banks apart, as a team reads them. */
enum {
    TILE_PITCH = TILE_WIDTH + 2 * MAX_DILATION,
    TILE_STRIDE = ((TILE_ROWS + 2) * TILE_PITCH + 23) / 32 * 32 + 8,
};

/* A thread's, for one row. */
template <int CHANNELS> using RowSums = int[CHANNELS / TEAM_CHANNELS][2][QUAD];

FLN_DEVICE int team_position()
{
    return static_cast<int>(threadIdx.x % TEAM / QUAD);
}

FLN_DEVICE int team_quad()
{
    return static_cast<int>(threadIdx.x % QUAD);
}

#ifdef __CUDACC__

/* Adds 16 positions by 4 quads, times those quads' weights for 8 channels. */
FLN_DEVICE void multiply(int &a, int &b, int &c, int &d, const uint32_t (&samples)[2], int weights)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
        : "r"(samples[0]), "r"(samples[1]), "r"(weights));
#else
    asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%4}, {%6}, {%0,%1};"
        "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%2,%3}, {%5}, {%6}, {%2,%3};"
        : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
        : "r"(samples[0]), "r"(samples[1]), "r"(weights));
#endif
}

/* The same for 8 quads. */
FLN_DEVICE void multiply(int &a, int &b, int &c, int &d, const uint32_t (&samples)[2][2], int first,
                         int second)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+r"(a), "+r"(b), "+r"(c), "+r"(d)
        : "r"(samples[0][0]), "r"(samples[0][1]), "r"(samples[1][0]), "r"(samples[1][1]),
          "r"(first), "r"(second));
#else
    multiply(a, b, c, d, samples[0], first);
    multiply(a, b, c, d, samples[1], second);
#endif
}

/* A thread's share of the weights stays in its registers. Even channels go through one product and
 * odd ones through another, which leaves each thread with whole quads. */
template <int QUADS, int CHANNELS, int TAPS> struct Products {
    static constexpr int ROWS = 1; /* that add() takes at once */
    int2 weights[TAPS][QUADS / QUAD][CHANNELS / TEAM_CHANNELS];

    __device__ explicit Products(const Layer *layer)
    {
        const int quads = layer->quads;
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
#pragma unroll
            for (int half = 0; half < QUADS / QUAD; half++) {
                const int quad = QUAD * half + team_quad();
                const auto *pairs = reinterpret_cast<const int2 *>(layer_weights(layer, tap, quad));
#pragma unroll
                for (int set = 0; set < CHANNELS / TEAM_CHANNELS; set++)
                    weights[tap][half][set] =
                        quad < quads ? __ldg(&pairs[8 * set + team_position()]) : make_int2(0, 0);
            }
        }
    }

    /* `at` is the run's first position in its first quad's plane. */
    __device__ void add(RowSums<CHANNELS> (&sums)[ROWS], const uint32_t *at, int dilation) const
    {
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            add_tap(sums[0],
                    TAPS == 1 ? at : at + (tap / 3 - 1) * TILE_PITCH + (tap % 3 - 1) * dilation,
                    tap);
    }

    __device__ void add_tap(RowSums<CHANNELS> &sums, const uint32_t *at, int tap) const
    {
        uint32_t samples[QUADS / QUAD][2];
#pragma unroll
        for (int i = 0; i < 2 * QUADS / QUAD; i++)
            samples[i / 2][i % 2] =
                at[(QUAD * (i / 2) + team_quad()) * TILE_STRIDE + team_position() + i % 2 * 8];
#pragma unroll
        for (int set = 0; set < CHANNELS / TEAM_CHANNELS; set++) {
            int(&to)[2][QUAD] = sums[set];
            const int2 first = weights[tap][0][set];
            if constexpr (QUADS == QUAD) {
                multiply(to[0][0], to[0][2], to[1][0], to[1][2], samples[0], first.x);
                multiply(to[0][1], to[0][3], to[1][1], to[1][3], samples[0], first.y);
            } else {
                const int2 second = weights[tap][1][set];
                multiply(to[0][0], to[0][2], to[1][0], to[1][2], samples, first.x, second.x);
                multiply(to[0][1], to[0][3], to[1][1], to[1][3], samples, first.y, second.y);
            }
        }
    }
};

#else

FLN_DEVICE int dot(uint32_t samples, int weights)
{
#ifdef FLN_VULKAN
    return fln_dot(samples, weights);
#else
    return dot_quads(samples, weights);
#endif
}

/* The weights are too many to stay in registers, so each that is loaded serves several rows, and
 * each sample the three taps of its column. */
template <int QUADS, int CHANNELS, int TAPS> struct Products {
    static constexpr int ROWS = 4, HALO = TAPS == 1 ? 0 : 1, SIDE = 2 * HALO + 1;
    const Layer *layer;
    int quads;

    explicit Products(const Layer *its_layer) : layer(its_layer), quads(its_layer->quads)
    {
    }

    void add(RowSums<CHANNELS> (&sums)[ROWS], const uint32_t *at, int dilation) const
    {
        const auto *weights =
            reinterpret_cast<const Samples<int, QUAD> *>(layer_weights(layer, 0, 0)) + team_quad();
        at += team_position() - HALO * (TILE_PITCH + dilation);
#pragma unroll 1
        for (int quad = 0; quad < quads; quad++, at += TILE_STRIDE, weights += CHANNELS / QUAD) {
#pragma unroll
            for (int x = 0; x < SIDE; x++)
                add_column(sums, at + x * dilation, weights + x * quads * (CHANNELS / QUAD));
        }
    }

    void add_column(RowSums<CHANNELS> (&sums)[ROWS], const uint32_t *at,
                    const Samples<int, QUAD> *weights) const
    {
        uint32_t samples[ROWS + 2 * HALO][2];
#pragma unroll
        for (int i = 0; i < 2 * (ROWS + 2 * HALO); i++)
            samples[i / 2][i % 2] = at[i / 2 * TILE_PITCH + i % 2 * 8];
#pragma unroll
        for (int i = 0; i < SIDE * CHANNELS / TEAM_CHANNELS; i++) {
            const int y = i % SIDE, set = i / SIDE;
            const Samples<int, QUAD> four =
                weights[y * SIDE * quads * (CHANNELS / QUAD) + set * QUAD];
#pragma unroll
            for (int k = 0; k < ROWS * 2 * QUAD; k++) {
                const int row = k / (2 * QUAD), half = k / QUAD % 2;
                sums[row][set][half][k % QUAD] += dot(samples[row + y][half], four.at[k % QUAD]);
            }
        }
    }
};

#endif
