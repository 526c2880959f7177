#include "filters/motion/motion.cuh"

using Run = Samples<int16_t, LOAD_RUN>;

/* Makes a thread's run of a plane or of its border. run_at() gives one that is wholly within the
 * plane's width; word_at() gives the others' samples, from the nearest edge. */
template <typename RunAt, typename WordAt>
FLN_DEVICE void make_run(int16_t *picture, WordPlane plane, StackPlace place, RunAt run_at,
                         WordAt word_at)
{
    const int x = place.x * LOAD_RUN - BORDER, y = place.y - BORDER;
    if (x >= plane.width + BORDER || y >= plane.height + BORDER)
        return;
    const int row = fln_clamp(y, 0, plane.height - 1);
    Run run;
    if (x >= 0 && x + LOAD_RUN <= plane.width) {
        run = run_at(x, row);
    } else {
        int word = 0;
#pragma unroll
        for (int i = 0; i < LOAD_RUN; i++) {
            if (!i || (x + i > 0 && x + i < plane.width))
                word = word_at(fln_clamp(x + i, 0, plane.width - 1), row);
            run.at[i] = static_cast<int16_t>(word);
        }
    }
    *reinterpret_cast<Run *>(picture + word_index(plane, x, y)) = run;
}

template <typename Sample>
FLN_DEVICE void motion_load(const GpuBatch &batch, const PlaneStack &args)
{
    const PictureLayout &layout = static_cast<const MotionPlan *>(batch.tables)->picture;
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const StackPlace place = stack_place(args);
    const GpuPlane in = frame.in[place.plane];
    const auto row = [&](int y) { return frame_row(&layout, place.plane, place.time, y); };
    make_run(
        static_cast<int16_t *>(frame.side) + place.time * layout.scanning.words,
        layout.planes[place.plane], place,
        [&](int x, int y) {
            const auto samples = load_samples<Sample, LOAD_RUN>(in, x, row(y));
            Run run;
#pragma unroll
            for (int i = 0; i < LOAD_RUN; i++)
                run.at[i] = static_cast<int16_t>(word_of_sample(samples.at[i], layout.depth));
            return run;
        },
        [&](int x, int y) { return word_of_sample(row_of<Sample>(in, row(y))[x], layout.depth); });
}

FLN_KERNEL_BY_DEPTH(motion_load, PlaneStack)

template <int STEP> FLN_DEVICE Run blurred_run(const int16_t *from, int pitch)
{
    constexpr int WIDTH = STEP * LOAD_RUN + 2;
    int16_t window[3 * WIDTH];
#pragma unroll
    for (int y = 0; y < 3; y++) {
        const int16_t *row = from + (y - 1) * pitch;
        const Run runs[2] = {reinterpret_cast<const Run *>(row)[0],
                             reinterpret_cast<const Run *>(row)[STEP - 1]};
#pragma unroll
        for (int x = -1; x < WIDTH - 1; x++)
            window[y * WIDTH + x + 1] =
                x < 0 || x == WIDTH - 2 ? row[x] : runs[x / LOAD_RUN].at[x % LOAD_RUN];
    }
    Run run;
#pragma unroll
    for (int i = 0; i < LOAD_RUN; i++)
        run.at[i] =
            static_cast<int16_t>(blurred_word(&window[WIDTH + 1 + STEP * i], WIDTH, STEP == 1));
    return run;
}

template <int STEP> FLN_DEVICE void blur(const GpuBatch &batch, const BlurLaunch &args)
{
    const StackPlace place = stack_place(args.stack);
    int16_t *picture =
        static_cast<int16_t *>(batch.frames[blockIdx.z].side) + place.time * args.scanning.words;
    const auto at = [&](int x, int y) {
        return picture + word_index(args.from, STEP * x, STEP * y);
    };
    make_run(
        picture, args.to, place,
        [&](int x, int y) { return blurred_run<STEP>(at(x, y), args.from.pitch); },
        [&](int x, int y) { return blurred_word(at(x, y), args.from.pitch, STEP == 1); });
}

FLN_KERNEL(motion_blur, BlurLaunch)
{
    blur<1>(batch, args);
}

FLN_KERNEL(motion_halve, BlurLaunch)
{
    blur<2>(batch, args);
}

/* Each of a block's threads holds two of its columns, and all of them take the same decisions. */
struct Matcher {
    int own[BLOCK][2];
    const int16_t *other; /* the neighbour's picture, moved along by this thread's column */
    WordPlane level;
    int x, y, range;
    int own_squares;
};

static_assert(2 * SEARCH_LANES == BLOCK);

FLN_DEVICE int row_cost(const int (&own)[2], const int *other)
{
    const int left = own[0] - other[0], right = own[1] - other[1];
    return left * left + right * right;
}

FLN_DEVICE int match_cost(const Matcher *matcher, int x, int y)
{
    const int16_t *other =
        matcher->other + block_index(matcher->level, matcher->x + x, matcher->y + y);
    int cost = 0;
#pragma unroll
    for (int row = 0; row < BLOCK; row++, other += matcher->level.pitch) {
        const int words[2] = {__ldg(other), __ldg(other + 1)};
        cost += row_cost(matcher->own[row], words);
    }
    return group_sum<SEARCH_LANES>(cost);
}

/* (a - b)^2 is a^2 + b^2 - 2ab, and the nine costs share their squares as running sums. */
FLN_DEVICE void match_costs_around(const Matcher *matcher, int x, int y, int *costs)
{
    const int pitch = matcher->level.pitch;
    const int16_t *other =
        matcher->other + block_index(matcher->level, matcher->x + x, matcher->y + y) - pitch - 1;
    int products[9] = {}, squares[4] = {}, sums[9];
#pragma unroll
    for (int row = -1; row <= BLOCK; row++, other += pitch) {
        const int words[4] = {__ldg(other), __ldg(other + 1), __ldg(other + 2), __ldg(other + 3)};
#pragma unroll
        for (int k = 0; k < 9; k++)
            if (row - (k / 3 - 1) == 0)
                sums[k] = matcher->own_squares - squares[k % 3] - squares[k % 3 + 1];
#pragma unroll
        for (int i = 0; i < 4; i++)
            squares[i] += words[i] * words[i];
#pragma unroll
        for (int k = 0; k < 9; k++) {
            const int ours = row - (k / 3 - 1);
            if (ours >= 0 && ours < BLOCK)
                products[k] = products[k] + matcher->own[ours][0] * words[k % 3] +
                              matcher->own[ours][1] * words[k % 3 + 1];
            if (ours == BLOCK - 1)
                sums[k] += squares[k % 3] + squares[k % 3 + 1] - 2 * products[k];
        }
    }
#pragma unroll
    for (int k = 0; k < 9; k++)
        costs[k] = group_sum<SEARCH_LANES>(sums[k]);
}

#define FLN_SEARCH FLN_DEVICE
#include "filters/motion/search.h"

/* A thread for each block of each neighbour that is not refined. */
FLN_KERNEL(motion_predict, SearchLaunch)
{
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const int neighbour = args.first_neighbour + static_cast<int>(blockIdx.y);
    const int i = thread_x() % args.grid.across, j = thread_x() / args.grid.across;
    auto *vectors = static_cast<MotionVector *>(frame.scratch);
    if (picture_at(frame, args.scanning, neighbour_distance(neighbour)) && j < args.grid.down)
        vectors[vector_index(args.grid, neighbour, i, j)] =
            predicted_vector(vectors + vector_index(args.above, neighbour, 0, 0), args.above, i, j);
}

FLN_KERNEL_BOUNDED(motion_search_level, SearchLaunch, SEARCH_THREADS, 5)
{
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const int neighbour = static_cast<int>(blockIdx.y), block = thread_x() / SEARCH_LANES,
              column = thread_x() % SEARCH_LANES * 2;
    const int i = block % args.grid.across, j = block / args.grid.across;
    const int16_t *other = picture_at(frame, args.scanning, neighbour_distance(neighbour));
    if (!other || j >= args.grid.down)
        return;
    Matcher matcher = {{},        other + column, args.level, block_origin(i), block_origin(j),
                       args.range};
    const int zeros[2] = {};
    const int16_t *own =
        picture_at(frame, args.scanning, 0) + word_index(args.level, matcher.x + column, matcher.y);
#pragma unroll
    for (int row = 0; row < BLOCK; row++, own += args.level.pitch) {
        const uint32_t pair = __ldg(reinterpret_cast<const uint32_t *>(own));
        matcher.own[row][0] = static_cast<int>(pair & 0xffff);
        matcher.own[row][1] = static_cast<int>(pair >> 16);
        matcher.own_squares += row_cost(matcher.own[row], zeros);
    }
    auto *vectors = static_cast<MotionVector *>(frame.scratch);
    const MotionVector *parents =
        args.is_top ? nullptr : vectors + vector_index(args.above, neighbour, 0, 0);
    const MotionVector vector = search_block(&matcher, parents, args.above, i, j);
    if (!column)
        vectors[vector_index(args.grid, neighbour, i, j)] = vector;
}
