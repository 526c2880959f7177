/* CUDA's words for kernels that are compiled as host C++. One block runs at a time, with a fibre
 * for each thread, so __shared__ is static and an atomic is a plain update. */
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "filters/pixel.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): they are CUDA's names. */
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __constant__ const
#define __shared__   static
#define __align__(n) __attribute__((aligned(n)))
#define FLN_DEVICE   [[maybe_unused]] static inline

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */
#define FLN_DYNAMIC_SHARED(Type, name)                                                             \
    Type *const name = static_cast<Type *>(standin::dynamic_shared)
/* NOLINTEND(bugprone-macro-parentheses) */
#define FLN_KERNEL(name, Arguments)                                                                \
    static void name(const GpuBatch &batch, const Arguments &args);                                \
    static void name##_body(const GpuBatch &batch, const void *args) noexcept                      \
    {                                                                                              \
        name(batch, *static_cast<const Arguments *>(args));                                        \
    }                                                                                              \
    static const standin::Kernel name##_entry(#name, sizeof(Arguments), name##_body);              \
    static void name([[maybe_unused]] const GpuBatch &batch, [[maybe_unused]] const Arguments &args)

struct uint3 {
    unsigned x, y, z;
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

extern void *dynamic_shared;
int lane();
/* Every lane in `mask` offers a value, and gets all 32. Returns the lanes that took part. */
unsigned exchange(unsigned mask, uint64_t value, uint64_t all[warpSize]);

template <typename T> T shuffle(unsigned mask, T value, int source)
{
    uint64_t bits = 0, all[warpSize];
    std::memcpy(&bits, &value, sizeof value);
    exchange(mask, bits, all);
    std::memcpy(&value, &all[source], sizeof value);
    return value;
}

template <typename T, typename Combine> T reduce(unsigned mask, T value, Combine combine)
{
    uint64_t all[warpSize];
    const unsigned present = exchange(mask, static_cast<uint64_t>(value), all);
    for (int i = 0; i < warpSize; i++)
        if (present >> i & 1 && i != lane())
            value = combine(value, static_cast<T>(all[i]));
    return value;
}

template <typename T> T replace(T *address, T value)
{
    const T old = *address;
    *address = value;
    return old;
}

/* Applies `operation` to each pair of Lane-sized parts of two words. */
template <typename Lane, typename Operation>
unsigned by_parts(unsigned a, unsigned b, Operation operation)
{
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Lane)) {
        const int part = operation(static_cast<Lane>(a >> shift), static_cast<Lane>(b >> shift));
        result |= static_cast<unsigned>(static_cast<std::make_unsigned_t<Lane>>(part)) << shift;
    }
    return result;
}
} // namespace standin

#define STANDIN_VECTORS(name, T)                                                                   \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct alignas(4 * sizeof(T)) name##4                                                          \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y)                                                        \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w)                                              \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(uint, unsigned)
STANDIN_VECTORS(short, short)
STANDIN_VECTORS(ushort, unsigned short)
STANDIN_VECTORS(uchar, unsigned char)
STANDIN_VECTORS(float, float)

void __syncthreads();
void __syncwarp(unsigned mask = ~0U);

/* clang-format off */
template <typename T> T __ldg(const T *address) { return *address; }
template <typename T> T min(T a, T b) { return a < b ? a : b; }
template <typename T> T max(T a, T b) { return a > b ? a : b; }
using std::abs;

template <typename T> T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{ return standin::shuffle(mask, value, standin::lane() / width * width + (source & (width - 1))); }
template <typename T> T __shfl_xor_sync(unsigned mask, T value, int flip, int = warpSize)
{ return standin::shuffle(mask, value, standin::lane() ^ flip); }
template <typename T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    const int own = standin::lane(), by = static_cast<int>(delta);
    return standin::shuffle(mask, value, own % width >= by ? own - by : own);
}
template <typename T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    const int own = standin::lane(), by = static_cast<int>(delta);
    return standin::shuffle(mask, value, own % width + by < width ? own + by : own);
}
inline unsigned __ballot_sync(unsigned mask, bool vote)
{ return standin::reduce(mask, unsigned{vote} << standin::lane(), [](unsigned a, unsigned b) { return a | b; }); }
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(unsigned mask, bool vote) { return !__any_sync(mask, !vote); }

template <typename T> T atomicAdd(T *at, std::common_type_t<T> value) { return standin::replace(at, *at + value); }
template <typename T> T atomicMin(T *at, std::common_type_t<T> value) { return standin::replace(at, min(*at, value)); }
template <typename T> T atomicMax(T *at, std::common_type_t<T> value) { return standin::replace(at, max(*at, value)); }

inline int __clz(int value) { return value ? __builtin_clz(static_cast<unsigned>(value)) : 32; }
inline int __popc(unsigned value) { return __builtin_popcount(value); }
inline int __mulhi(int a, int b) { return static_cast<int>(int64_t{a} * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(uint64_t{a} * b >> 32); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by)
{ return static_cast<unsigned>((uint64_t{high} << 32 | low) >> (by & 31)); }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by)
{ return static_cast<unsigned>((uint64_t{high} << 32 | low) << (by & 31) >> 32); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= static_cast<unsigned>((uint64_t{high} << 32 | low) >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

/* Both operands are signed, or both unsigned. */
template <typename T> T __dp4a(T a, T b, T sum)
{
    using Byte = std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>;
    for (int shift = 0; shift < 32; shift += 8)
        sum += static_cast<T>(static_cast<Byte>(a >> shift) * static_cast<Byte>(b >> shift));
    return sum;
}
inline unsigned __vabsdiffu4(unsigned a, unsigned b) { return standin::by_parts<uint8_t>(a, b, [](int x, int y) { return abs(x - y); }); }
inline unsigned __vminu2(unsigned a, unsigned b) { return standin::by_parts<uint16_t>(a, b, min<int>); }
inline unsigned __vmaxu2(unsigned a, unsigned b) { return standin::by_parts<uint16_t>(a, b, max<int>); }
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
