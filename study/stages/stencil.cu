#include "filters/kernel.cuh"
#include "study/stages/stencil.h"

/* The pixel of this thread, which may lie outside the picture. */
FLN_DEVICE int2 own_pixel(const StencilLaunch &args)
{
    const unsigned block = args.first_block + blockIdx.x;
    return make_int2(static_cast<int>(block % args.blocks_across * blockDim.x + threadIdx.x),
                     static_cast<int>(block / args.blocks_across * blockDim.y + threadIdx.y));
}

FLN_DEVICE const uint8_t *nearest_row(const GpuPlane &plane, int y, int height)
{
    return row_of<uint8_t>(plane, fln_clamp(y, 0, height - 1));
}

FLN_KERNEL(stencil_global, StencilLaunch)
{
    const auto [x, y] = own_pixel(args);
    if (x >= args.width || y >= args.height)
        return;
    const GpuPlane in = batch.frames[blockIdx.z].in[0], out = batch.frames[blockIdx.z].out[0];
    row_of<uint8_t>(out, y)[x] =
        stencil_from_rows(nearest_row(in, y - 1, args.height), row_of<uint8_t>(in, y),
                          nearest_row(in, y + 1, args.height), x, args.width);
}

FLN_KERNEL(stencil_tiled, StencilLaunch)
{
    static_assert(STENCIL_MAX_BLOCK / STENCIL_COLUMNS + 2 <= STENCIL_BANKS, "either layout fits");
    __shared__ int tile[STENCIL_TILE_COLUMNS * STENCIL_BANKS];
    const auto [x, y] = own_pixel(args);
    const GpuPlane in = batch.frames[blockIdx.z].in[0], out = batch.frames[blockIdx.z].out[0];
    const int column = static_cast<int>(threadIdx.x), row = static_cast<int>(threadIdx.y);
    const int rows = static_cast<int>(blockDim.y), right = args.right, down = args.down;

    /* Each thread loads the sample above and left of its own. The first two rows and columns of
     * threads also load the halo that is left over, a block further on. */
    int *const corner = &tile[row * down + column * right];
    const auto load_row = [&, left = x - 1, top = y - 1](int below) {
        const uint8_t *samples = nearest_row(in, top + below, args.height);
        int *to = &corner[below * down];
        to[0] = samples[fln_clamp(left, 0, args.width - 1)];
        if (column < 2)
            to[STENCIL_COLUMNS * right] = samples[fln_min(left + STENCIL_COLUMNS, args.width - 1)];
    };
    load_row(0);
    if (row < 2)
        load_row(rows);
    __syncthreads();
    if (x >= args.width || y >= args.height)
        return;

    const auto at = [=](int i, int j) { return corner[j * down + i * right]; };
    const auto taps = [=](int j) { return stencil_taps(at(0, j), at(1, j), at(2, j)); };
    row_of<uint8_t>(out, y)[x] = stencil_pixel(at(1, 1), taps(0), taps(1), taps(2));
}
