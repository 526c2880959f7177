#include "filters/bwdif/bwdif.h"
#include "filters/deinterlace/deinterlace.cuh"

template <typename Sample>
FLN_DEVICE auto build_piece(const FieldPiece<Sample, ALL_TAPS> &piece, BwdifRow kind, int peak)
{
    using Taps = FieldPiece<Sample, ALL_TAPS>;
    typename Taps::Run out;
#pragma unroll
    for (int i = 0; i < Taps::N; i++) {
        int column[ALL_TAPS];
        read_column(column, piece, i);
        out.at[i] = static_cast<Sample>(bwdif_pixel(column, kind, peak));
    }
    return out;
}

template <typename Sample>
FLN_DEVICE void bwdif_field(const GpuBatch &batch, const FieldLaunch &args)
{
    deinterlace<Sample, ALL_TAPS>(batch, args, [&](const FieldPiece<Sample, ALL_TAPS> &piece) {
        /* Nearly all rows are inner ones, which get a copy of the code with no choices in it. */
        const BwdifRow kind = bwdif_row_kind(piece.facts, piece.y, piece.height);
        return kind == BWDIF_INNER ? build_piece(piece, BWDIF_INNER, args.peak)
                                   : build_piece(piece, kind, args.peak);
    });
}

FLN_KERNEL_BY_DEPTH(bwdif_field, FieldLaunch)
