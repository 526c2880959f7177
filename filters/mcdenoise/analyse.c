/* What mcdenoise works out about a whole frame before its network runs. */
#include "filters/mcdenoise/mcdenoise_stage.h"

static NoiseGrid noise_grid_for(WordPlane plane)
{
    for (int stride = 1;; stride++) {
        const NoiseGrid grid = {ceil_div(FFMAX(plane.width / BLOCK, 1), stride),
                                ceil_div(FFMAX(plane.height / BLOCK, 1), stride), stride};
        if (grid.across * grid.down <= MOST_NOISE_BLOCKS)
            return grid;
    }
}

static DenoisePlane lay_out_plane(WordArena *arena, WordPlane samples, int neighbours)
{
    const int width = FFALIGN(samples.width, BLOCK_STEP),
              height = FFALIGN(samples.height, BLOCK_STEP);
    DenoisePlane plane = {.cells_across = width / CELL,
                          .cells_down = height / CELL,
                          .noise_grid = noise_grid_for(samples)};
    for (int average = 0; average < AVERAGES; average++)
        plane.averages[average] = arena_take_plane(arena, width, height, 0);
    plane.mean = arena_take_plane(arena, width / 2, height / 2, 0);
    plane.low = arena_take_plane(arena, width / 2, height / 2, 0);
    plane.facts = arena_take_plane(arena, width, plane.cells_down, 0);
    plane.scales = arena_take_plane(arena, width, plane.cells_down, 0);
    plane.misfits = arena_take_plane(arena, plane.cells_across, neighbours * plane.cells_down, 0);
    plane.levels = arena_take(arena, BRIGHTNESSES * sizeof(NoiseLevel) / sizeof(int16_t));
    return plane;
}

/* Falls with the square of the misfit that noise cannot explain, or for the loose average with the
 * misfit itself. */
static uint32_t weights_for(int misfit)
{
    const int excess = FFMAX(misfit - NOISE_MISFIT - 2, 0), half = 24, loose_half = 64;
    const int strict = FULL_WEIGHT * half * half / ((half + excess) * (half + excess));
    const int loose = FULL_WEIGHT * loose_half / (loose_half + excess);
    return misfit == MISFITS - 1 ? 0 : (uint32_t)(strict | loose << 16);
}

void denoise_plan(DenoisePlan *plan, const VideoFormat *format, int quality, NoiseSetting setting)
{
    static const Neighbours neighbours[] = {{6, 2}, {MAX_NEIGHBOURS, MAX_NEIGHBOURS}};
    plan->motion = motion_plan(format, colour_planes(format), 1, neighbours[quality],
                               motion_usual_width(format));
    plan->setting = setting;
    WordArena arena = {0};
    arena_take(&arena, 2 * (int64_t)plan->motion.vector_count);
    for (int plane = 0; plane < colour_planes(format); plane++)
        plan->planes[plane] =
            lay_out_plane(&arena, plan->motion.picture.planes[plane], plan->motion.neighbours);
    plan->words = arena.words;
    for (int misfit = 0; misfit < MISFITS; misfit++)
        plan->weights[misfit] = weights_for(misfit);
}

Denoiser denoiser_for(const DenoisePlan *plan)
{
    Denoiser denoiser = {plan, motion_functions_c, denoise_functions_c};
    const int width = plan->planes[0].averages[STRICT].width;
    WordArena arena = {plan->words};
    for (int neighbour = 0; neighbour < plan->motion.neighbours; neighbour++)
        denoiser.rings[neighbour] = arena_take_ring(&arena, width);
    denoiser.rows = arena_take_plane(&arena, width + BORDER, SHORT_ROWS, 0);
    denoiser.words = arena.words;
    return denoiser;
}

static NoiseBlock measure_block(const Denoiser *denoiser, const Pictures *pictures,
                                const MotionVector *vectors, int plane, int i, int j)
{
    const MotionPlan *motion = &denoiser->plan->motion;
    const WordPlane samples = motion->picture.planes[plane];
    const int16_t *own = pictures->own + word_index(samples, block_origin(i), block_origin(j));
    Bands differences[NOISE_NEIGHBOURS];
    int count = 0;
    for (int neighbour = 0; neighbour < NOISE_NEIGHBOURS; neighbour++) {
        if (!pictures->neighbours[neighbour])
            continue;
        const MotionVector vector = plane_vector(motion, vectors, neighbour, 0, plane, i, j);
        Block block;
        denoise_fetch(denoiser, pictures->neighbours[neighbour], plane, i, j, vector, &block);
        differences[count++] = difference_energies(
            denoiser->functions.block_bands(own, samples.pitch, &block), vector);
    }
    const Bands alone = denoiser->functions.block_bands(own, samples.pitch, NULL);
    return judge_block(block_energies(alone, 256, 256), differences, count,
                       cell_brightness(&motion->picture, pictures->own, plane, 2 * i, 2 * j));
}

static PlaneNoise measure_plane(const Denoiser *denoiser, const Pictures *pictures,
                                const MotionVector *vectors, int plane)
{
    const NoiseGrid grid = denoiser->plan->planes[plane].noise_grid;
    NoiseSums buckets[TONES][BUCKETS] = {0}, tones[TONES];
    for (int y = 0; y < grid.down; y++) {
        for (int x = 0; x < grid.across; x++) {
            const NoiseBlock block =
                measure_block(denoiser, pictures, vectors, plane, noise_block_index(grid, x),
                              noise_block_index(grid, y));
            if (block.tone < 0)
                continue;
            NoiseSums *sums = &buckets[block.tone][energy_bucket(total_energy(block.energies))];
            sums->count++;
            sums->flat += block.is_flat;
            sums->fine += block.energies.fine;
            sums->coarse += block.energies.coarse;
        }
    }
    for (int tone = 0; tone < TONES; tone++)
        tones[tone] = quiet_blocks(buckets[tone]);
    return plane_noise(tones);
}

void denoise_analyse(const Denoiser *denoiser, const Pictures *pictures, int16_t *work,
                     DenoiseResult *result)
{
    const DenoisePlan *plan = denoiser->plan;
    MotionVector *vectors = (MotionVector *)work;
    motion_search(&plan->motion, &denoiser->motion, pictures, vectors);
    for (int plane = 0; plane < plan->motion.picture.plane_count; plane++) {
        result->planes[plane] = measure_plane(denoiser, pictures, vectors, plane);
        NoiseLevel *levels = (NoiseLevel *)(work + plan->planes[plane].levels);
        for (int brightness = 0; brightness < BRIGHTNESSES; brightness++)
            levels[brightness] = noise_level(&result->planes[plane], plan->setting, brightness);
        denoiser->functions.merge_plane(denoiser, pictures, work, plane);
    }
}
