#include "filters/deinterlace/deinterlace.cuh"
#include "filters/yadif/yadif.h"

/* The piece's samples of one kept row, with YADIF_MARGIN more on either side. What lies outside the
 * picture is never used, so at a row's ends any samples will do. */
template <typename Sample>
FLN_DEVICE void read_window(int *window, const FieldPiece<Sample, MOTION_TAPS> &piece, int tap,
                            const Sample *row)
{
    constexpr int N = FieldPiece<Sample, MOTION_TAPS>::N;
    using Margin = Samples<Sample, 4>;
    const int right_x = piece.x + N < piece.width ? piece.x + N : 0;
    const Margin left = *reinterpret_cast<const Margin *>(row + fln_max(piece.x - 4, 0));
    const Margin right = *reinterpret_cast<const Margin *>(row + right_x);
#pragma unroll
    for (int i = 0; i < YADIF_MARGIN; i++) {
        window[i] = left.at[4 - YADIF_MARGIN + i];
        window[YADIF_MARGIN + N + i] = right.at[i];
    }
#pragma unroll
    for (int i = 0; i < N; i++)
        window[YADIF_MARGIN + i] = packed_sample<Sample>(piece.taps[tap], i);
}

template <typename Sample>
FLN_DEVICE void yadif_field(const GpuBatch &batch, const FieldLaunch &args)
{
    using Taps = FieldPiece<Sample, MOTION_TAPS>;
    deinterlace<Sample, MOTION_TAPS>(batch, args, [&](const Taps &piece) {
        int up[Taps::N + 2 * YADIF_MARGIN], down[Taps::N + 2 * YADIF_MARGIN];
        read_window(up, piece, TAP_UP, piece.up);
        read_window(down, piece, TAP_DOWN, piece.down);
        const bool checks_comb = yadif_checks_comb(args.options, piece.y, piece.height);
        typename Taps::Run out;
#pragma unroll
        for (int i = 0; i < Taps::N; i++) {
            int column[MOTION_TAPS];
            read_column(column, piece, i);
            const int guess = yadif_guess(up + YADIF_MARGIN + i, down + YADIF_MARGIN + i,
                                          yadif_searches(piece.x + i, piece.width));
            out.at[i] = static_cast<Sample>(yadif_pixel(column, guess, checks_comb));
        }
        return out;
    });
}

FLN_KERNEL_BY_DEPTH(yadif_field, FieldLaunch)
