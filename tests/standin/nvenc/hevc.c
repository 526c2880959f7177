#include "tests/standin/nvenc/hevc.h"

#include <string.h>

enum { NAL_IDR = 20, NAL_VPS = 32, NAL_SPS, NAL_PPS, BLOCK = 32 };

static Writer begin_unit(uint8_t *out, unsigned type)
{
    memcpy(out, (uint8_t[]){0, 0, 0, 1, (uint8_t)(type << 1), 1}, 6);
    return (Writer){out + 6};
}

static unsigned blocks(unsigned samples)
{
    return (samples + BLOCK - 1) / BLOCK;
}

/* Main, progressive, level 6.2. */
static void put_profile(Writer *writer)
{
    static const uint8_t bytes[] = {1, 0x60, 0, 0, 0, 0x90, 0, 0, 0, 0, 0, 186};
    for (size_t i = 0; i < sizeof bytes; i++)
        put_bits(writer, 8, bytes[i]);
}

static uint8_t *write_sps(const Sequence *sequence, uint8_t *out)
{
    Writer sps = begin_unit(out, NAL_SPS);
    put_bits(&sps, 8, 1); /* one layer */
    put_profile(&sps);
    put_number(&sps, 0); /* sps_seq_parameter_set_id */
    put_number(&sps, 1); /* 4:2:0 */
    put_number(&sps, BLOCK * blocks(sequence->width));
    put_number(&sps, BLOCK * blocks(sequence->height));
    put_bits(&sps, 2, 3); /* cropped, by nothing on the left */
    put_number(&sps, (-sequence->width % BLOCK) / 2);
    put_number(&sps, 0);
    put_number(&sps, (-sequence->height % BLOCK) / 2);
    put_bits(&sps, 7, 0x7f); /* 8 bits, and no picture is held back */
    /* Coding blocks are 32 wide, and transforms 4 to 32, with no hierarchy. */
    static const unsigned sizes[] = {2, 0, 0, 3, 0, 0};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        put_number(&sps, sizes[i]);
    put_bits(&sps, 12, 0x177); /* no tool but PCM, of 8 bits */
    put_number(&sps, 2);       /* in blocks of 32 */
    put_number(&sps, 0);
    put_bits(&sps, 7, 0x60); /* which are not deblocked; no references, and no VUI */
    return end_unit(&sps);
}

size_t hevc_write_headers(const Sequence *sequence, uint8_t *out)
{
    Writer vps = begin_unit(out, NAL_VPS);
    put_bits(&vps, 32, 0x0c01ffff); /* one layer */
    put_profile(&vps);
    put_bits(&vps, 13, 0x1e04); /* every other field is zero */
    Writer pps = begin_unit(write_sps(sequence, end_unit(&vps)), NAL_PPS);
    put_bits(&pps, 30, 0x301c6004); /* every field is zero */
    return (size_t)(end_unit(&pps) - out);
}

/* Each block is a slice, so that the arithmetic coder starts afresh and always writes the same. */
size_t hevc_write_picture(const Sequence *sequence, const Picture *picture, uint8_t *out)
{
    const unsigned columns = blocks(sequence->width), count = columns * blocks(sequence->height);
    unsigned address_bits = 0;
    while (1U << address_bits < count)
        address_bits++;
    uint8_t *at = out;
    for (unsigned i = 0; i < count; i++) {
        Writer slice = begin_unit(at, NAL_IDR);
        put_bits(&slice, 3, i ? 1 : 5); /* whether it is the first, and the PPS */
        put_bits(&slice, i ? address_bits : 0, i);
        put_number(&slice, 2); /* an I slice */
        put_number(&slice, 0); /* slice_qp_delta */
        end_unit(&slice);
        put_bits(&slice, 16, 0x8680); /* one partition, and pcm_flag */
        put_block(&slice, sequence, picture, BLOCK, i % columns, i / columns);
        put_bits(&slice, 8, 0xfe); /* end_of_slice_segment_flag */
        at = end_unit(&slice);
    }
    return (size_t)(at - out);
}
