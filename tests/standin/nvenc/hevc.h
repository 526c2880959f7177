/* Writes HEVC whose pictures are all IDR, and whose blocks are all PCM. */
#pragma once

#include "tests/standin/nvenc/bitstream.h"

/* Both return the number of bytes written. */
size_t hevc_write_headers(const Sequence *sequence, uint8_t *out);
size_t hevc_write_picture(const Sequence *sequence, const Picture *picture, uint8_t *out);
