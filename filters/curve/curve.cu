#include "filters/curve/curve.h"
#include "filters/kernel.cuh"

template <typename Sample>
FLN_DEVICE void curve_apply(const GpuBatch &batch, const CurveLaunch &args)
{
    constexpr int N = PIECE_BYTES / sizeof(Sample);
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const Curve *curve = curve_of(batch.tables, args.plane);
    Samples<Sample, N> samples = load_samples<Sample, N>(frame.in[args.plane], x, y);
#pragma unroll
    for (int i = 0; i < N; i++)
        samples.at[i] = static_cast<Sample>(curve_pixel(curve, samples.at[i]));
    store_samples(batch, frame, args.plane, x, y, samples);
}

FLN_KERNEL_BY_DEPTH(curve_apply, CurveLaunch)
