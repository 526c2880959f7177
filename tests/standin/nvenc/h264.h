/* Writes H.264 whose macroblocks are all I_PCM. */
#pragma once

#include "tests/standin/nvenc/bitstream.h"

typedef enum FrameRole { ROLE_IDR, ROLE_REFERENCE, ROLE_DISPOSABLE } FrameRole;

/* Both return the number of bytes written. `order` counts frames since the last IDR picture. */
size_t h264_write_headers(const Sequence *sequence, uint8_t *out);
size_t h264_write_picture(Sequence *sequence, const Picture *picture, FrameRole role,
                          unsigned order, uint8_t *out);
