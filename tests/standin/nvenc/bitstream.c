#include "tests/standin/nvenc/bitstream.h"

void put_bits(Writer *writer, unsigned count, unsigned value)
{
    while (count--) {
        writer->byte = writer->byte << 1 | (value >> count & 1);
        if (++writer->bits < 8)
            continue;
        /* Data must not look like a start code. */
        if (writer->zeros == 2 && writer->byte <= 3) {
            *writer->at++ = 3;
            writer->zeros = 0;
        }
        *writer->at++ = (uint8_t)writer->byte;
        writer->zeros = writer->byte ? 0 : writer->zeros + 1;
        writer->byte = writer->bits = 0;
    }
}

void put_number(Writer *writer, unsigned value)
{
    unsigned length = 1;
    while ((value + 1) >> length)
        length++;
    put_bits(writer, 2 * length - 1, value + 1);
}

void align(Writer *writer)
{
    put_bits(writer, -writer->bits & 7, 0);
}

uint8_t *end_unit(Writer *writer)
{
    put_bits(writer, 1, 1);
    align(writer);
    return writer->at;
}

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

void put_block(Writer *writer, const Sequence *sequence, const Picture *picture, unsigned size,
               unsigned column, unsigned row)
{
    for (int plane = 0; plane < 3; plane++) {
        const unsigned shift = plane > 0, side = size >> shift;
        for (unsigned i = 0; i < side * side; i++) {
            const size_t x = least(column * side + i % side, (sequence->width >> shift) - 1);
            const size_t y = least(row * side + i / side, (sequence->height >> shift) - 1);
            put_bits(
                writer, 8,
                picture->planes[plane][y * picture->pitches[plane] + x * picture->steps[plane]]);
        }
    }
}

size_t most_bytes(const Sequence *sequence)
{
    return 256 + (size_t)(sequence->width + 31) * (sequence->height + 31) * 5 / 2;
}
