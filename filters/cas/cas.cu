#include "filters/cas/cas.h"
#include "filters/kernel.cuh"

template <typename Sample> FLN_DEVICE void cas_sharpen(const GpuBatch &batch, const CasPlane &args)
{
    constexpr int N = CAS_THREAD_COLUMNS, ROWS = CAS_THREAD_ROWS;
    const int x = thread_x() * N, y = thread_y() * ROWS;
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    int window[ROWS + 2][N + 2];
    load_surroundings<Sample, N, ROWS, 1>(frame.in[args.plane], args.width, args.height, x, y,
                                          window);
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        Samples<Sample, N> out;
#pragma unroll
        for (int i = 0; i < N; i++)
            out.at[i] =
                static_cast<Sample>(cas_pixel(&window[row][i + 1], &window[row + 1][i + 1],
                                              &window[row + 2][i + 1], args.softness, args.peak));
        if (y + row < args.height)
            store_samples(batch, frame, args.plane, x, y + row, out);
    }
}

FLN_KERNEL_BY_DEPTH(cas_sharpen, CasPlane)
