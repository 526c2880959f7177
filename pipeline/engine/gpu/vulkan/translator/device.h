/* CUDA's words, for kernels on their way to Vulkan. Without __CUDACC__ they take their plain paths,
 * as they do on the tests' stand-in driver. */
#pragma once

#undef __CUDA_ARCH__
#define FLN_VULKAN 1
#pragma clang force_cuda_host_device begin

#include <string.h>

#include "filters/pixel.h"

#define __device__
#define __shared__ __attribute__((shared))
#define FLN_DEVICE static inline __attribute__((always_inline))

/* With __restrict__, the compiler knows that no store changes an argument. */
#define FLN_KERNEL(name, Arguments)                                                                \
    extern "C" void name(const GpuBatch &__restrict__ batch, const Arguments &__restrict__ args)
#define FLN_KERNEL_BOUNDED(name, Arguments, threads, blocks) FLN_KERNEL(name, Arguments)

/* prelude.glsl defines these. */
extern "C" {
__attribute__((const)) unsigned fln_thread(unsigned axis), fln_block(unsigned axis),
    fln_block_size(unsigned axis), fln_grid_size(unsigned axis);
__attribute__((const)) int fln_dot(unsigned unsigned_bytes, int signed_bytes);
__attribute__((convergent)) void fln_barrier(), fln_warp_barrier();
__attribute__((convergent)) unsigned fln_exchange(unsigned value, unsigned flip,
                                                  bool is_whole_warp);
}

struct alignas(8) int2 {
    int x, y;
};

struct uint3 {
    unsigned x, y, z;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

#define FLN_AXES(function) (uint3{function(0), function(1), function(2)})
#define threadIdx          FLN_AXES(fln_thread)
#define blockIdx           FLN_AXES(fln_block)
#define blockDim           FLN_AXES(fln_block_size)
#define gridDim            FLN_AXES(fln_grid_size)
#define __syncthreads      fln_barrier
#define __syncwarp         fln_warp_barrier

template <typename T> FLN_DEVICE T __shfl_xor_sync(unsigned mask, T value, unsigned flip)
{
    static_assert(sizeof value == sizeof(unsigned), "threads exchange 32 bits at a time");
    return __builtin_bit_cast(T,
                              fln_exchange(__builtin_bit_cast(unsigned, value), flip, mask == ~0U));
}

template <typename T> FLN_DEVICE T __shfl_up_sync(unsigned mask, T value, unsigned distance)
{
    const unsigned lane = threadIdx.x % 32;
    return __shfl_xor_sync(mask, value, lane >= distance ? lane ^ (lane - distance) : 0);
}

template <typename T> FLN_DEVICE T __shfl_down_sync(unsigned mask, T value, unsigned distance)
{
    const unsigned lane = threadIdx.x % 32;
    return __shfl_xor_sync(mask, value, lane + distance < 32 ? lane ^ (lane + distance) : 0);
}

/* clang-format off */
template <typename T> FLN_DEVICE T __ldg(const T *address) { return *address; }
FLN_DEVICE int2 make_int2(int x, int y) { return {x, y}; }

template <typename T, typename U> FLN_DEVICE T atomicAdd(T *at, U value) { return __atomic_fetch_add(at, T(value), __ATOMIC_RELAXED); }
template <typename T, typename U> FLN_DEVICE T atomicMax(T *at, U value) { return __atomic_fetch_max(at, T(value), __ATOMIC_RELAXED); }
/* clang-format on */

FLN_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
#pragma unroll
    for (unsigned i = 0; i < 4; i++) {
        const unsigned from = selector >> 4 * i;
        result |= ((from & 4 ? high : low) >> 8 * (from & 3) & 255) << 8 * i;
    }
    return result;
}
