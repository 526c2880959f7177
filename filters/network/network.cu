#include "filters/network/products.cuh"

using Piece = Samples<uint32_t, PIECE>;

/* Where a tile lies in the picture: row r is top + r * spacing. */
struct Tile {
    int left, top, spacing;
};

template <int QUADS, int HALO>
FLN_DEVICE void load_tile(uint32_t *shared, const uint32_t *in, const Layer *layer,
                          const NetworkBuffers &buffers, Tile tile)
{
    constexpr int ACROSS = TILE_WIDTH / PIECE + 2 * HALO, PIECES = ACROSS * (TILE_ROWS + 2 * HALO);
    const auto padding = static_cast<uint32_t>(layer->padding);
    const int quads = layer->quads;
    for (int i = static_cast<int>(threadIdx.x); i < PIECES; i += TILE_THREADS) {
        const int column = (i % ACROSS - HALO) * PIECE, row = i / ACROSS - HALO;
        const int x = tile.left + column, y = tile.top + row * tile.spacing;
        const bool is_inside = x >= 0 && x < buffers.width && y >= 0 && y < buffers.height;
        Piece pieces[QUADS] = {};
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++)
            if (is_inside && quad < quads)
                pieces[quad] =
                    *reinterpret_cast<const Piece *>(in + quad * quad_stride(buffers) +
                                                     static_cast<ptrdiff_t>(y) * buffers.pitch + x);
#pragma unroll
        for (int quad = 0; quad < QUADS; quad++) {
#pragma unroll
            for (int k = 0; k < PIECE; k++)
                pieces[quad].at[k] =
                    is_inside && x + k < buffers.width ? pieces[quad].at[k] : padding;
            *reinterpret_cast<Piece *>(shared + quad * TILE_STRIDE + (row + 1) * TILE_PITCH +
                                       MAX_DILATION + column) = pieces[quad];
        }
    }
}

FLN_DEVICE uint32_t word_pair(int low, int high)
{
    return static_cast<uint32_t>(high) << 16 | (static_cast<uint32_t>(low) & 0xffff);
}

template <bool IS_HEAD>
FLN_DEVICE void store_quad(uint32_t *out, ptrdiff_t stride, int quad, const int (&sums)[QUAD],
                           const Samples<int, QUAD> &shifts)
{
    if (IS_HEAD) {
#pragma unroll
        for (int k = 0; k < QUAD; k += 2)
            out[(2 * quad + k / 2) * stride] = word_pair(
                head_output(sums[k], shifts.at[k]), head_output(sums[k + 1], shifts.at[k + 1]));
    } else {
        uint32_t bytes = 0;
#pragma unroll
        for (int k = 0; k < QUAD; k++)
            bytes |= activation(sums[k], shifts.at[k]) << 8 * k;
        out[quad * stride] = bytes;
    }
}

template <int QUADS, int CHANNELS, int TAPS>
FLN_DEVICE void compute_layer(const GpuBatch &batch, const LayerLaunch &args)
{
    constexpr int SETS = CHANNELS / TEAM_CHANNELS, ROWS = Products<QUADS, CHANNELS, TAPS>::ROWS;
    static_assert(TILE_ROWS % ROWS == 0);
    alignas(16) __shared__ uint32_t shared[QUADS * TILE_STRIDE];
    const auto *layer =
        reinterpret_cast<const Layer *>(static_cast<const char *>(batch.tables) + args.offset);
    const NetworkBuffers &buffers = args.buffers;
    void *scratch = batch.frames[blockIdx.z].scratch;
    const int plane = static_cast<int>(blockIdx.y) / args.blocks_down,
              block = static_cast<int>(blockIdx.y) % args.blocks_down;
    const int dilation = layer->dilation, spacing = fln_max(dilation, 1);
    const int column = static_cast<int>(threadIdx.x) / TEAM * TEAM_POSITIONS;
    Tile tile = {static_cast<int>(blockIdx.x) * TILE_WIDTH,
                 block / spacing * spacing * TILE_ROWS * TILES + block % spacing, spacing};

    const Products<QUADS, CHANNELS, TAPS> products(layer);
    Samples<int, QUAD> biases[SETS], shifts[SETS];
#pragma unroll
    for (int set = 0; set < SETS; set++) {
        biases[set] =
            reinterpret_cast<const Samples<int, QUAD> *>(layer->bias)[QUAD * set + team_quad()];
        shifts[set] =
            reinterpret_cast<const Samples<int, QUAD> *>(layer->shift)[QUAD * set + team_quad()];
    }
    for (int i = 0; i < TILES && tile.top < buffers.height; i++, tile.top += spacing * TILE_ROWS) {
        __syncthreads();
        load_tile<QUADS, TAPS != 1>(shared, position_in(scratch, buffers, args.from, plane, 0, 0),
                                    layer, buffers, tile);
        __syncthreads();
        for (int row = 0, y = tile.top;
             row < TILE_ROWS && y < buffers.height && tile.left + column < buffers.width;
             row += ROWS, y += ROWS * spacing) {
            RowSums<CHANNELS> sums[ROWS];
#pragma unroll
            for (int k = 0; k < ROWS * SETS * 2 * QUAD; k++) {
                const int set = k / (2 * QUAD) % SETS;
                sums[k / (SETS * 2 * QUAD)][set][k / QUAD % 2][k % QUAD] = biases[set].at[k % QUAD];
            }
            products.add(sums, shared + (row + 1) * TILE_PITCH + MAX_DILATION + column, dilation);
            uint32_t *out = position_in(scratch, buffers, 1 - args.from, plane,
                                        tile.left + column + team_position(), y);
#pragma unroll
            for (int down = 0; down < ROWS; down++, out += spacing * buffers.pitch) {
                if (down && y + down * spacing >= buffers.height)
                    break;
#pragma unroll
                for (int k = 0; k < 2 * SETS; k++)
                    store_quad<TAPS == 1>(out + k % 2 * 8, quad_stride(buffers),
                                          k / 2 * QUAD + team_quad(), sums[down][k / 2][k % 2],
                                          shifts[k / 2]);
            }
        }
    }
}

FLN_KERNEL_BOUNDED(network_layer_32_32, LayerLaunch, TILE_THREADS, 3)
{
    compute_layer<8, 32, 9>(batch, args);
}

FLN_KERNEL(network_layer_32_16, LayerLaunch)
{
    compute_layer<8, 16, 9>(batch, args);
}

FLN_KERNEL(network_layer_16_16, LayerLaunch)
{
    compute_layer<4, 16, 9>(batch, args);
}

FLN_KERNEL(network_head_32, LayerLaunch)
{
    compute_layer<8, HEAD_CHANNELS, 1>(batch, args);
}

FLN_KERNEL(network_head_16, LayerLaunch)
{
    compute_layer<4, HEAD_CHANNELS, 1>(batch, args);
}
