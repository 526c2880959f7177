#include <float.h>
#include <string.h>

#include "filters/hqdn3d/hqdn3d_stage.h"

#define AT(field) offsetof(Hqdn3d, field)
static const Option options[] = {
    {"luma_spatial", NULL, OPTION_REAL, AT(luma_spatial), "0", 0, DBL_MAX,
     "luma strength within a frame; 0 means 4"},
    {"chroma_spatial", NULL, OPTION_REAL, AT(chroma_spatial), "0", 0, DBL_MAX,
     "chroma strength within a frame; 0 means 0.75 * luma_spatial"},
    {"luma_tmp", NULL, OPTION_REAL, AT(luma_temporal), "0", 0, DBL_MAX,
     "luma strength across frames; 0 means 1.5 * luma_spatial"},
    {"chroma_tmp", NULL, OPTION_REAL, AT(chroma_temporal), "0", 0, DBL_MAX,
     "chroma strength across frames; 0 means luma_tmp * chroma_spatial / luma_spatial"},
    {0},
};

FLN_PIXEL void filter_row(const Stage *stage, const Strip *strip, int y, int depth)
{
    const Hqdn3dPlane *plane = hqdn3d_plane(stage, strip->plane);
    const int16_t *spatial = hqdn3d_steps(stage->tables, plane->spatial);
    const int16_t *temporal = hqdn3d_steps(stage->tables, plane->temporal);
    const uint8_t *in = row_at(strip->in[strip->plane], y);
    uint8_t *out = row_at(strip->out, y);
    int16_t *above = strip->scratch, *past = hqdn3d_past(plane, strip, y);
    const int width = plane->width;
    const bool deep = depth > 8, first_frame = strip->facts.first;

    int across = hqdn3d_level(sample_at(in, 0, deep), depth);
    for (int x = 0; x < width; x++) {
        const int level = hqdn3d_level(sample_at(in, x, deep), depth);
        across = hqdn3d_pull(across, level, spatial);
        const int down = y ? hqdn3d_pull(above[x], across, spatial) : across;
        const int result = hqdn3d_pull(first_frame ? level : past[x], down, temporal);
        above[x] = (int16_t)down;
        past[x] = (int16_t)result;
        set_sample(out, x, deep, hqdn3d_sample(result, depth));
    }
}

static void rows_c(const Stage *stage, const Strip *strip)
{
    for (int y = strip->first; y < strip->end; y++) {
        if (stage->in.depth > 8)
            filter_row(stage, strip, y, stage->in.depth);
        else
            filter_row(stage, strip, y, 8);
    }
}

static double given_or(double given, double derived)
{
    return given > 0 ? given : derived;
}

static int configure(Stage *stage, FlnError *error)
{
    Hqdn3d *hqdn3d = stage->self;
    double spatial[2], temporal[2]; /* luma, chroma */
    spatial[0] = given_or(hqdn3d->luma_spatial, 4);
    spatial[1] = given_or(hqdn3d->chroma_spatial, 0.75 * spatial[0]);
    temporal[0] = given_or(hqdn3d->luma_temporal, 1.5 * spatial[0]);
    temporal[1] = given_or(hqdn3d->chroma_temporal, temporal[0] * (spatial[1] / spatial[0]));

    Hqdn3dSteps *tables = stage_allocate_tables(stage, 4 * sizeof *tables);
    if (!tables)
        return fail_memory(error);
    Hqdn3dPlane *planes = hqdn3d->picture.planes;
    for (int i = 0; i < 2; i++) {
        Hqdn3dPlane *plane = &planes[i];
        plane->spatial.table = 2 * i;
        plane->temporal.table = 2 * i + 1;
        const bool spatial_has_line =
            hqdn3d_tabulate(spatial[i], &tables[plane->spatial.table], &plane->spatial.line);
        const bool temporal_has_line =
            hqdn3d_tabulate(temporal[i], &tables[plane->temporal.table], &plane->temporal.line);
        plane->needs_tables = !spatial_has_line || !temporal_has_line;
    }
    planes[2] = planes[1];

    int levels = 0;
    for (int i = 0; i < colour_planes(&stage->in); i++) {
        planes[i].width = plane_width(&stage->in, i);
        planes[i].height = plane_height(&stage->in, i);
        planes[i].offset = levels;
        levels += hqdn3d_pitch(&planes[i]) * FFALIGN(planes[i].height, HQDN3D_PAD_Y);
        stage->rows[i] = rows_c;
    }
    hqdn3d->picture.depth = stage->in.depth;
    stage->state_size = stage->gpu_scratch_size = (size_t)levels * sizeof(int16_t);
    /* The vertical pass's last row. */
    stage->scratch_size = (size_t)hqdn3d_pitch(&planes[0]) * sizeof(int16_t);
    stage->applies_curves = true;
    return 0;
}

/* Every layout is bands of rows, each cut into tiles that lie row by row. Plain C has one tile, the
 * vector code has square ones, and the GPU has one band. */
static void convert_state(const Stage *stage, Device device, void *own, void *plain, bool to_plain)
{
    const bool is_gpu = device == DEVICE_GPU;
    for (int i = 0; i < colour_planes(&stage->in); i++) {
        const Hqdn3dPlane *plane = hqdn3d_plane(stage, i);
        const int pitch = hqdn3d_pitch(plane),
                  rows = is_gpu ? FFALIGN(plane->height, HQDN3D_PAD_Y) : plane->height,
                  band = is_gpu ? rows : stage->row_step,
                  tile = is_gpu ? HQDN3D_PAD_X : (band > 1 ? band : pitch);
        for (int y = 0; y < plane->height; y++) {
            const int top = y - y % band, height = fln_min(band, rows - top);
            for (int x = 0; x < pitch; x += tile) {
                const int at = top * pitch + x * height + (y - top) * tile;
                int16_t *a = (int16_t *)own + plane->offset + at,
                        *b = (int16_t *)plain + plane->offset + (y * pitch + x);
                memcpy(to_plain ? b : a, to_plain ? a : b, (size_t)tile * sizeof *a);
            }
        }
    }
}

/* One launch a pass. Each has a row of blocks for every plane, long enough for luma. */
static void describe_launches(const Stage *stage, LaunchList *list)
{
    const Hqdn3d *hqdn3d = stage->self;
    const Hqdn3dPlane *luma = &hqdn3d->picture.planes[0];
    const int planes = colour_planes(&stage->in);
    const int strips = ceil_div(luma->width, HQDN3D_PAD_X);
    const int bands = ceil_div(luma->height, HQDN3D_PAD_Y);
    const bool deep = stage->in.depth > 8;
    const Launch passes[] = {
        {deep ? "hqdn3d_across_16" : "hqdn3d_across_8", ALL_PLANES, .grid = {bands, planes},
         .block = {HQDN3D_WARP, 1}},
        {"hqdn3d_down", ALL_PLANES, .grid = {strips, planes}, .block = {HQDN3D_WARP, 1}},
        {deep ? "hqdn3d_through_16" : "hqdn3d_through_8", ALL_PLANES,
         .grid = {strips * bands, planes}, .block = {HQDN3D_PAD_X / HQDN3D_RUN, HQDN3D_PAD_Y},
         .walks_frames = true},
    };
    for (int i = 0; i < COUNT_OF(passes); i++)
        launch_add(list, passes[i], &hqdn3d->picture, sizeof hqdn3d->picture);
}

/* Three pulls, and the way to levels and back. A moderate strength's power is a few squarings. */
static double operations(const Stage *stage, int plane)
{
    const int power =
        hqdn3d_plane(stage, plane)->needs_tables ? OPERATIONS_A_POWER : HQDN3D_SQUARINGS + 2;
    return 3 * (7 + power) + 4;
}

static const char *const typical[] = {"", "60:60", NULL};

const StageClass hqdn3d_stage = {
    .name = "hqdn3d",
    .summary = "denoises quickly, within and across frames",
    .has_lavfi_fallback = true,
    .options = options,
    .size = sizeof(Hqdn3d),
    .configure = configure,
    STAGE_SIMD(hqdn3d),
    .convert_state = convert_state,
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
