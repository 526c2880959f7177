/* CUDA's words for kernels that are compiled as host C++. One block runs at a time, with a fibre
 * for each thread, so __shared__ is static and an atomic is a plain update. A word is added here
 * when a kernel first needs it. */
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "filters/pixel.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): they are CUDA's names. */
#define __device__
#define __shared__ static
#define FLN_DEVICE [[maybe_unused]] static inline

#define FLN_KERNEL_BOUNDED(name, Arguments, threads, blocks) FLN_KERNEL(name, Arguments)
#define FLN_KERNEL(name, Arguments)                                                                \
    static void name(const GpuBatch &batch, const Arguments &args);                                \
    static void name##_body(const GpuBatch &batch, const void *args) noexcept                      \
    {                                                                                              \
        name(batch, *static_cast<const Arguments *>(args));                                        \
    }                                                                                              \
    static const standin::Kernel name##_entry(#name, sizeof(Arguments), name##_body);              \
    static void name([[maybe_unused]] const GpuBatch &batch, [[maybe_unused]] const Arguments &args)

struct alignas(8) int2 {
    int x, y;
};

struct uint3 {
    unsigned x, y, z;
};

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

extern uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

namespace standin
{
struct Kernel {
    using Body = void (*)(const GpuBatch &, const void *);
    Kernel(const char *its_name, size_t its_size, Body its_body) noexcept;
    const char *name;
    size_t arguments_size;
    Body body;
    const Kernel *next;
};

int lane();
/* Every lane in `mask` offers a value, and gets that of lane `source`. */
uint64_t exchange(unsigned mask, uint64_t value, int source);

template <typename T> T shuffle(unsigned mask, T value, int source)
{
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = exchange(mask, bits, source);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T> T replace(T *address, T value)
{
    const T old = *address;
    *address = value;
    return old;
}
} // namespace standin

void __syncthreads();
void __syncwarp(unsigned mask = ~0U);

/* clang-format off */
template <typename T> T __ldg(const T *address) { return *address; }
inline int2 make_int2(int x, int y) { return {x, y}; }

template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flip)
{ return standin::shuffle(mask, value, standin::lane() ^ flip); }
template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned delta)
{
    const int own = standin::lane(), source = own - static_cast<int>(delta);
    return standin::shuffle(mask, value, source >= 0 ? source : own);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned delta)
{
    const int own = standin::lane(), source = own + static_cast<int>(delta);
    return standin::shuffle(mask, value, source < warpSize ? source : own);
}

template <typename T> T atomicAdd(T *at, std::common_type_t<T> value) { return standin::replace(at, *at + value); }
template <typename T> T atomicMax(T *at, std::common_type_t<T> value) { return standin::replace(at, *at > value ? *at : value); }

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= static_cast<unsigned>((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier) */
