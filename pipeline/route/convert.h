/* Changes of pixel format that nobody asked for by name: what they give, and what they lose. */
#pragma once

#include "base/format.h"

enum { CONVERSION_TEXT = 256 };

/* `from` as `pix_fmt`, with the range and matrix that keep its colours. `earlier_yuv` is what an
 * RGB picture was before a filter made it so, or NULL. */
VideoFormat conversion_result(const VideoFormat *from, const VideoFormat *earlier_yuv,
                              enum AVPixelFormat pix_fmt);
bool conversion_needed(const VideoFormat *from, const VideoFormat *to);
/* Whether the format stage makes it, between the two formats' planar equals. */
bool conversion_is_ours(const VideoFormat *from, const VideoFormat *to);
/* For that stage. */
void conversion_stage_arguments(const VideoFormat *from, const VideoFormat *to,
                                char text[CONVERSION_TEXT]);
/* Reports any loss. `purpose` completes "for ...". */
int conversion_announce(const VideoFormat *from, const VideoFormat *to, const char *purpose,
                        const Log *log, FlnError *error);
/* Whether a PAL8 frame uses a colour that is not opaque, which its format cannot tell. */
bool palette_shows_through(const AVFrame *frame);
/* For libavfilter's scale. With `flags`, all else is left to its own defaults too. */
void conversion_arguments(const VideoFormat *from, const VideoFormat *to, const char *flags,
                          char text[CONVERSION_TEXT]);
/* A matrix as scale's options spell it. */
const char *matrix_option(enum AVColorSpace matrix);
