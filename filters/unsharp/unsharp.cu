#include "filters/kernel.cuh"
#include "filters/unsharp/unsharp.h"

FLN_DEVICE int binomial_5(int a, int b, int c, int d, int e)
{
    return a + e + 4 * (b + d) + 6 * c;
}

/* The default size, all in registers. */
template <typename Sample>
FLN_DEVICE void unsharp_5x5(const GpuBatch &batch, const UnsharpPlane &args)
{
    constexpr int N = UNSHARP_THREAD_COLUMNS, ROWS = UNSHARP_THREAD_ROWS;
    const int x = thread_x() * N, y = thread_y() * ROWS;
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    int window[ROWS + 4][N + 4];
    load_surroundings<Sample, N, ROWS, 2>(frame.in[args.plane], args.width, args.height, x, y,
                                          window);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        int columns[N + 4];
#pragma unroll
        for (int i = 0; i < N + 4; i++)
            columns[i] = binomial_5(window[row][i], window[row + 1][i], window[row + 2][i],
                                    window[row + 3][i], window[row + 4][i]);
        Samples<Sample, N> out;
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int sum = binomial_5(columns[i], columns[i + 1], columns[i + 2], columns[i + 3],
                                       columns[i + 4]);
            out.at[i] = static_cast<Sample>(
                unsharp_pixel(window[row + 2][i + 2], (sum + 128) >> 8, args.amount, args.peak));
        }
        if (y + row < args.height)
            store_samples(batch, frame, args.plane, x, y + row, out);
    }
}

template <typename Sample> struct SumOf {
    using Type = uint64_t;
};
template <> struct SumOf<uint8_t> {
    using Type = uint32_t;
};

/* Any size. A warp sums its row's columns into shared memory, and then sums along them. */
template <typename Sample>
FLN_DEVICE void unsharp_tile(const GpuBatch &batch, const UnsharpPlane &args)
{
    using Sum = typename SumOf<Sample>::Type;
    constexpr int N = UNSHARP_TILE_RUN, RUNS = UNSHARP_TILE_WIDTH / N;
    constexpr int MARGIN = (UNSHARP_MAX_RADIUS + N - 1) / N;
    /* Column c is at [c % N][c / N], so that a warp's accesses fall in different banks. */
    __shared__ Sum tile[UNSHARP_TILE_HEIGHT][N][RUNS + 2 * MARGIN];
    auto &columns = tile[threadIdx.y];

    const GpuFrame &frame = batch.frames[blockIdx.z];
    const GpuPlane in = frame.in[args.plane];
    const int lane = static_cast<int>(threadIdx.x), y = thread_y();
    const int left = static_cast<int>(blockIdx.x) * UNSHARP_TILE_WIDTH - MARGIN * N;
    for (int run = lane; run < RUNS + 2 * MARGIN; run += RUNS) {
        const int from = fln_clamp(left + run * N, 0, args.width - 1) / N * N;
        Sum sums[N] = {};
        for (int k = -args.radius_y; k <= args.radius_y; k++) {
            const auto row =
                load_samples<Sample, N>(in, from, fln_clamp(y + k, 0, args.height - 1));
#pragma unroll
            for (int i = 0; i < N; i++)
                sums[i] += static_cast<Sum>(args.taps_y[fln_abs(k)]) * row.at[i];
        }
#pragma unroll
        for (int i = 0; i < N; i++)
            columns[i][run] = sums[i];
    }
    __syncthreads();

    const int x = thread_x() * N;
    if (x >= args.width || y >= args.height)
        return;
    Sum sums[N] = {};
    for (int k = -args.radius_x; k <= args.radius_x; k++) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const auto c = static_cast<unsigned>(fln_clamp(x + i + k, 0, args.width - 1) - left);
            sums[i] += args.taps_x[fln_abs(k)] * columns[c % N][c / N];
        }
    }
    Samples<Sample, N> samples = load_samples<Sample, N>(in, x, y);
#pragma unroll
    for (int i = 0; i < N; i++)
        samples.at[i] = static_cast<Sample>(unsharp_pixel(
            samples.at[i], unsharp_blurred(sums[i], args.shift), args.amount, args.peak));
    store_samples(batch, frame, args.plane, x, y, samples);
}

FLN_KERNEL_BY_DEPTH(unsharp_5x5, UnsharpPlane)
FLN_KERNEL_BY_DEPTH(unsharp_tile, UnsharpPlane)
