/* Scratch memory holds an accumulator for each sample of one plane: its weighted sum above its
 * total weight, so that one atomic addition serves both. */
#include "filters/kernel.cuh"
#include "filters/nlmeans/nlmeans.h"

using Accumulator = unsigned long long;

constexpr int BLOCK = NLMEANS_BLOCK, N = NLMEANS_THREAD_COLUMNS;
/* Candidates that are weighed together: a whole run, if shared memory holds it. */
constexpr int RUN = SHARED_BYTES >= 48 << 10 ? NLMEANS_RUN : NLMEANS_RUN / 2;
/* Beyond any distance that has weight. */
constexpr uint32_t OUTSIDE = 1U << 31;

FLN_DEVICE Accumulator pack_accumulator(uint32_t weighted_sum, uint32_t total_weight)
{
    return static_cast<Accumulator>(weighted_sum) << NLMEANS_TOTAL_BITS | total_weight;
}

FLN_DEVICE Accumulator *accumulator_at(void *scratch, const NlmeansPlane &args, int x, int y)
{
    return static_cast<Accumulator *>(scratch) +
           static_cast<ptrdiff_t>(y) * ceil_div(args.width, N) * N + x;
}

FLN_DEVICE uint16_t within_peak(const NlmeansPlane &args, int sample)
{
    return static_cast<uint16_t>(fln_min(sample, args.peak));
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
    const auto weight = static_cast<uint32_t>(nlmeans_weight(&args, 0));
    Samples<Accumulator, N> accumulators;
#pragma unroll
    for (int i = 0; i < N; i++)
        accumulators.at[i] = pack_accumulator(weight * within_peak(args, samples.at[i]), weight);
    *reinterpret_cast<Samples<Accumulator, N> *>(accumulator_at(frame.scratch, args, x, y)) =
        accumulators;
}

template <typename Sample>
FLN_DEVICE void nlmeans_finish(const GpuBatch &batch, const NlmeansPlane &args)
{
    const int x = thread_x() * N, y = thread_y();
    if (x >= args.width || y >= args.height)
        return;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const auto accumulators =
        *reinterpret_cast<Samples<Accumulator, N> *>(accumulator_at(frame.scratch, args, x, y));
    Samples<Sample, N> samples;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const uint32_t total =
            static_cast<uint32_t>(accumulators.at[i]) & ((1U << NLMEANS_TOTAL_BITS) - 1);
        samples.at[i] =
            static_cast<Sample>(nlmeans_mean(accumulators.at[i] >> NLMEANS_TOTAL_BITS, total));
    }
    store_samples(batch, frame, args.plane, x, y, samples);
}

/* One row of a tile, for each candidate of a run. It comes in two parts, since on Vulkan all of a
 * shared variable is accessed in pieces as small as its smallest write. */
struct NlmeansShared {
    alignas(16) uint32_t sums[RUN][BLOCK]; /* of columns, and then of all columns to the left */
    uint32_t candidates[BLOCK];            /* samples, or OUTSIDE */
    uint32_t patch_ends[BLOCK + RUN];      /* the candidates', as from pack_ends() */
};

struct NlmeansWeights {
    uint16_t given[RUN][RUN + BLOCK];
    uint16_t own[RUN + BLOCK]; /* the samples that gave them */
    uint16_t of_level[NLMEANS_LEVELS];
};

static_assert(sizeof(NlmeansShared) + sizeof(NlmeansWeights) <= SHARED_BYTES);

FLN_DEVICE void prepare_shared(NlmeansShared &shared, NlmeansWeights &weights,
                               const GpuBatch &batch, const NlmeansPlane &args, int thread)
{
    const auto *table = static_cast<const uint16_t *>(batch.tables) + args.plane * NLMEANS_LEVELS;
    for (int level = thread; level <= args.cutoff; level += BLOCK)
        weights.of_level[level] = table[level];
    for (int i = thread; i < RUN * (RUN + BLOCK); i += BLOCK)
        weights.given[i / (RUN + BLOCK)][i % (RUN + BLOCK)] = 0;
    if (thread < RUN) {
        weights.own[thread] = 0;
        shared.patch_ends[BLOCK + thread] = 0;
    }
}

/* A sample, and those that enter and leave its patch's leftmost column as it comes down a row. */
struct NlmeansStep {
    int centre, entering, leaving;
};

template <typename Sample>
FLN_DEVICE NlmeansStep load_step(const GpuPlane &in, const NlmeansPlane &args, int x, int y)
{
    /* A plane is under 2 GiB, and 32-bit offsets save registers. */
    const auto load = [&](int column, int row) -> int {
        const auto offset = static_cast<uint32_t>(fln_clamp(row, 0, args.height - 1) * in.pitch +
                                                  fln_clamp(column, 0, args.width - 1) *
                                                      static_cast<int>(sizeof(Sample)));
        return __ldg(reinterpret_cast<const Sample *>(in.data + offset));
    };
    const int radius = args.patch_radius;
    return {load(x, y), load(x - radius, y + radius), load(x - radius, y - radius - 1)};
}

/* Nothing leaves a column until it is `full`. */
FLN_DEVICE uint32_t pack_ends(const NlmeansPlane &args, const NlmeansStep &step, bool full)
{
    const uint32_t entering = within_peak(args, step.entering);
    const uint32_t leaving = full ? within_peak(args, step.leaving) : 0;
    return leaving >> args.sample_shift << 16 | entering >> args.sample_shift;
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
    const bool has_row = thread < RUN * LANES;
    const int lane = thread % LANES;
    auto *piece =
        reinterpret_cast<Samples<uint32_t, 4> *>(shared.sums[thread / LANES % RUN]) + lane * QUADS;
    Samples<uint32_t, 4> quads[QUADS] = {};
    uint32_t own = 0;
#pragma unroll
    for (int i = 0; has_row && i < QUADS; i++) {
        quads[i] = piece[i];
        own += quads[i].at[0] + quads[i].at[1] + quads[i].at[2] + quads[i].at[3];
    }
    uint32_t sum = own;
#pragma unroll
    for (int step = 1; step < LANES; step *= 2) {
        const uint32_t before = warp_from_before(sum, step);
        sum += lane >= step ? before : 0;
    }
    if (!has_row)
        return;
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

FLN_DEVICE Accumulator weigh_candidates(const NlmeansShared &shared, NlmeansWeights &weights,
                                        const NlmeansPlane &args, int thread)
{
    const int beyond_patch = thread + 2 * args.patch_radius + 1;
    uint32_t sum = 0, total = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const uint32_t candidate = shared.candidates[thread + i];
        const uint32_t distance = shared.sums[i][beyond_patch] - shared.sums[i][thread];
        const uint16_t weight =
            weights.of_level[nlmeans_level(&args, distance | (candidate & OUTSIDE))];
        weights.given[i][RUN + thread] = weight;
        sum += weight * candidate;
        total += weight;
    }
    return pack_accumulator(sum, total);
}

/* What the thread's first candidate gets back from all the samples that weighed it. */
FLN_DEVICE Accumulator return_weights(const NlmeansWeights &weights, int thread)
{
    uint32_t sum = 0, total = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        const uint32_t weight = weights.given[i][RUN + thread - i];
        sum += weight * weights.own[RUN + thread - i];
        total += weight;
    }
    return pack_accumulator(sum, total);
}

/* A thread weighs for the sample at x, and keeps the sums of its patches' leftmost column. */
template <typename Sample>
FLN_DEVICE void weigh_tile(const GpuBatch &batch, const NlmeansPlane &args, NlmeansRun run,
                           int left)
{
    __shared__ NlmeansShared shared;
    __shared__ NlmeansWeights weights;
    const int thread = static_cast<int>(threadIdx.x), x = left + thread;
    const int first = static_cast<int>(blockIdx.y) * nlmeans_tile_height(&args);
    const int end = fln_min(first + nlmeans_tile_height(&args), args.height - run.dy);
    if (first >= end || fln_max(run.dx, 1 - run.dx - run.count) >= args.width)
        return;
    const GpuPlane in = batch.frames[blockIdx.z].in[args.plane];
    void *scratch = in_global_memory(batch.frames[blockIdx.z].scratch);

    prepare_shared(shared, weights, batch, args, thread);
    const bool weighs = thread < nlmeans_tile_width(&args) && x < args.width;
    const bool candidate_inside = x + run.dx >= 0 && x + run.dx < args.width;

    /* Candidates past the end of a short run start too far away to have weight. */
    int columns[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        columns[i] = i < run.count ? 0 : nlmeans_column_limit(&args);
    const int top = first - 2 * args.patch_radius;
    NlmeansStep own = load_step<Sample>(in, args, x, top);
    NlmeansStep other = load_step<Sample>(in, args, x + run.dx, top + run.dy);
    for (int y = top; y < end; y++) {
        const uint32_t ends = pack_ends(args, own, y > first);
        const uint16_t centre = within_peak(args, own.centre);
        shared.patch_ends[thread] = pack_ends(args, other, y > first);
        shared.candidates[thread] = candidate_inside ? within_peak(args, other.centre) : OUTSIDE;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < RUN; i++)
            columns[i] += column_change(ends, shared.patch_ends[thread + i]);
        if (y >= first) {
            weights.own[RUN + thread] = centre;
#pragma unroll
            for (int i = 0; i < RUN; i++)
                shared.sums[i][thread] =
                    static_cast<uint32_t>(fln_min(columns[i], nlmeans_column_limit(&args)));
            __syncthreads();
            sum_from_the_left(shared, thread);
            __syncthreads();
            if (weighs)
                atomicAdd(accumulator_at(scratch, args, x, y),
                          weigh_candidates(shared, weights, args, thread));
        }
        /* Early, so that the rest of this row hides their latency. */
        own = load_step<Sample>(in, args, x, y + 1);
        other = load_step<Sample>(in, args, x + run.dx, y + 1 + run.dy);
        __syncthreads();
        /* A candidate outside the picture was given no weight. */
        if (const Accumulator accumulator = y >= first ? return_weights(weights, thread) : 0)
            atomicAdd(accumulator_at(scratch, args, x + run.dx, y + run.dy), accumulator);
    }
}

template <typename Sample>
FLN_DEVICE void nlmeans_weigh(const GpuBatch &batch, const NlmeansPlane &args)
{
    const int block = static_cast<int>(blockIdx.x), runs = nlmeans_run_count(args.search_radius);
    const NlmeansRun whole = nlmeans_run(args.search_radius, block % runs);
#pragma unroll 1
    for (int done = 0; done < NLMEANS_RUN && done < whole.count; done += RUN) {
        NlmeansRun part = whole;
        part.dx += done;
        part.count = fln_min(whole.count - done, RUN);
        if (done)
            __syncthreads();
        weigh_tile<Sample>(batch, args, part, block / runs * nlmeans_tile_width(&args));
    }
}

FLN_KERNEL_BY_DEPTH(nlmeans_begin, NlmeansPlane)
FLN_KERNEL_BY_DEPTH(nlmeans_finish, NlmeansPlane)

/* Several blocks at once hide each other's barriers. Three are as many threads as sm_75 takes. */
FLN_KERNEL_BOUNDED(nlmeans_weigh_8, NlmeansPlane, BLOCK, 3)
{
    nlmeans_weigh<uint8_t>(batch, args);
}

FLN_KERNEL_BOUNDED(nlmeans_weigh_16, NlmeansPlane, BLOCK, 3)
{
    nlmeans_weigh<uint16_t>(batch, args);
}
