/* Scratch memory holds a tally for each sample of one plane: its weighted sum above its total
 * weight, so that one atomic addition serves both. */
#include "filters/kernel.cuh"
#include "filters/nlmeans/nlmeans.h"

using Tally = unsigned long long;

constexpr int RUN = NLMEANS_RUN, BLOCK = NLMEANS_BLOCK, N = NLMEANS_THREAD_COLUMNS;

FLN_DEVICE Tally make_tally(const NlmeansPlane &args, int weighted_sum, int total_weight)
{
    return static_cast<Tally>(weighted_sum) << args.total_bits | static_cast<Tally>(total_weight);
}

FLN_DEVICE Tally *tally_at(void *scratch, const NlmeansPlane &args, int x, int y)
{
    return static_cast<Tally *>(scratch) + static_cast<ptrdiff_t>(y) * ceil_div(args.width, N) * N +
           x;
}

/* A sample is its own first candidate. */
template <typename Sample>
FLN_DEVICE void nlmeans_begin(const GpuBatch &batch, const NlmeansPlane &args)
{
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const Samples<Sample, N> samples = load_samples<Sample, N>(frame.in[args.plane], x, y);
    const int weight = nlmeans_weight(&args, 0);
    Samples<Tally, N> tallies;
#pragma unroll
    for (int i = 0; i < N; i++)
        tallies.at[i] = make_tally(args, weight * fln_min(samples.at[i], args.peak), weight);
    *reinterpret_cast<Samples<Tally, N> *>(tally_at(frame.scratch, args, x, y)) = tallies;
}

template <typename Sample>
FLN_DEVICE void nlmeans_finish(const GpuBatch &batch, const NlmeansPlane &args)
{
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const auto tallies =
        *reinterpret_cast<Samples<Tally, N> *>(tally_at(frame.scratch, args, x, y));
    Samples<Sample, N> samples;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const uint32_t total = static_cast<uint32_t>(tallies.at[i]) & ((1U << args.total_bits) - 1);
        samples.at[i] = static_cast<Sample>(nlmeans_mean(tallies.at[i] >> args.total_bits, total));
    }
    store_samples(batch, frame, args.plane, x, y, samples);
}

/* One row of a tile, for each candidate of a run. */
struct NlmeansShared {
    alignas(16) uint32_t sums[RUN][BLOCK]; /* of columns, and then of all columns to the left */
    uint16_t weights[RUN][RUN + BLOCK];    /* after RUN zeros */
    uint16_t own[RUN + BLOCK];             /* likewise */
    uint16_t candidates[BLOCK + RUN];
    uint32_t patch_ends[BLOCK + RUN]; /* the candidates', as from load_patch_ends() */
    uint16_t weight_of_level[NLMEANS_LEVELS];
};

template <typename Sample>
FLN_DEVICE int load_clamped(const GpuPlane &in, const NlmeansPlane &args, int x, int y)
{
    const Sample *row = row_of<Sample>(in, fln_clamp(y, 0, args.height - 1));
    return fln_min(__ldg(&row[fln_clamp(x, 0, args.width - 1)]), args.peak);
}

/* The sample that enters row y's patch, and in the high half the one that leaves it, if any. */
template <typename Sample>
FLN_DEVICE uint32_t load_patch_ends(const GpuPlane &in, const NlmeansPlane &args, int x, int y,
                                    bool leaves)
{
    const int entering = load_clamped<Sample>(in, args, x, y + args.patch_radius);
    const int leaving = leaves ? load_clamped<Sample>(in, args, x, y - args.patch_radius - 1) : 0;
    return static_cast<uint32_t>(leaving >> args.sample_shift << 16 |
                                 entering >> args.sample_shift);
}

FLN_DEVICE int column_change(uint32_t own_ends, uint32_t other_ends)
{
    const int entering =
        static_cast<int>(own_ends & 0xffff) - static_cast<int>(other_ends & 0xffff);
    const int leaving = static_cast<int>(own_ends >> 16) - static_cast<int>(other_ends >> 16);
    return entering * entering - leaving * leaving;
}

/* Half a warp takes each row of sums. Their pieces, 80 bytes apart, fall in different banks. */
FLN_DEVICE void sum_from_the_left(NlmeansShared &shared, int thread)
{
    constexpr int LANES = 16, QUADS = BLOCK / LANES / 4;
    if (thread >= RUN * LANES)
        return;
    const int lane = thread % LANES;
    auto *piece =
        reinterpret_cast<Samples<uint32_t, 4> *>(shared.sums[thread / LANES]) + lane * QUADS;
    Samples<uint32_t, 4> quads[QUADS];
    uint32_t own = 0;
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        quads[i] = piece[i];
        own += quads[i].at[0] + quads[i].at[1] + quads[i].at[2] + quads[i].at[3];
    }
    uint32_t sum = own;
#pragma unroll
    for (int step = 1; step < LANES; step *= 2) {
        const uint32_t before = __shfl_up_sync(~0U, sum, step);
        sum += lane >= step ? before : 0;
    }
    sum -= own;
#pragma unroll
    for (int i = 0; i < QUADS; i++) {
        Samples<uint32_t, 4> quad;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            quad.at[k] = sum;
            sum += quads[i].at[k];
        }
        piece[i] = quad;
    }
}

/* Weighs a sample's candidates, of which those in the mask `real` count. */
FLN_DEVICE Tally weigh_candidates(NlmeansShared &shared, const NlmeansPlane &args, int thread,
                                  unsigned real)
{
    const int beyond_patch = fln_min(thread + 2 * args.patch_radius + 1, BLOCK - 1);
    int sum = 0, total = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const uint32_t distance = shared.sums[i][beyond_patch] - shared.sums[i][thread];
        const int level = real >> i & 1 ? nlmeans_level(&args, distance) : args.cutoff;
        const uint16_t weight = shared.weight_of_level[level];
        shared.weights[i][RUN + thread] = weight;
        sum += weight * shared.candidates[thread + i];
        total += weight;
    }
    return make_tally(args, sum, total);
}

/* What the thread's first candidate gets back from all the samples that weighed it. */
FLN_DEVICE Tally return_weights(const NlmeansShared &shared, const NlmeansPlane &args, int thread)
{
    int sum = 0, total = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const int weight = shared.weights[i][RUN + thread - i];
        sum += weight * shared.own[RUN + thread - i];
        total += weight;
    }
    return make_tally(args, sum, total);
}

/* A thread weighs for the sample at x, and keeps the sums of its patches' leftmost column. */
template <typename Sample>
FLN_DEVICE void nlmeans_weigh(const GpuBatch &batch, const NlmeansPlane &args)
{
    __shared__ NlmeansShared shared;
    const int thread = static_cast<int>(threadIdx.x), block = static_cast<int>(blockIdx.x);
    const int runs = nlmeans_run_count(args.search_radius), radius = args.patch_radius;
    const NlmeansRun run = nlmeans_run(args.search_radius, block % runs);
    const int x = block / runs * nlmeans_tile_width(&args) + thread;
    const int first = static_cast<int>(blockIdx.y) * nlmeans_tile_height(&args);
    const int end = fln_min(first + nlmeans_tile_height(&args), args.height - run.dy);
    if (first >= end || fln_max(run.dx, 1 - run.dx - run.count) >= args.width)
        return;
    const GpuPlane in = batch.frames[blockIdx.z].in[args.plane];
    void *scratch = batch.frames[blockIdx.z].scratch;

    const auto *table = static_cast<const uint16_t *>(batch.tables) + args.plane * NLMEANS_LEVELS;
    for (int level = thread; level <= args.cutoff; level += BLOCK)
        shared.weight_of_level[level] = table[level];
    if (thread < RUN * RUN)
        shared.weights[thread / RUN][thread % RUN] = 0;
    if (thread < RUN)
        shared.own[thread] = 0;
    unsigned real = 0;
    if (thread < nlmeans_tile_width(&args) && x < args.width)
        for (int i = fln_max(0, -x - run.dx); i < fln_min(run.count, args.width - x - run.dx); i++)
            real |= 1U << i;

    int columns[RUN] = {};
    for (int y = first - 2 * radius; y < end; y++) {
        for (int i = thread; i < BLOCK + RUN; i += BLOCK) {
            const int other = x - thread + i + run.dx;
            shared.patch_ends[i] =
                load_patch_ends<Sample>(in, args, other - radius, y + run.dy, y > first);
            if (y >= first)
                shared.candidates[i] =
                    static_cast<uint16_t>(load_clamped<Sample>(in, args, other, y + run.dy));
        }
        const uint32_t ends = load_patch_ends<Sample>(in, args, x - radius, y, y > first);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < RUN; i++)
            columns[i] += column_change(ends, shared.patch_ends[thread + i]);
        if (y < first) {
            __syncthreads();
            continue;
        }

        shared.own[RUN + thread] = static_cast<uint16_t>(load_clamped<Sample>(in, args, x, y));
#pragma unroll
        for (int i = 0; i < RUN; i++)
            shared.sums[i][thread] =
                static_cast<uint32_t>(fln_min(columns[i], nlmeans_column_limit(&args)));
        __syncthreads();
        sum_from_the_left(shared, thread);
        __syncthreads();
        /* A sample outside the picture has no weights, and so nothing to add. */
        if (const Tally tally = weigh_candidates(shared, args, thread, real))
            atomicAdd(tally_at(scratch, args, x, y), tally);
        __syncthreads();
        if (const Tally tally = return_weights(shared, args, thread))
            atomicAdd(tally_at(scratch, args, x + run.dx, y + run.dy), tally);
    }
}

FLN_KERNEL_BY_DEPTH(nlmeans_begin, NlmeansPlane)
FLN_KERNEL_BY_DEPTH(nlmeans_weigh, NlmeansPlane)
FLN_KERNEL_BY_DEPTH(nlmeans_finish, NlmeansPlane)
