#include "filters/eq/eq.h"
#include "filters/kernel.cuh"

template <typename Sample> FLN_DEVICE void eq_curve(const GpuBatch &batch, const EqLaunch &args)
{
    constexpr int N = EQ_THREAD_BYTES / sizeof(Sample);
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const uint16_t *curve = static_cast<const uint16_t *>(batch.tables) + args.plane * CURVE_SIZE;
    Samples<Sample, N> samples = load_samples<Sample, N>(frame.in[args.plane], x, y);
#pragma unroll
    for (int i = 0; i < N; i++)
        samples.at[i] = static_cast<Sample>(eq_pixel(curve, samples.at[i]));
    store_samples(batch, frame, args.plane, x, y, samples);
}

FLN_KERNEL_BY_DEPTH(eq_curve, EqLaunch)
