#include <math.h>

#include "filters/overlay/overlay_stage.h"

#define AT(field) offsetof(Overlay, field)
static const Option options[] = {
    {"file", NULL, OPTION_TEXT, AT(file), NULL, .help = "the picture, a PNG or JPEG file"},
    {"x", NULL, OPTION_TEXT, AT(x), "0", .help = "the column of the picture's left edge"},
    {"y", NULL, OPTION_TEXT, AT(y), "0", .help = "the row of the picture's top edge"},
    {"opacity", NULL, OPTION_REAL, AT(opacity), "1", 0, 1, "multiplies the picture's alpha"},
    {"pattern", NULL, OPTION_CHOICE, AT(pattern), "false",
     .help = "blends a test pattern of the frame's size, instead of a file",
     .choices = boolean_choices},
    {0},
};

FLN_PIXEL void blend_span(uint8_t *out, const uint8_t *in, const uint8_t *colours, size_t bytes,
                          bool deep)
{
    for (int x = 0; x < (int)(bytes >> deep); x++)
        set_sample(out, x, deep,
                   overlay_pixel(sample_at(in, x, deep), sample_at(colours, x, deep),
                                 sample_at(colours + bytes, x, deep), deep));
}

static void rows_8(const Stage *stage, const Strip *strip)
{
    overlay_rows(stage, strip, blend_span, false);
}

static void rows_16(const Stage *stage, const Strip *strip)
{
    overlay_rows(stage, strip, blend_span, true);
}

/* Red grows to the right and green downwards, under diagonal waves of every alpha. */
static int draw_pattern(const VideoFormat *format, AVFrame *picture, FlnError *error)
{
    picture->format = AV_PIX_FMT_RGBA;
    picture->width = format->width;
    picture->height = format->height;
    if (av_frame_get_buffer(picture, 0) < 0)
        return fail_memory(error);
    for (int y = 0; y < picture->height; y++) {
        uint8_t *pixel = picture->data[0] + (ptrdiff_t)y * picture->linesize[0];
        for (int x = 0; x < picture->width; x++, pixel += 4) {
            pixel[0] = (uint8_t)(256 * x / picture->width);
            pixel[1] = (uint8_t)(256 * y / picture->height);
            pixel[2] = (uint8_t)(255 - pixel[0]);
            pixel[3] = (uint8_t)fln_abs((x + y) % 510 - 255);
        }
    }
    return 0;
}

static int evaluate_corner(const Stage *stage, const AVFrame *picture, double *x, double *y,
                           FlnError *error)
{
    static const char *const names[] = {"x",      "y",    "W",         "main_w", "H",
                                        "main_h", "w",    "overlay_w", "h",      "overlay_h",
                                        "hsub",   "vsub", NULL};
    const Overlay *overlay = stage->self;
    const VideoFormat *in = &stage->in;
    double values[] = {NAN,
                       NAN,
                       in->width,
                       in->width,
                       in->height,
                       in->height,
                       picture->width,
                       picture->width,
                       picture->height,
                       picture->height,
                       1 << in->shift_x,
                       1 << in->shift_y};
    /* Either may use the other, so x is worked out again after y. */
    TRY(option_evaluate("x", overlay->x, names, values, &values[0], error));
    TRY(option_evaluate("y", overlay->y, names, values, &values[1], error));
    TRY(option_evaluate("x", overlay->x, names, values, &values[0], error));
    if (!isfinite(values[0]) || !isfinite(values[1]))
        return fail_usage(error,
                          "x=%s:y=%s has no value: check that neither depends on itself or divides "
                          "by zero.",
                          overlay->x, overlay->y);
    *x = trunc(values[0]);
    *y = trunc(values[1]);
    return 0;
}

static int configure_with(Stage *stage, AVFrame *picture, FlnError *error)
{
    const Overlay *overlay = stage->self;
    const VideoFormat *in = &stage->in;
    double x, y;
    TRY(overlay->pattern ? draw_pattern(in, picture, error)
                         : overlay_load_picture(overlay->file, picture, error));
    TRY(evaluate_corner(stage, picture, &x, &y, error));
    if (overlay->opacity == 0 || x >= in->width || y >= in->height || x <= -picture->width ||
        y <= -picture->height)
        return 0;
    TRY(overlay_build_patches(stage, picture, (int)x, (int)y, error));
    for (int plane = 0; plane < in->planes; plane++)
        stage->rows[plane] = in->depth > 8 ? rows_16 : rows_8;
    stage->applies_curves = true;
    return 0;
}

static int configure(Stage *stage, FlnError *error)
{
    const Overlay *overlay = stage->self;
    const bool has_file = overlay->file && *overlay->file;
    if (has_file && overlay->pattern)
        return fail_usage(error, "file and pattern both set the picture: give only one of them.");
    if (!has_file && !overlay->pattern)
        return fail_usage(error, "no picture is named: write overlay=file=logo.png.");
    AVFrame *picture = av_frame_alloc();
    if (!picture)
        return fail_memory(error);
    const int status = configure_with(stage, picture, error);
    av_frame_free(&picture);
    return status;
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const Overlay *overlay = stage->self;
    for (int plane = 0; plane < MAX_PLANES; plane++) {
        if (!stage->rows[plane])
            continue;
        const OverlayLaunch args = {overlay->patches[plane], plane, plane_width(&stage->in, plane),
                                    plane_height(&stage->in, plane)};
        const char *kernel = stage->in.depth > 8 ? "overlay_blend_16" : "overlay_blend_8";
        launch_add(list, stage_plane_launch(stage, kernel, plane), &args, sizeof args);
    }
}

/* Six under the picture, and one for a sample that is only copied. */
static double operations(const Stage *stage, int plane)
{
    const Overlay *overlay = stage->self;
    const Patch patch = overlay->patches[plane];
    const int width = plane_width(&stage->in, plane), height = plane_height(&stage->in, plane);
    const double covered =
        (double)(fln_min(patch.right, width) - patch.left) * (patch.bottom - patch.top);
    return 1 + 5 * covered / width / height;
}

static const char *const typical[] = {"pattern=1", "pattern=1:x=W*3/4:y=H*3/4", NULL};

const StageClass overlay_stage = {
    .name = "overlay",
    .summary = "blends a picture, such as a logo, over every frame",
    .options = options,
    .size = sizeof(Overlay),
    .configure = configure,
    STAGE_SIMD(overlay),
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
