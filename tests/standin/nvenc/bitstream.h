/* What the stand-in's two codecs share: both write samples as they are, so any decoder gives them
 * back. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* 8-bit 4:2:0. */
typedef struct Picture {
    const uint8_t *planes[3];
    size_t pitches[3];
    size_t steps[3]; /* bytes from one sample to the next */
} Picture;

typedef struct Sequence {
    unsigned width, height;
    unsigned references; /* reference pictures since the last IDR picture */
} Sequence;

typedef struct Writer {
    uint8_t *at;
    unsigned byte, bits; /* of the unfinished byte */
    unsigned zeros;      /* bytes just written */
} Writer;

void put_bits(Writer *writer, unsigned count, unsigned value);
/* Exp-Golomb. */
void put_number(Writer *writer, unsigned value);
void align(Writer *writer);
/* Returns where the unit ends. */
uint8_t *end_unit(Writer *writer);
/* The planes of one square block, in turn. Beyond the picture, its edge is repeated. */
void put_block(Writer *writer, const Sequence *sequence, const Picture *picture, unsigned size,
               unsigned column, unsigned row);
/* For a picture and its headers, in either codec. */
size_t most_bytes(const Sequence *sequence);
