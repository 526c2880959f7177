/* A band is cut into tiles whose rows stay in the first cache, and each run of candidates goes down
 * each tile. A weight is also added to the candidate's own tally, which may lie below the band:
 * tallies are a ring of rows that lasts from one strip to the next. */
#include <string.h>

#include "filters/nlmeans/nlmeans_rows.h"
#include "filters/nlmeans/nlmeans_vec.h"

enum {
    PAIRS = NLMEANS_RUN / 2,
    LEAST_TILE_WIDTH = 320,
    TILE_WIDTHS_A_PATCH = 8,
    TALLY_MARGIN = 96, /* a search radius, a run and a vector */
};

typedef struct Work {
    NlmeansPlane filter;
    Band band;
    int tile_width;
    ptrdiff_t pitch; /* of each array below, but for the tallies */
    int32_t *own, *others;
    int32_t *columns;      /* a row for each candidate */
    int32_t *running_sums; /* two rows, each from VEC_INTS on, after zeros */
    int32_t *weights;      /* a row for two candidates, from NLMEANS_RUN on, after zeros */

    double *sums;
    int32_t *totals;
    int tally_rows;
    ptrdiff_t tally_pitch;
} Work;

/* One run of candidates on `width` columns from x. */
typedef struct Tile {
    int x, width;
    NlmeansRun run;
    int pairs;
} Tile;

static Work work_carve(Carver *carver, const NlmeansPlane *filter, int band_rows)
{
    Work work = {.filter = *filter, .band = band_carve(carver, filter, band_rows)};
    const int patch = 2 * filter->patch_radius + 1;
    const int tiles =
        ceil_div(filter->width, fln_max(LEAST_TILE_WIDTH, TILE_WIDTHS_A_PATCH * patch));
    work.tile_width = FFALIGN(ceil_div(filter->width, tiles), VEC_INTS);
    work.pitch = FFALIGN(work.tile_width + patch, VEC_INTS) + 3 * NLMEANS_RUN;
    work.own = carve(carver, work.pitch, sizeof(int32_t));
    work.others = carve(carver, work.pitch, sizeof(int32_t));
    work.columns = carve(carver, NLMEANS_RUN * work.pitch, sizeof(int32_t));
    work.running_sums = carve(carver, 2 * work.pitch, sizeof(int32_t));
    work.weights = carve(carver, PAIRS * work.pitch, sizeof(int32_t));

    work.tally_rows = band_rows + filter->search_radius;
    work.tally_pitch = FFALIGN(filter->width, VEC_WORDS) + 2 * TALLY_MARGIN;
    work.sums = carve(carver, work.tally_rows * work.tally_pitch, sizeof *work.sums);
    work.totals = carve(carver, work.tally_rows * work.tally_pitch, sizeof *work.totals);
    return work;
}

static ptrdiff_t tally_index(const Work *work, int x, int y)
{
    return y % work->tally_rows * work->tally_pitch + TALLY_MARGIN + x;
}

static int32_t *pair_weights(const Work *work, int pair)
{
    return work->weights + pair * work->pitch + NLMEANS_RUN;
}

/* Puts two rows of the patches, and of the candidates' patches, side by side. */
static void load_patch_rows(const Work *work, const Tile *tile, int low, int high)
{
    const Band *band = &work->band;
    const int radius = work->filter.patch_radius, shift = work->filter.sample_shift;
    const int x = tile->x - radius, other = x + tile->run.dx, dy = tile->run.dy;
    const int count = tile->width + 2 * radius;
    pair_up(work->own, band_row(band, low) + x, band_row(band, high) + x, shift, count);
    pair_up(work->others, band_row(band, low + dy) + other, band_row(band, high + dy) + other,
            shift, count + NLMEANS_RUN);
}

/* Sums all but the last row of row y's patches. */
static void fill_columns(const Work *work, const Tile *tile, int y)
{
    const int radius = work->filter.patch_radius, count = tile->width + 2 * radius;
    const int32_t *own = work->own, *others = work->others;
    memset(work->columns, 0, sizeof(int32_t) * (size_t)(work->pitch * 2 * tile->pairs));
    for (int row = y - radius; row < y + radius; row += 2) {
        load_patch_rows(work, tile, row, row + 1);
        for (int i = 0; i < 2 * tile->pairs; i += 2) {
            int32_t *first = work->columns + i * work->pitch, *second = first + work->pitch;
            for (int x = 0; x < count; x += VEC_INTS) {
                const Vec rows = vec_load(own + x);
                change_columns(first + x, rows, others + x + i, vec_words(1));
                change_columns(second + x, rows, others + x + i + 1, vec_words(1));
            }
        }
    }
}

/* Moves two candidates' column sums down a row, and sums those from the left. */
SIMD_INLINE void slide_columns(const Work *work, const Tile *tile, int pair, Vec signs,
                               bool limited)
{
    const int count = tile->width + 2 * work->filter.patch_radius;
    const ptrdiff_t pitch = work->pitch, candidate = 2 * (ptrdiff_t)pair;
    const Vec limit = V(set1_epi32)(nlmeans_column_limit(&work->filter));
    const int32_t *own = work->own, *others = work->others + candidate;
    int32_t *columns = work->columns + candidate * pitch, *running = work->running_sums + VEC_INTS;
    Vec carries[] = {V_SI(setzero)(), V_SI(setzero)()};
    for (int x = 0; x < count; x += VEC_INTS) {
        const Vec rows = vec_load(own + x);
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            Vec sums = change_columns(columns + i * pitch + x, rows, others + x + i, signs);
            if (limited)
                sums = V(min_epi32)(sums, limit);
            vec_store(running + i * pitch + x, sum_from_the_left(sums, &carries[i]));
        }
    }
}

static void weigh_columns(const Work *work, const Tile *tile, int pair)
{
    const NlmeansPlane filter = work->filter;
    const int width = tile->width, span = 2 * filter.patch_radius;
    const int32_t *first = work->running_sums + VEC_INTS, *second = first + work->pitch;
    const bool has_second = 2 * pair + 1 < tile->run.count;
    const Vec cutoffs = vec_word_pairs(filter.cutoff, has_second ? filter.cutoff : 0);
    int32_t *weights = pair_weights(work, pair);
    for (int x = 0; x < width; x += VEC_INTS)
        vec_store(weights + x,
                  weigh_pair(&filter,
                             V(sub_epi32)(vec_load(first + x + span), vec_load(first + x - 1)),
                             V(sub_epi32)(vec_load(second + x + span), vec_load(second + x - 1)),
                             cutoffs));

    /* Nothing outside the picture has weight, or gives it. */
    const int first_candidate = tile->x + tile->run.dx + 2 * pair;
    const int first_inside = -first_candidate, first_beyond = filter.width - first_candidate;
    for (int x = 0; x < fln_min(first_inside, width); x++)
        weights[x] &= x + 1 == first_inside ? ~0xffff : 0;
    for (int x = fln_max(first_beyond - 1, 0); x < width; x++)
        weights[x] &= x + 1 == first_beyond ? 0xffff : 0;
    for (int x = 0; x < 2 * NLMEANS_RUN; x += VEC_INTS)
        vec_store(weights + width + x, V_SI(setzero)());
}

/* Adds to `count` tallies. From one pair of candidates to the next, `weights` moves by `step` bytes
 * and `samples` by `direction` pairs. */
SIMD_INLINE void add_to_tallies(const Work *work, ptrdiff_t tally, int count, int pairs,
                                const uint8_t *weights, ptrdiff_t step, const int32_t *samples,
                                ptrdiff_t direction)
{
    double *sums = work->sums + tally;
    int32_t *totals = work->totals + tally;
    for (ptrdiff_t x = 0; x < count; x += VEC_INTS) {
        Vec sum = V_SI(setzero)(), total = vec_load(totals + x);
#pragma GCC unroll 8
        for (int pair = 0; pair < pairs; pair++) {
            const Vec both = vec_load(weights + pair * step + x * (ptrdiff_t)sizeof(int32_t));
            sum = vec_madd_add(sum, both, vec_load(samples + x + 2 * direction * pair));
            total = vec_madd_add(total, both, vec_words(1));
        }
        add_to_doubles(sums + x, sum);
        vec_store(totals + x, total);
    }
}

SIMD_INLINE void exchange_weights(const Work *work, const Tile *tile, int y, int pairs)
{
    const int x = tile->x, dx = tile->run.dx, dy = tile->run.dy, count = tile->width + NLMEANS_RUN;
    const uint8_t *weights = (const uint8_t *)pair_weights(work, 0);
    const ptrdiff_t lane = sizeof(int32_t), pitch = work->pitch * lane;

    const uint16_t *candidates = band_row(&work->band, y + dy) + x + dx;
    pair_up(work->others, candidates, candidates + 1, 0, count);
    add_to_tallies(work, tally_index(work, x, y), tile->width, pairs, weights, pitch, work->others,
                   1);

    /* A candidate is second for one sample and first for the next: their weights lie side by side,
     * half a lane early. */
    const uint16_t *own = band_row(&work->band, y) + x - NLMEANS_RUN;
    pair_up(work->own, own - 1, own, 0, count + NLMEANS_RUN);
    add_to_tallies(work, tally_index(work, x + dx, y + dy), count, pairs, weights - lane / 2,
                   pitch - 2 * lane, work->own + NLMEANS_RUN, -1);
}

static void weigh_tile(const Work *work, const Tile *tile)
{
    const NlmeansPlane *filter = &work->filter;
    const int radius = filter->patch_radius, first = work->band.first;
    const int end = fln_min(work->band.end, filter->height - tile->run.dy);
    const int largest_root = (2 * radius + 1) * filter->peak;
    const bool may_overflow = (int64_t)largest_root * largest_root > INT32_MAX;
    if (first < end)
        fill_columns(work, tile, first);
    for (int y = first; y < end; y++) {
        load_patch_rows(work, tile, y + radius, fln_max(y - 1, first) - radius);
        const Vec signs = vec_word_pairs(1, y > first ? -1 : 0);
        for (int pair = 0; pair < tile->pairs; pair++) {
            if (may_overflow)
                slide_columns(work, tile, pair, signs, true);
            else
                slide_columns(work, tile, pair, signs, false);
            weigh_columns(work, tile, pair);
        }
        if (tile->pairs == PAIRS)
            exchange_weights(work, tile, y, PAIRS);
        else
            exchange_weights(work, tile, y, tile->pairs);
    }
}

static void clear_tallies(const Work *work, int y)
{
    const ptrdiff_t start = tally_index(work, -TALLY_MARGIN, y);
    memset(work->sums + start, 0, sizeof *work->sums * (size_t)work->tally_pitch);
    memset(work->totals + start, 0, sizeof *work->totals * (size_t)work->tally_pitch);
}

/* Adds each sample as its own candidate, and divides. */
static void finish_row(const Work *work, int y, uint8_t *out, bool deep)
{
    const Vec weight = V(set1_epi32)(nlmeans_weight(&work->filter, 0));
    const uint16_t *samples = band_row(&work->band, y);
    double *sums = work->sums + tally_index(work, 0, y);
    int32_t *totals = work->totals + tally_index(work, 0, y);
    for (int x = 0; x < work->filter.width; x += VEC_WORDS) {
        Vec means[2];
        for (int i = 0, at = x; i < 2; i++, at += VEC_INTS) {
            add_to_doubles(sums + at,
                           V(madd_epi16)(V(cvtepu16_epi32)(half_load(samples + at)), weight));
            vec_store(totals + at, V(add_epi32)(vec_load(totals + at), weight));
            means[i] = vec_means(sums + at, totals + at);
        }
        vec_store_samples(out, x, deep, vec_order_packed(V(packus_epi32)(means[0], means[1])));
    }
    clear_tallies(work, y);
}

static void filter_strip(const Stage *stage, const Strip *strip)
{
    Carver carver = {.base = strip->scratch};
    Work work = work_carve(&carver, nlmeans_plane(stage, strip->plane), stage->row_step);
    const int width = work.filter.width, search = work.filter.search_radius;
    if (strip->first == 0)
        memset(strip->scratch, 0, carver.used);
    for (int first = strip->first; first < strip->end; first += stage->row_step) {
        band_load(&work.band, stage, strip, first);
        for (int x = 0; x < width; x += work.tile_width) {
            for (int i = 0; i < nlmeans_run_count(search); i++) {
                const NlmeansRun run = nlmeans_run(search, i);
                const Tile tile = {x, fln_min(work.tile_width, width - x), run,
                                   ceil_div(run.count, 2)};
                weigh_tile(&work, &tile);
            }
        }
        for (int y = first; y < work.band.end; y++)
            finish_row(&work, y, row_at(strip->out, y), stage->in.depth > 8);
    }
}

void SIMD_NAME(nlmeans_use)(Stage *stage)
{
    for (int plane = 0; plane < colour_planes(&stage->in); plane++) {
        if (!stage->rows[plane])
            continue;
        Carver carver = {0};
        work_carve(&carver, nlmeans_plane(stage, plane), stage->row_step);
        stage->scratch_size = FFMAX(stage->scratch_size, carver.used);
        stage->rows[plane] = filter_strip;
    }
}
