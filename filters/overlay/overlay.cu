#include "filters/kernel.cuh"
#include "filters/overlay/overlay.h"

template <typename Sample>
FLN_DEVICE void overlay_blend(const GpuBatch &batch, const OverlayLaunch &args)
{
    constexpr int N = PIECE_BYTES / sizeof(Sample);
    constexpr bool deep = sizeof(Sample) > 1;
    using Group = Samples<Sample, N>;
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const Patch &patch = args.patch;
    Group samples = load_samples<Sample, N>(frame.in[args.plane], x, y);
    if (x >= patch.left && x < patch.right && y >= patch.top && y < patch.bottom) {
        const auto *row = reinterpret_cast<const Group *>(
            static_cast<const uint8_t *>(batch.tables) + patch_row(patch, y, deep));
        const int group = (x - patch.left) / N;
        const Group colours = row[group], alphas = row[group + (patch.right - patch.left) / N];
#pragma unroll
        for (int i = 0; i < N; i++)
            samples.at[i] = static_cast<Sample>(
                overlay_pixel(samples.at[i], colours.at[i], alphas.at[i], deep));
    }
    store_samples(batch, frame, args.plane, x, y, samples);
}

FLN_KERNEL_BY_DEPTH(overlay_blend, OverlayLaunch)
