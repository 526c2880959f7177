#include "filters/mcdeinterlace/mcdeinterlace.h"
#include "filters/motion/motion.cuh"

/* What every kernel here starts from. */
struct FieldThread : StackPlace {
    const MotionPlan &plan;
    const GpuFrame &frame;
    int16_t *work;
    WordPlane samples;
    Scanning scanning;
    int layer; /* its plane within the stack */
};

FLN_DEVICE FieldThread this_thread(const GpuBatch &batch, const DeinterlaceLaunch &args)
{
    const MotionPlan &plan = *static_cast<const MotionPlan *>(batch.tables);
    const GpuFrame &frame = batch.frames[blockIdx.z];
    const StackPlace place = stack_place(args.stack);
    return {place,
            plan,
            frame,
            static_cast<int16_t *>(frame.scratch),
            plan.picture.planes[place.plane],
            plan.picture.scanning,
            place.plane - args.stack.first};
}

FLN_DEVICE int16_t *surprise_row(const FieldThread &thread, const DeinterlaceLaunch &args,
                                 int neighbour, int y)
{
    const int layer = thread.layer * thread.plan.neighbours + neighbour;
    return thread.work + word_index(args.surprises, 0, layer * CELL * args.cells_down + y);
}

FLN_DEVICE void blend_cell(const FieldThread &thread, const int16_t *other,
                           int (&surprises)[CELL][CELL], int (&landings)[CELL][CELL])
{
    const int field = own_field(thread.scanning, thread.frame.facts), pitch = thread.samples.pitch;
    const int16_t *own =
        picture_at(thread.frame, thread.scanning, 0) +
        word_index(thread.samples, CELL * thread.x, CELL * thread.y - field - TAPS_BEFORE);
    Level rows[CELL + TAPS - 1][CELL];
#pragma unroll
    for (int y = 0; y < CELL + TAPS - 1; y++) {
        int words[CELL];
        load_cell_row(own + y * pitch, words);
#pragma unroll
        for (int x = 0; x < CELL; x++)
            rows[y][x] = level_of(words[x]);
    }
#pragma unroll 1
    for (int which = 0; which < 4; which++) {
        const Overlap overlap = overlap_of(thread.x, thread.y, which);
        const MotionVector vector =
            plane_vector(&thread.plan, reinterpret_cast<const MotionVector *>(thread.work),
                         thread.time, field, thread.plane, overlap.i, overlap.j);
        const SurpriseSource source =
            surprise_source(thread.samples, vector, field, overlap.i, overlap.j);
        const Taps across = taps_at(source.phase_x);
        int cell[CELL][CELL], landed[CELL][CELL];
        Level ours[CELL][CELL];
        filter_down(rows, taps_at(source.phase_y), ours);
#pragma unroll
        for (int y = 0; y < CELL; y++) {
            Level theirs[CELL];
            filter_across(other + source.other + (overlap.y + y) * pitch + overlap.x, across,
                          theirs);
#pragma unroll
            for (int x = 0; x < CELL; x++) {
                cell[y][x] = word_of(ours[y][x] - theirs[x]);
                landed[y][x] = landing(vector, x % 2);
            }
        }
        add_shares(surprises, cell, overlap);
        add_shares(landings, landed, overlap);
    }
}

/* A thread for each cell of each neighbour. It also makes the neighbour's features. */
FLN_KERNEL_BOUNDED(mcdeinterlace_blend, DeinterlaceLaunch, 128, 3)
{
    const FieldThread thread = this_thread(batch, args);
    if (thread.x >= args.cells_across || thread.y >= args.cells_down)
        return;
    const int neighbour = thread.time;
    int surprises[CELL][CELL] = {}, landings[CELL][CELL] = {};
    if (const int16_t *other =
            picture_at(thread.frame, thread.scanning, neighbour_distance(neighbour)))
        blend_cell(thread, other, surprises, landings);
    int16_t *stored = surprise_row(thread, args, neighbour, CELL * thread.y) + CELL * thread.x;
    uint32_t *quads =
        position_in(thread.work, args.buffers, 0, thread.layer, 2 * thread.x, CELL * thread.y) +
        (FEATURE_NEIGHBOURS + neighbour) * quad_stride(args.buffers);
#pragma unroll
    for (int y = 0; y < CELL; y++) {
        const int *s = surprises[y], *l = landings[y];
        store_cell_row(stored + y * args.surprises.pitch, surprises[y]);
        if (CELL * thread.y + y < args.buffers.height)
            *reinterpret_cast<Samples<uint32_t, 2> *>(quads + y * args.buffers.pitch) = {
                {neighbour_quad(s[0], s[1], l[0], l[1]), neighbour_quad(s[2], s[3], l[2], l[3])}};
    }
}

FLN_DEVICE MissingRow row_of_thread(const FieldThread &thread)
{
    Pictures pictures = {picture_at(thread.frame, thread.scanning, 0),
                         {},
                         own_field(thread.scanning, thread.frame.facts)};
#pragma unroll
    for (int k = 0; k < LEAST_PICTURES; k++)
        pictures.neighbours[k] = picture_at(thread.frame, thread.scanning, neighbour_distance(k));
    return missing_row(&pictures, thread.samples, thread.y);
}

/* This and the next have a thread for each position. */
FLN_KERNEL(mcdeinterlace_features, DeinterlaceLaunch)
{
    const FieldThread thread = this_thread(batch, args);
    if (thread.x >= loaded_width(args.buffers) || thread.y >= args.buffers.height)
        return;
    const MissingRow row = row_of_thread(thread);
    const uint32_t shape = shape_quad(&row, thread.x), stillness = stillness_quad(&row, thread.x);
    uint32_t *out = position_in(thread.work, args.buffers, 0, thread.layer, thread.x, thread.y);
    out[FEATURE_SHAPE * quad_stride(args.buffers)] = shape;
    out[FEATURE_STILLNESS * quad_stride(args.buffers)] = stillness;
}

template <typename Sample>
FLN_DEVICE void mcdeinterlace_build(const GpuBatch &batch, const DeinterlaceLaunch &args)
{
    using Pair = Samples<Sample, 2>;
    const FieldThread thread = this_thread(batch, args);
    if (thread.x >= args.buffers.width || thread.y >= args.buffers.height)
        return;
    MissingRow row = row_of_thread(thread);
#pragma unroll
    for (int k = 0; k < MAX_FIELD_NEIGHBOURS; k++)
        row.surprises[k] = surprise_row(thread, args, k, thread.y);
    const auto *head = reinterpret_cast<const int16_t *>(
        position_in(thread.work, args.buffers, args.head_buffer, thread.layer, 0, thread.y));
    const bool still = is_still(&row, thread.x);
    Pair built;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        const int word = built_word(&row, thread.plan.neighbours, 2 * thread.x + k, still, head,
                                    2 * quad_stride(args.buffers));
        built.at[k] = static_cast<Sample>(sample_of_word(word, thread.plan.picture.depth));
    }
    const FieldOptions options = {0, thread.scanning.parity, args.only_interlaced};
    const GpuPlane in = thread.frame.in[thread.plane], out = thread.frame.out[thread.plane];
    const FrameFacts facts = thread.frame.facts;
    const int end = fln_min(2 * thread.y + 2, thread.plan.picture.frame_heights[thread.plane]);
    for (int y = 2 * thread.y; y < end; y++) {
        Pair pair = built;
        if (!builds_row(options, facts, y))
            pair = row_of<Pair>(in, y)[thread.x];
        row_of<Pair>(out, y)[thread.x] = pair;
    }
}

FLN_KERNEL_BY_DEPTH(mcdeinterlace_build, DeinterlaceLaunch)
