/* What every kernel starts from. The same sources are compiled for Vulkan, and by the tests for the
 * host, each after a header that supplies CUDA's words and these three. */
#pragma once

#include "filters/pixel.h"

#ifdef __CUDACC__
/* Defines a kernel that sees `batch` and `args`. Its name begins with its .cu file's and "_".
 * Without __grid_constant__, indexing either by a plane would copy it to local memory. */
#define FLN_KERNEL(name, Arguments)                                                                \
    extern "C" __global__ void name(const __grid_constant__ GpuBatch batch,                        \
                                    const __grid_constant__ Arguments args)
/* The same, with few enough registers that `blocks` of `threads` share a multiprocessor. */
#define FLN_KERNEL_BOUNDED(name, Arguments, threads, blocks)                                       \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        name(const __grid_constant__ GpuBatch batch, const __grid_constant__ Arguments args)
#define FLN_DEVICE static __device__ __forceinline__
#endif

/* Defines name_8 and name_16, which call the template name<Sample>(batch, args). */
/* NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in parentheses. */
#define FLN_KERNEL_BY_DEPTH(name, Arguments)                                                       \
    FLN_KERNEL(name##_8, Arguments)                                                                \
    {                                                                                              \
        name<uint8_t>(batch, args);                                                                \
    }                                                                                              \
    FLN_KERNEL(name##_16, Arguments)                                                               \
    {                                                                                              \
        name<uint16_t>(batch, args);                                                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FLN_DEVICE int thread_x()
{
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

FLN_DEVICE int thread_y()
{
    return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
}

/* The shared memory that a kernel can count on. */
#ifdef FLN_VULKAN
constexpr int SHARED_BYTES = 30 << 10;
#else
constexpr int SHARED_BYTES = 48 << 10;
#endif

/* Threads that can exchange registers. Kernels take its width from here, and use only these helpers
 * on it. A GPU whose sub-groups are narrower goes through shared memory and the block's barrier, so
 * every thread of the block must make the call, and the block's width is a multiple of this. */
constexpr int WARP = 32;

/* Makes the warp's writes to shared memory visible within it. */
FLN_DEVICE void warp_barrier()
{
    __syncwarp();
}

/* The value of the lane whose number differs from this one's in the bits of `flip`. */
template <typename T> FLN_DEVICE T warp_exchange(T value, int flip)
{
    return __shfl_xor_sync(~0U, value, flip);
}

/* The value of the lane `distance` before, or after, this one; its own if there is none. */
template <typename T> FLN_DEVICE T warp_from_before(T value, int distance)
{
    return __shfl_up_sync(~0U, value, static_cast<unsigned>(distance));
}

template <typename T> FLN_DEVICE T warp_from_after(T value, int distance)
{
    return __shfl_down_sync(~0U, value, static_cast<unsigned>(distance));
}

/* The total over a group of LANES neighbouring lanes, for each of them. Unlike the helpers above,
 * only the group's own threads need make the call; but the kernel may then have no shared memory
 * and no __syncthreads(), so that each group can run as a block of its own. */
template <int LANES> FLN_DEVICE int group_sum(int value)
{
    const unsigned group = (~0U >> (WARP - LANES)) << (threadIdx.x % WARP / LANES * LANES);
#pragma unroll
    for (int flip = LANES / 2; flip; flip /= 2)
        value += __shfl_xor_sync(group, value, flip);
    return value;
}

/* The input `offset` frames from the current one, within the stage's reach. Past the stream's ends,
 * the nearest frame stands in. */
FLN_DEVICE const GpuInput &frame_input(const GpuFrame &frame, int offset)
{
    return frame.inputs[MAX_REACH + offset];
}

/* An atomic through a pointer of unknown origin waits to hear whether it was to shared memory. */
FLN_DEVICE void *in_global_memory(void *pointer)
{
#ifdef __CUDACC__
    __builtin_assume(__isGlobal(pointer));
#endif
    return pointer;
}

template <typename Sample> FLN_DEVICE Sample *row_of(const GpuPlane &plane, int y)
{
    return reinterpret_cast<Sample *>(plane.data + static_cast<ptrdiff_t>(y) * plane.pitch);
}

/* N neighbouring samples that move in one access of 4, 8 or 16 bytes. */
template <typename Sample, int N> struct alignas(sizeof(Sample) * N) Samples {
    Sample at[N];
};

/* Sample i of some that were loaded as whole words, which the compiler then leaves packed. */
template <typename Sample, int WORDS>
FLN_DEVICE int unpack_sample(const Samples<uint32_t, WORDS> &words, int i)
{
    constexpr int PER_WORD = 4 / sizeof(Sample), BITS = 8 * sizeof(Sample);
    return static_cast<Sample>(words.at[i / PER_WORD] >> (i % PER_WORD * BITS));
}

/* x is a multiple of N. */
template <typename Sample, int N>
FLN_DEVICE Samples<Sample, N> load_samples(const GpuPlane &plane, int x, int y)
{
    return *reinterpret_cast<const Samples<Sample, N> *>(row_of<Sample>(plane, y) + x);
}

/* N by ROWS samples from (x, y), with RADIUS more on every side and the picture's edges repeated.
 * x is a multiple of N, and inside the picture. */
template <typename Sample, int N, int ROWS, int RADIUS>
FLN_DEVICE void load_surroundings(const GpuPlane plane, int width, int height, int x, int y,
                                  int (&window)[ROWS + 2 * RADIUS][N + 2 * RADIUS])
{
#pragma unroll
    for (int row = 0; row < ROWS + 2 * RADIUS; row++) {
        const int from = fln_clamp(y + row - RADIUS, 0, height - 1);
        const Samples<Sample, N> middle = load_samples<Sample, N>(plane, x, from);
#pragma unroll
        for (int i = 0; i < N; i++)
            window[row][RADIUS + i] = middle.at[i];
#pragma unroll
        for (int i = 0; i < RADIUS; i++) {
            const Sample *samples = row_of<Sample>(plane, from);
            window[row][i] = __ldg(&samples[fln_max(x - RADIUS + i, 0)]);
            window[row][RADIUS + N + i] = __ldg(&samples[fln_min(x + N + i, width - 1)]);
        }
    }
    if (x + N <= width)
        return;
#pragma unroll
    for (int row = 0; row < ROWS + 2 * RADIUS; row++) {
#pragma unroll
        for (int i = 1; i < N; i++)
            if (x + i >= width)
                window[row][RADIUS + i] = window[row][RADIUS + N];
    }
}

/* Stores output samples, through the next stage's curve if that is fused with this one. A stage
 * that writes all its output this way declares applies_curves. */
template <typename Sample, int N>
FLN_DEVICE void store_samples(const GpuBatch &batch, const GpuFrame &frame, int plane, int x, int y,
                              Samples<Sample, N> samples)
{
    if (const uint16_t *curve = batch.curve[plane]) {
#pragma unroll
        for (int i = 0; i < N; i++)
            samples.at[i] = static_cast<Sample>(__ldg(&curve[samples.at[i] % CURVE_SIZE]));
    }
    *reinterpret_cast<Samples<Sample, N> *>(row_of<Sample>(frame.out[plane], y) + x) = samples;
}
