#include "filters/hue/hue.h"
#include "filters/kernel.cuh"

/* Both chroma planes at once, as each needs the other. */
template <typename Sample> FLN_DEVICE void hue_turn(const GpuBatch &batch, const HueLaunch &args)
{
    constexpr int N = PIECE_BYTES / sizeof(Sample);
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const Samples<Sample, N> cb = load_samples<Sample, N>(frame.in[1], x, y);
    const Samples<Sample, N> cr = load_samples<Sample, N>(frame.in[2], x, y);
    Samples<Sample, N> new_cb, new_cr;
#pragma unroll
    for (int i = 0; i < N; i++) {
        new_cb.at[i] = static_cast<Sample>(hue_pixel(args.to_cb, cb.at[i], cr.at[i]));
        new_cr.at[i] = static_cast<Sample>(hue_pixel(args.to_cr, cb.at[i], cr.at[i]));
    }
    store_samples(batch, frame, 1, x, y, new_cb);
    store_samples(batch, frame, 2, x, y, new_cr);
}

FLN_KERNEL_BY_DEPTH(hue_turn, HueLaunch)
