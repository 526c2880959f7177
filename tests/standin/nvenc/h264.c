#include "tests/standin/nvenc/h264.h"

#include <string.h>

enum { NAL_SLICE = 1, NAL_IDR = 5, NAL_SPS = 7, NAL_PPS = 8, COUNTER_BITS = 16 };

static Writer begin_unit(uint8_t *out, bool is_reference, unsigned type)
{
    memcpy(out, (uint8_t[]){0, 0, 0, 1, (uint8_t)((is_reference ? 0x60 : 0) | type)}, 5);
    return (Writer){out + 5};
}

static unsigned macroblocks(unsigned samples)
{
    return (samples + 15) / 16;
}

static uint8_t *write_sps(const Sequence *sequence, uint8_t *out)
{
    Writer sps = begin_unit(out, true, NAL_SPS);
    put_bits(&sps, 24, 77 << 16 | 40);  /* Main profile, level 4 */
    put_number(&sps, 0);                /* seq_parameter_set_id */
    put_number(&sps, COUNTER_BITS - 4); /* log2_max_frame_num_minus4 */
    put_number(&sps, 0);                /* pic_order_cnt_type */
    put_number(&sps, COUNTER_BITS - 4); /* log2_max_pic_order_cnt_lsb_minus4 */
    put_number(&sps, 1);                /* max_num_ref_frames */
    put_bits(&sps, 1, 0);               /* no gaps in frame_num */
    put_number(&sps, macroblocks(sequence->width) - 1);
    put_number(&sps, macroblocks(sequence->height) - 1);
    put_bits(&sps, 3, 7); /* frames only, direct_8x8_inference, cropped */
    put_number(&sps, 0);
    put_number(&sps, (-sequence->width & 15) / 2);
    put_number(&sps, 0);
    put_number(&sps, (-sequence->height & 15) / 2);
    put_bits(&sps, 11, 0x403); /* a VUI with nothing but the bitstream's restrictions */
    /* Their last two are max_num_reorder_frames and max_dec_frame_buffering. */
    static const unsigned restrictions[] = {0, 0, 15, 15, 2, 3};
    for (size_t i = 0; i < sizeof restrictions / sizeof *restrictions; i++)
        put_number(&sps, restrictions[i]);
    return end_unit(&sps);
}

size_t h264_write_headers(const Sequence *sequence, uint8_t *out)
{
    Writer pps = begin_unit(write_sps(sequence, out), true, NAL_PPS);
    put_bits(&pps, 16, 0xce38); /* every field is zero */
    return (size_t)(end_unit(&pps) - out);
}

size_t h264_write_picture(Sequence *sequence, const Picture *picture, FrameRole role,
                          unsigned order, uint8_t *out)
{
    const bool is_idr = role == ROLE_IDR, is_reference = role != ROLE_DISPOSABLE;
    if (is_idr)
        sequence->references = 0;
    Writer slice = begin_unit(out, is_reference, is_idr ? NAL_IDR : NAL_SLICE);
    put_number(&slice, 0); /* first_mb_in_slice */
    put_number(&slice, 7); /* an I slice */
    put_number(&slice, 0); /* pic_parameter_set_id */
    put_bits(&slice, COUNTER_BITS, sequence->references);
    if (is_idr)
        put_number(&slice, 0); /* idr_pic_id */
    put_bits(&slice, COUNTER_BITS, 2 * order);
    put_bits(&slice, (unsigned)(is_reference + is_idr), 0); /* the default marking of references */
    put_number(&slice, 0);                                  /* slice_qp_delta */
    sequence->references += is_reference;
    for (unsigned row = 0; row < macroblocks(sequence->height); row++) {
        for (unsigned column = 0; column < macroblocks(sequence->width); column++) {
            put_number(&slice, 25); /* I_PCM */
            align(&slice);
            put_block(&slice, sequence, picture, 16, column, row);
        }
    }
    return (size_t)(end_unit(&slice) - out);
}
