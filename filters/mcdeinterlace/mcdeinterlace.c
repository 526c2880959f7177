#include <assert.h>
#include <string.h>

#include "base/embed.h"
#include "filters/deinterlace/deinterlace.h"
#include "filters/mcdeinterlace/mcdeinterlace_stage.h"

EMBED_FILE(WeightsHeader, mcdeinterlace_weights, "filters/mcdeinterlace/weights.bin");

typedef struct McDeinterlace {
    FieldOptions fields;
    int quality;

    Deinterlacer deinterlacer;
    NetworkPair networks;
    LayerFunction *compute_layer;
} McDeinterlace;

static const Option options[] = {
    {"mode", NULL, OPTION_CHOICE, offsetof(FieldOptions, mode), "send_field",
     .help = "one output for each frame, or for each field", .choices = rate_choices},
    PARITY_AND_DEINT_OPTIONS,
    {"quality", NULL, OPTION_CHOICE, offsetof(McDeinterlace, quality), "best",
     .help = "fast uses fewer fields and a smaller network", .choices = quality_choices},
    {0},
};

static bool is_skipped(const Stage *stage, const Strip *strip)
{
    return stage->reach.skips_progressive && !strip->facts.interlaced;
}

static void make_side(const Stage *stage, const Rows in[MAX_PLANES], void *side)
{
    const Deinterlacer *deinterlacer = &((const McDeinterlace *)stage->self)->deinterlacer;
    motion_make_pictures(&deinterlacer->plan, &deinterlacer->motion, in, side);
}

static void analyse(const Stage *stage, const Strip *strip)
{
    const Deinterlacer *deinterlacer = &((const McDeinterlace *)stage->self)->deinterlacer;
    const Pictures pictures = motion_pictures(&deinterlacer->plan, strip);
    if (!is_skipped(stage, strip))
        motion_search(&deinterlacer->plan, &deinterlacer->motion, &pictures, strip->analysis);
}

/* A plane's scratch is a FieldPlane, its rings, and a NetworkRun. */
enum { PLANE_BYTES = FFALIGN(sizeof(FieldPlane), (size_t)64) };

static size_t network_offset(const Deinterlacer *deinterlacer)
{
    return PLANE_BYTES + (size_t)deinterlacer->words * sizeof(int16_t);
}

static void make_features(void *opaque, int y, int quads, uint32_t *out, ptrdiff_t pitch)
{
    FieldPlane *plane = opaque;
    const MissingRow row = field_plane_row(plane, y);
    plane->deinterlacer->functions.make_features(&row, quads, out, pitch);
}

static void deinterlace_rows(const Stage *stage, const Strip *strip)
{
    const McDeinterlace *self = stage->self;
    const Deinterlacer *deinterlacer = &self->deinterlacer;
    FieldPlane *plane = strip->scratch;
    NetworkRun *network = (NetworkRun *)((char *)strip->scratch + network_offset(deinterlacer));
    if (!strip->first) {
        const WordPlane field = deinterlacer->plan.picture.planes[strip->plane];
        *plane =
            (FieldPlane){deinterlacer, motion_pictures(&deinterlacer->plan, strip), strip->analysis,
                         (int16_t *)((char *)strip->scratch + PLANE_BYTES), strip->plane};
        network_start(network, &self->networks.of[is_chroma(strip->plane)], self->compute_layer,
                      ceil_div(field.width, 2), field.height);
    }
    for (int y = strip->first; y < strip->end; y++) {
        uint8_t *out = row_at(strip->out, y);
        if (!builds_row(self->fields, strip->facts, y)) {
            memcpy(out, row_at(strip->in[strip->plane], y),
                   plane_row_bytes(&stage->in, strip->plane));
            continue;
        }
        const int16_t *head = network_row(network, y / 2, make_features, plane);
        const MissingRow row = field_plane_row(plane, y / 2);
        deinterlacer->functions.build(out, &row, deinterlacer->plan.neighbours, head,
                                      2 * network->pitch, stage->in.depth);
    }
}

static DeinterlaceLaunch launch_for(const Stage *stage, int plane)
{
    const McDeinterlace *self = stage->self;
    const MotionPlan *plan = &self->deinterlacer.plan;
    const WordPlane field = plan->picture.planes[plane];
    DeinterlaceLaunch args = {{plane, is_chroma(plane) ? 2 : 1},
                              .cells_across = ceil_div(field.width, 2 * PIECE) * 2 * PIECE / CELL,
                              .cells_down = ceil_div(field.height, CELL),
                              .head_buffer = self->networks.of[is_chroma(plane)].count % 2,
                              .only_interlaced = self->fields.only_interlaced};
    WordArena arena = {0};
    arena_take(&arena, 2 * (int64_t)plan->vector_count);
    args.surprises = arena_take_plane(
        &arena, field.width, CELL * args.cells_down * plan->neighbours * args.stack.count, 0);
    args.buffers =
        network_buffers(arena.words, ceil_div(field.width, 2), field.height, args.stack.count);
    return args;
}

static int configure(Stage *stage, FlnError *error)
{
    McDeinterlace *self = stage->self;
    MotionPlan *plan = network_load_pair(&self->networks, mcdeinterlace_weights, self->quality,
                                         stage, sizeof *plan);
    if (!plan)
        return fail_memory(error);
    /* The network has a quad for each neighbour. */
    const int neighbours = self->networks.of[0].layers[0]->quads - FEATURE_NEIGHBOURS;
    self->deinterlacer = deinterlacer_for(&stage->in, neighbours);
    self->deinterlacer.plan.picture.scanning.parity = self->fields.parity;
    *plan = self->deinterlacer.plan;
    self->compute_layer = network_layer_c;

    const int frames = ceil_div(neighbours / 2, 2);
    stage->reach = (Reach){frames, frames, self->fields.mode & MODE_EACH_FIELD ? 2 : 1,
                           self->fields.only_interlaced};
    stage->deinterlaces = true;
    stage->side_size = motion_side_size(plan);
    stage->analysis_size = (size_t)plan->vector_count * sizeof(MotionVector);
    for (int plane = 0; plane < stage->in.planes; plane++) {
        const Network *network = &self->networks.of[is_chroma(plane)];
        const NetworkBuffers buffers = launch_for(stage, plane).buffers;
        assert(network_lookahead(network) <= ROWS_KEPT &&
               network->layers[0]->quads == FEATURE_NEIGHBOURS + neighbours);
        stage->rows[plane] = deinterlace_rows;
        stage->gpu_scratch_size =
            FFMAX(stage->gpu_scratch_size, (size_t)buffers.end * sizeof(int16_t));
        stage->scratch_size =
            FFMAX(stage->scratch_size,
                  network_offset(&self->deinterlacer) + network_run_size(network, buffers.width));
    }
    return 0;
}

#if FLN_X86
static void mcdeinterlace_use_avx2(Stage *stage)
{
    McDeinterlace *self = stage->self;
    motion_use_avx2(&self->deinterlacer.motion);
    missing_row_use_avx2(&self->deinterlacer.functions);
    self->compute_layer = network_layer_avx2;
}

static void mcdeinterlace_use_avx512(Stage *stage)
{
    McDeinterlace *self = stage->self;
    motion_use_avx512(&self->deinterlacer.motion);
    missing_row_use_avx512(&self->deinterlacer.functions);
    self->compute_layer = network_layer_avx512;
}
#endif

static void add_launch(LaunchList *list, DeinterlaceLaunch args, const char *kernel, int across,
                       int down, int times)
{
    const Launch launch = stack_launch(kernel, across, down, times, &args.stack);
    launch_add(list, launch, &args, sizeof args);
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const McDeinterlace *self = stage->self;
    const MotionPlan *plan = &self->deinterlacer.plan;
    motion_describe_launches(plan, list);
    for (int plane = 0; plane < stage->in.planes; plane += is_chroma(plane) ? 2 : 1) {
        const DeinterlaceLaunch args = launch_for(stage, plane);
        const int across = args.buffers.width, down = args.buffers.height, which = is_chroma(plane);
        add_launch(list, args, "mcdeinterlace_blend", args.cells_across, args.cells_down,
                   plan->neighbours);
        add_launch(list, args, "mcdeinterlace_features", across, down, 1);
        network_describe_launches(&self->networks.of[which], self->networks.offsets[which],
                                  args.buffers, list);
        add_launch(list, args,
                   stage->in.depth > 8 ? "mcdeinterlace_build_16" : "mcdeinterlace_build_8", across,
                   down, 1);
    }
}

/* Half the rows are built. */
static double operations(const Stage *stage, int plane)
{
    const McDeinterlace *self = stage->self;
    const int around_network = 80;
    const double network = network_multiplications(&self->networks.of[is_chroma(plane)]) / 2.0 /
                           MULTIPLICATIONS_AN_OPERATION;
    return (motion_operations(&self->deinterlacer.plan, plane) + around_network + network) / 2;
}

static const char *const typical[] = {"0:quality=fast", "0:quality=best", NULL};

const StageClass mcdeinterlace_stage = {
    .name = "mcdeinterlace",
    .summary = "deinterlaces along the motion, for the best picture",
    .options = options,
    .size = sizeof(McDeinterlace),
    .configure = configure,
    STAGE_SIMD(mcdeinterlace),
    .rows_needed = motion_rows_needed,
    .make_side = make_side,
    .analyse = analyse,
    .describe_launches = describe_launches,
    .operations = operations,
    .typical = typical,
};
