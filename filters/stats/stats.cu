#include "filters/pieces/pieces.cuh"
#include "filters/stats/stats.h"

namespace
{

/* What some threads of one block have seen. All zeros is none, and no block can overflow it. */
struct BlockTotals {
    unsigned sum;
    int highest, lowest_below_peak;
    unsigned comb[FIELD_ORDERS];
};

constexpr int WARPS = STATS_BLOCK_THREADS / WARP;

} // namespace

/* Lane 0 gets the total of the first `lanes` lanes. */
FLN_DEVICE BlockTotals reduce_warp(BlockTotals totals, int lanes)
{
#pragma unroll
    for (int step = lanes / 2; step > 0; step /= 2) {
        const auto other = [step](auto value) { return warp_exchange(value, step); };
        totals.sum += other(totals.sum);
        totals.highest = fln_max(totals.highest, other(totals.highest));
        totals.lowest_below_peak =
            fln_max(totals.lowest_below_peak, other(totals.lowest_below_peak));
        for (unsigned &comb : totals.comb)
            comb += other(comb);
    }
    return totals;
}

/* Rows past the plane's edges are loaded from within it and not counted. */
template <typename Sample, bool Combs>
FLN_DEVICE BlockTotals measure_piece(const GpuFrame &frame, const Piece &piece, int peak)
{
    constexpr int N = PIECE_BYTES / sizeof(Sample), ROWS = STATS_PIECE_ROWS;
    const auto [plane, width, height, x, top] = piece;
    uint4 current[ROWS + 2] = {}, previous[ROWS + 2] = {};
#pragma unroll
    for (int row = 0; row < ROWS + 2; row++) {
        const int y = fln_clamp(top + row - 1, 0, height - 1);
        current[row] = load_packed<Sample>(frame.in[plane], x, y);
        if (Combs)
            previous[row] = load_packed<Sample>(frame_input(frame, -1).planes[plane], x, y);
    }

    BlockTotals totals = {};
    int lowest = peak;
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (x + i >= width)
            continue;
#pragma unroll
        for (int row = 1; row <= ROWS; row++) {
            const auto at = [i, row](const uint4 *rows, int down) {
                return packed_sample<Sample>(rows[row + down], i);
            };
            const int y = top + row - 1, sample = at(current, 0);
            totals.highest = fln_max(totals.highest, sample);
            lowest = fln_min(lowest, sample);
            if (y < height)
                totals.sum += static_cast<unsigned>(sample);
            if (Combs && is_combed_row(y, height)) {
                totals.comb[order_of_current_row(row - 1)] +=
                    static_cast<unsigned>(comb_pixel(at(previous, -1), sample, at(previous, 1)));
                totals.comb[order_of_previous_row(row - 1)] += static_cast<unsigned>(
                    comb_pixel(at(current, -1), at(previous, 0), at(current, 1)));
            }
        }
    }
    totals.lowest_below_peak = peak - lowest;
    return totals;
}

template <typename Sample>
FLN_DEVICE void stats_reduce(const GpuBatch &batch, const StatsLaunch &args)
{
    static_assert(STATS_PIECE_ROWS % 2 == 0, "a piece starts in the top field");
    const Piece piece = find_piece<Sample>(args.grid, STATS_PIECE_ROWS);
    const int plane = piece.plane;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    BlockTotals totals = {};
    if (piece.top < piece.height)
        totals = plane == 0 ? measure_piece<Sample, true>(frame, piece, args.peak)
                            : measure_piece<Sample, false>(frame, piece, args.peak);

    __shared__ BlockTotals warp_totals[WARPS];
    totals = reduce_warp(totals, WARP);
    if (threadIdx.x % WARP == 0)
        warp_totals[threadIdx.x / WARP] = totals;
    __syncthreads();
    totals = reduce_warp(warp_totals[threadIdx.x % WARPS], WARPS);
    if (threadIdx.x != 0)
        return;

    StatsResult &result = *static_cast<StatsResult *>(frame.result);
    atomicAdd(&result.planes[plane].sum, static_cast<unsigned long long>(totals.sum));
    atomicMax(&result.planes[plane].highest, totals.highest);
    atomicMax(&result.planes[plane].lowest_below_peak, totals.lowest_below_peak);
    if (plane == 0)
        for (int order = 0; order < FIELD_ORDERS; order++)
            atomicAdd(&result.comb[order], static_cast<unsigned long long>(totals.comb[order]));
}

FLN_KERNEL_BY_DEPTH(stats_reduce, StatsLaunch)
