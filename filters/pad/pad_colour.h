#pragma once

#include "base/format.h"

/* Reads a colour such as "red", "#3070c0" or "black@0.5" as one sample for each plane. */
int pad_read_colour(const char *text, const VideoFormat *format, int samples[MAX_PLANES],
                    FlnError *error);
