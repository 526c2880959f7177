#include "filters/transpose/transpose_stage.h"

enum { FROM_BOTTOM = 1, FROM_RIGHT = 2, SPARES_LANDSCAPE = 4 };
enum { PASS_NONE, PASS_LANDSCAPE, PASS_PORTRAIT };

typedef struct Transpose {
    int direction, passthrough;
} Transpose;

/* FFmpeg's 4 to 7 are the same four, with passthrough=landscape. */
static const Choice direction_choices[] = {{"cclock_flip", 0},
                                           {"clock", FROM_BOTTOM},
                                           {"cclock", FROM_RIGHT},
                                           {"clock_flip", FROM_BOTTOM | FROM_RIGHT},
                                           {"4", 4},
                                           {"5", 5},
                                           {"6", 6},
                                           {"7", 7},
                                           {0}};
static const Choice passthrough_choices[] = {
    {"none", PASS_NONE}, {"landscape", PASS_LANDSCAPE}, {"portrait", PASS_PORTRAIT}, {0}};

#define AT(field) offsetof(Transpose, field)
static const Option options[] = {
    {"dir", NULL, OPTION_CHOICE, AT(direction), "cclock_flip",
     .help = "which way to turn; flip then swaps top and bottom", .choices = direction_choices},
    {"passthrough", NULL, OPTION_CHOICE, AT(passthrough), "none",
     .help = "leaves a picture of this shape as it is", .choices = passthrough_choices},
    {0},
};

TransposePlane transpose_plane(const Stage *stage, int index)
{
    const Transpose *transpose = stage->self;
    return (TransposePlane){index, plane_width(&stage->in, index), plane_height(&stage->in, index),
                            transpose->direction & FROM_BOTTOM, transpose->direction & FROM_RIGHT};
}

/* In tiles, so that the cache holds the rows that are read and those that are written. */
FLN_PIXEL void rows_by_depth(TransposePlane plane, const Strip *strip, bool deep)
{
    for (int left = 0; left < plane.height; left += TRANSPOSE_TILE) {
        const uint8_t *in[TRANSPOSE_TILE];
        for (int i = 0; i < TRANSPOSE_TILE; i++)
            in[i] = row_at(strip->in[plane.index], transpose_row(plane, left + i));
        for (int y = strip->first; y < strip->end; y++) {
            uint8_t *out = row_at(strip->out, y);
            for (int i = 0; i < TRANSPOSE_TILE; i++)
                set_sample(out, left + i, deep, sample_at(in[i], transpose_column(plane, y), deep));
        }
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    const TransposePlane plane = transpose_plane(stage, strip->plane);
    if (stage->in.depth > 8)
        rows_by_depth(plane, strip, true);
    else
        rows_by_depth(plane, strip, false);
}

static bool is_passed_through(const Transpose *transpose, const VideoFormat *in)
{
    if (transpose->passthrough == PASS_LANDSCAPE || transpose->direction & SPARES_LANDSCAPE)
        return in->width >= in->height;
    return transpose->passthrough == PASS_PORTRAIT && in->width <= in->height;
}

static int configure(Stage *stage, FlnError *error)
{
    const VideoFormat *in = &stage->in;
    if (in->shift_x != in->shift_y)
        return fail_usage(error, "%s has no equal that is turned on its side. Convert it to 4:4:4.",
                          av_get_pix_fmt_name(in->pix_fmt));
    if (is_passed_through(stage->self, in))
        return 0;
    stage->out.width = in->height;
    stage->out.height = in->width;
    if (in->aspect.num)
        stage->out.aspect = av_inv_q(in->aspect);
    for (int plane = 0; plane < in->planes; plane++)
        stage->rows[plane] = rows_c;
    stage->row_step = TRANSPOSE_TILE;
    stage->reorders_rows = stage->applies_curves = true;
    return 0;
}

static RowSpan rows_needed(const Stage *stage, int plane, int source, RowSpan rows)
{
    (void)stage, (void)rows;
    return (RowSpan){0, source == plane ? MAX_SIDE : 0};
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    for (int index = 0; index < stage->in.planes && stage->rows[index]; index++) {
        const TransposePlane plane = transpose_plane(stage, index);
        const Launch launch = {
            stage->in.depth > 8 ? "transpose_tile_16" : "transpose_tile_8", index,
            .grid = {ceil_div(plane.width, TRANSPOSE_TILE), ceil_div(plane.height, TRANSPOSE_TILE)},
            .block = {TRANSPOSE_THREADS, 1}};
        launch_add(list, launch, &plane, sizeof plane);
    }
}

const StageClass transpose_stage = {
    .name = "transpose",
    .summary = "turns the picture on its side",
    .has_lavfi_fallback = true,
    .is_format_blind = true,
    .needs_square_chroma = true,
    .options = options,
    .size = sizeof(Transpose),
    .configure = configure,
    STAGE_SIMD(transpose),
    .rows_needed = rows_needed,
    .describe_launches = describe_launches,
    .priced_like = "pad",
};
