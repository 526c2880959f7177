/* What overlay's C files share. */
#pragma once

#include <string.h>

#include "filters/overlay/overlay.h"
#include "filters/stage.h"

typedef struct Overlay {
    char *file, *x, *y;
    double opacity;
    int pattern;
    Patch patches[MAX_PLANES];
} Overlay;

/* Decodes a PNG or JPEG file. `path` is never read as a URL or a pattern. */
int overlay_load_picture(const char *path, AVFrame *picture, FlnError *error);
/* Fills in the patches and tables for a picture with its corner at (x, y), which must cover some of
 * the frame. */
int overlay_build_patches(Stage *stage, const AVFrame *picture, int x, int y, FlnError *error);

void overlay_use_avx2(Stage *stage);
void overlay_use_avx512(Stage *stage);

/* `bytes` is a multiple of ROW_ALIGN. The alphas follow that many bytes of `colours`. */
typedef void BlendSpan(uint8_t *out, const uint8_t *in, const uint8_t *colours, size_t bytes,
                       bool deep);

/* Copies what lies outside the patch, and has `blend` do the rest. */
FLN_PIXEL void overlay_rows(const Stage *stage, const Strip *strip, BlendSpan *blend, bool deep)
{
    const Overlay *overlay = stage->self;
    const Patch patch = overlay->patches[strip->plane];
    const size_t left = (size_t)patch.left << deep, right = (size_t)patch.right << deep;
    const size_t whole = plane_row_bytes(&stage->in, strip->plane);
    for (int y = strip->first; y < strip->end; y++) {
        const uint8_t *in = row_at(strip->in[strip->plane], y);
        uint8_t *out = row_at(strip->out, y);
        if (y < patch.top || y >= patch.bottom) {
            memcpy(out, in, whole);
            continue;
        }
        const uint8_t *colours = (const uint8_t *)stage->tables + patch_row(patch, y, deep);
        memcpy(out, in, left);
        blend(out + left, in + left, colours, right - left, deep);
        if (right < whole)
            memcpy(out + right, in + right, whole - right);
    }
}
