#include "filters/pieces/pieces.h"

#include "base/format.h"

PieceGrid piece_grid(const VideoFormat *format, int piece_rows, int block_threads)
{
    PieceGrid grid = {0};
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        grid.planes[plane].first_block = grid.blocks;
        if (plane >= format->planes)
            continue;
        const int width = grid.planes[plane].width = plane_width(format, plane);
        const int height = grid.planes[plane].height = plane_height(format, plane);
        const int across = ceil_div(width, PIECE_BYTES / format->sample_size);
        grid.blocks += ceil_div(across * ceil_div(height, piece_rows), block_threads);
    }
    return grid;
}
