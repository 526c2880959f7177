#include <math.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/embed.h"
#include "filters/mcdenoise/mcdenoise_stage.h"

EMBED_FILE(WeightsHeader, mcdenoise_weights, "filters/mcdenoise/weights.bin");

enum { MOST_SIGMA = 64, ENERGY_UNIT = 256 };

typedef struct McDenoise {
    char *sigma;
    double strength;
    int quality;

    Denoiser denoiser;
    NetworkPair networks;
    LayerFunction *compute_layer;
} McDenoise;

#define AT(field) offsetof(McDenoise, field)
static const Option options[] = {
    {"sigma", NULL, OPTION_TEXT, AT(sigma), "auto",
     .help = "the noise's standard deviation, 0 to 64 in 8-bit steps; auto measures it"},
    {"strength", NULL, OPTION_REAL, AT(strength), "1", 0, 10, "a factor of sigma"},
    {"quality", NULL, OPTION_CHOICE, AT(quality), "best",
     .help = "fast uses fewer frames and a smaller network", .choices = quality_choices},
    {0},
};

static void make_side(const Stage *stage, const Rows in[MAX_PLANES], void *side)
{
    const Denoiser *denoiser = &((const McDenoise *)stage->self)->denoiser;
    motion_make_pictures(&denoiser->plan->motion, &denoiser->motion, in, side);
}

static void analyse(const Stage *stage, const Strip *strip)
{
    const Denoiser *denoiser = &((const McDenoise *)stage->self)->denoiser;
    const Pictures pictures = motion_pictures(&denoiser->plan->motion, strip);
    denoise_analyse(denoiser, &pictures, strip->analysis, strip->result);
}

typedef struct PlaneRun {
    const Denoiser *denoiser;
    const Strip *strip;
} PlaneRun;

static PositionRow row_of_run(const PlaneRun *run, int y)
{
    return position_row(run->denoiser->plan, strip_input(run->strip, 0)->side, run->strip->analysis,
                        run->strip->plane, y);
}

static void make_features(void *opaque, int y, int quads, uint32_t *out, ptrdiff_t pitch)
{
    const PlaneRun *run = opaque;
    const PositionRow row = row_of_run(run, y);
    run->denoiser->functions.make_features(&row, quads, out, pitch);
}

static void denoise_rows(const Stage *stage, const Strip *strip)
{
    const McDenoise *self = stage->self;
    NetworkRun *network = strip->scratch;
    if (!strip->first)
        network_start(network, &self->networks.of[is_chroma(strip->plane)], self->compute_layer,
                      ceil_div(plane_width(&stage->in, strip->plane), 2),
                      ceil_div(plane_height(&stage->in, strip->plane), 2));
    PlaneRun run = {&self->denoiser, strip};
    for (int y = strip->first; y < strip->end; y += 2) {
        const int16_t *head = network_row(network, y / 2, make_features, &run);
        const PositionRow row = row_of_run(&run, y / 2);
        for (int half = 0; half < 2 && y + half < strip->end; half++)
            self->denoiser.functions.finish(row_at(strip->out, y + half), &row, half, head,
                                            2 * network->pitch, stage->in.depth);
    }
}

static int read_setting(const McDenoise *self, NoiseSetting *setting, FlnError *error)
{
    *setting = (NoiseSetting){-1, (int)lrint(self->strength * self->strength * 256)};
    if (!strcmp(self->sigma, "auto"))
        return 0;
    double sigma;
    if (option_evaluate("sigma", self->sigma, (const char *[]){NULL}, NULL, &sigma, error) < 0 ||
        !(sigma >= 0 && sigma <= MOST_SIGMA))
        return fail_usage(error, "sigma takes auto or a number from 0 to %d, not \"%s\".",
                          MOST_SIGMA, self->sigma);
    setting->energy = (int)lrint(sigma * sigma * ENERGY_UNIT);
    return 0;
}

/* The aligned frames are done with before the network starts, so it takes their memory. */
static DenoiseLaunch launch_for(const Stage *stage, int plane, int64_t *words)
{
    const McDenoise *self = stage->self;
    const DenoisePlan *plan = self->denoiser.plan;
    const WordPlane covered = plan->planes[plane].averages[STRICT];
    const Network *network = &self->networks.of[plane];
    WordArena arena = {plan->words};
    DenoiseLaunch args = {
        {plane, plane + 1}, .head_buffer = network->count % 2, .quads = network->layers[0]->quads};
    args.blocks =
        arena_take(&arena, sizeof(NoiseBlock[COLOUR_PLANES][MOST_NOISE_BLOCKS]) / sizeof(int16_t));
    args.buffers = network_buffers(arena.words, ceil_div(plane_width(&stage->in, plane), 2),
                                   ceil_div(plane_height(&stage->in, plane), 2), args.stack.count);
    args.aligned = arena_take_plane(&arena, covered.width,
                                    covered.height * plan->motion.neighbours * args.stack.count, 0);
    *words = FFMAX(arena.words, args.buffers.end);
    return args;
}

static int configure(Stage *stage, FlnError *error)
{
    McDenoise *self = stage->self;
    NoiseSetting setting;
    TRY(read_setting(self, &setting, error));
    DenoisePlan *plan =
        network_load_pair(&self->networks, mcdenoise_weights, self->quality, stage, sizeof *plan);
    if (!plan)
        return fail_memory(error);
    denoise_plan(plan, &stage->in, self->quality, setting);
    self->denoiser = denoiser_for(plan);
    self->compute_layer = network_layer_c;

    stage->reach = (Reach){plan->motion.neighbours / 2, plan->motion.neighbours / 2};
    stage->row_step = 2;
    stage->side_size = motion_side_size(&plan->motion);
    stage->analysis_size = (size_t)self->denoiser.words * sizeof(int16_t);
    stage->result_size = sizeof(DenoiseResult);
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        int64_t words;
        const DenoiseLaunch args = launch_for(stage, is_chroma(plane), &words);
        stage->rows[plane] = denoise_rows;
        stage->gpu_scratch_size = FFMAX(stage->gpu_scratch_size, (size_t)words * sizeof(int16_t));
        stage->scratch_size =
            FFMAX(stage->scratch_size,
                  network_run_size(&self->networks.of[is_chroma(plane)], args.buffers.width));
    }
    return 0;
}

#if FLN_X86
static void mcdenoise_use_avx2(Stage *stage)
{
    McDenoise *self = stage->self;
    motion_use_avx2(&self->denoiser.motion);
    denoise_use_avx2(&self->denoiser.functions);
    self->compute_layer = network_layer_avx2;
}

static void mcdenoise_use_avx512(Stage *stage)
{
    McDenoise *self = stage->self;
    motion_use_avx512(&self->denoiser.motion);
    denoise_use_avx512(&self->denoiser.functions);
    self->compute_layer = network_layer_avx512;
}
#endif

static void add_launch(LaunchList *list, DenoiseLaunch args, const char *kernel, int across,
                       int down, int times)
{
    const Launch launch = stack_launch(kernel, across, down, times, &args.stack);
    launch_add(list, launch, &args, sizeof args);
}

static void describe_launches(const Stage *stage, LaunchList *list)
{
    const McDenoise *self = stage->self;
    const DenoisePlan *plan = self->denoiser.plan;
    const int planes = colour_planes(&stage->in), stacks = FFMIN(planes, 2);
    int64_t words;
    motion_describe_launches(&plan->motion, list);
    for (int plane = 0; plane < stacks; plane++) {
        const NoiseGrid grid = plan->planes[plane].noise_grid;
        add_launch(list, launch_for(stage, plane, &words), "mcdenoise_measure",
                   grid.across * BLOCK_CELLS, grid.down, 1);
    }
    const DenoiseLaunch luma = launch_for(stage, 0, &words);
    launch_add(list,
               (Launch){"mcdenoise_estimate", ALL_PLANES, .grid = {planes, 1}, .block = {256, 1}},
               &luma, sizeof luma);
    for (int plane = 0; plane < stacks; plane++) {
        const DenoisePlane *parts = &plan->planes[plane];
        const DenoiseLaunch args = launch_for(stage, plane, &words);
        const int across = parts->cells_across, down = parts->cells_down;
        add_launch(list, args, "mcdenoise_align", across, down, plan->motion.neighbours);
        add_launch(list, args, "mcdenoise_merge", across, down, 1);
        add_launch(list, args, "mcdenoise_low", parts->low.width / CELL, parts->low.height, 1);
        add_launch(list, args, "mcdenoise_features", args.buffers.width, args.buffers.height, 1);
        network_describe_launches(&self->networks.of[plane], self->networks.offsets[plane],
                                  args.buffers, list);
        add_launch(list, args, stage->in.depth > 8 ? "mcdenoise_finish_16" : "mcdenoise_finish_8",
                   args.buffers.width, args.buffers.height, 1);
    }
}

enum { Y_NOISE, Y_COARSENESS, METRICS_A_PLANE };

static int read_result(const Stage *stage, const void *result, Metric metrics[MAX_METRICS])
{
    static const char *const names[COLOUR_PLANES][METRICS_A_PLANE] = {
        {"y_noise", "y_coarseness"}, {"u_noise", "u_coarseness"}, {"v_noise", "v_coarseness"}};
    int count = 0;
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        const PlaneNoise *noise = &((const DenoiseResult *)result)->planes[plane];
        metrics[count++] =
            (Metric){names[plane][Y_NOISE], sqrt((double)noise->energy / ENERGY_UNIT)};
        metrics[count++] = (Metric){names[plane][Y_COARSENESS], noise->coarseness / 256.0};
    }
    return count;
}

static void summarise(const Stage *stage, const Metric *means, int count, char *text, size_t size)
{
    (void)stage;
    const bool is_coarse = means[Y_NOISE].value >= 1 && means[Y_COARSENESS].value > 0.65;
    (void)snprintf(text, size, "the noise was %s%.1f in luma", is_coarse ? "coarse, " : "",
                   means[Y_NOISE].value);
    if (count > METRICS_A_PLANE)
        av_strlcatf(text, size, " and %.1f in chroma",
                    (means[METRICS_A_PLANE].value + means[2 * METRICS_A_PLANE].value) / 2);
    av_strlcat(text, ", in 8-bit steps.", size);
}

static double operations(const Stage *stage, int plane)
{
    const McDenoise *self = stage->self;
    const int around_network = 60;
    return motion_operations(&self->denoiser.plan->motion, plane) + around_network +
           network_multiplications(&self->networks.of[is_chroma(plane)]) / 4.0 /
               MULTIPLICATIONS_AN_OPERATION;
}

static const char *const typical[] = {"quality=fast", "quality=best", NULL};

const StageClass mcdenoise_stage = {
    .name = "mcdenoise",
    .summary = "denoises along the motion, at a strength that it measures",
    .options = options,
    .size = sizeof(McDenoise),
    .configure = configure,
    STAGE_SIMD(mcdenoise),
    .rows_needed = motion_rows_needed,
    .make_side = make_side,
    .analyse = analyse,
    .describe_launches = describe_launches,
    .read_result = read_result,
    .summarise = summarise,
    .operations = operations,
    .typical = typical,
};
