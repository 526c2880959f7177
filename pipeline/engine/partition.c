#include "pipeline/engine/partition.h"

#include "pipeline/engine/gpu/shape.h"
#include "pipeline/route/placement.h"

/* How many steps from `first` on run as one segment. */
static int segment_length(const Route *route, const Placement *placement, const Settings *settings,
                          int first)
{
    const Device device = placement->devices[first];
    if (!route->steps[first].stage ||
        !settings_use(settings, device == DEVICE_GPU ? OPT_RESIDENT : OPT_FUSE))
        return 1;
    bool has_doubled = route->steps[first].stage->reach.outputs > 1;
    int end = first + 1;
    for (; end < route->count && placement->devices[end] == device; end++) {
        const Stage *stage = route->steps[end].stage;
        /* A batch on the GPU has room to double once. */
        if (!stage || stage->reach.follows_cadence ||
            (device == DEVICE_GPU ? has_doubled && stage->reach.outputs > 1
                                  : stage_needs_whole_frames(stage)))
            break;
        has_doubled |= stage->reach.outputs > 1;
    }
    return end - first;
}

/* Whether some plane of the frames before step `next` gets to the GPU as it is, perhaps through
 * CPU stages that leave it alone. */
static bool reaches_gpu(const Route *route, const Placement *placement, int next)
{
    for (unsigned kept = ~0U; next < route->count; next++) {
        const Step *step = &route->steps[next];
        if (placement->devices[next] == DEVICE_GPU)
            return true;
        if (!step->stage && step->kind != STEP_FIELD_ORDER && !step->passes_frames)
            return false;
        for (int plane = 0; step->stage && plane < MAX_PLANES; plane++)
            if (plane >= step->in.planes || stage_writes(step->stage, plane))
                kept &= ~(1U << plane);
        if (!kept)
            return false;
    }
    return route->to_gpu;
}

static SegmentPlan *add(Partition *partition, SegmentKind kind, StepRange range, bool from_gpu,
                        bool to_gpu)
{
    int ordinal = 0;
    for (int i = 0; i < partition->count; i++)
        ordinal += partition->segments[i].kind == kind;
    SegmentPlan *plan = &partition->segments[partition->count++];
    *plan = (SegmentPlan){kind, range, from_gpu, to_gpu, .ordinal = ordinal};
    return plan;
}

static SegmentKind kind_of(const Step *step, bool is_gpu)
{
    return step->stage                      ? (is_gpu ? SEGMENT_GPU : SEGMENT_CPU)
           : step->kind == STEP_FIELD_ORDER ? SEGMENT_FIELD_ORDER
                                            : SEGMENT_LAVFI;
}

static void count_held_frames(Partition *partition, const Settings *settings)
{
    for (int i = partition->count - 2; i >= 0; i--) {
        const SegmentPlan *next = &partition->segments[i + 1];
        if (next->kind == SEGMENT_EXPORT)
            partition->segments[i].held_later = 1;
        else if (next->kind == SEGMENT_CADENCE)
            partition->segments[i].held_later = CADENCE_HELD + next->held_later;
        else if (next->kind == SEGMENT_LAVFI && next->from_gpu)
            partition->segments[i].held_later = LAVFI_HELD + next->held_later;
        else if (next->kind == SEGMENT_GPU && next->from_gpu)
            partition->segments[i].held_later =
                GPU_BATCHES * gpu_batch_size(settings, next->range) +
                gpu_window_frames(next->range) + next->held_later;
    }
}

void partition_route(Partition *partition, const Route *route, const Placement *placement,
                     const Settings *settings)
{
    const bool resident = settings_use(settings, OPT_RESIDENT);
    bool on_gpu = route->from_gpu;
    StepRange range = {route};
    partition->count = 0;
    /* Before the import, since it can look at FFmpeg's CUDA frames but not at ours. */
    if (route_first_placed(route))
        add(partition, SEGMENT_FIELD_ORDER, (StepRange){route, range.first++, 1}, on_gpu, on_gpu);
    if (route_imports(route))
        add(partition, SEGMENT_IMPORT, range, true, true);

    for (; range.first < route->count; range.first += range.count) {
        const Step *step = range_step(range, 0);
        const bool is_gpu =
            placement->devices[range.first] == DEVICE_GPU && (resident || !step->passes_frames);
        if (on_gpu && !(is_gpu && resident)) {
            add(partition, SEGMENT_GPU, (StepRange){route, range.first, 0}, true, false);
            on_gpu = false;
        }
        range.count = segment_length(route, placement, settings, range.first);
        const int next = range.first + range.count;
        const bool stays =
            is_gpu && resident && (!step->stage || placement_is_on_gpu(route, placement, next));
        SegmentPlan *plan = add(partition, kind_of(step, is_gpu), range, on_gpu, stays);
        plan->feeds_gpu = plan->kind == SEGMENT_CPU && reaches_gpu(route, placement, next);
        on_gpu = stays;
        if (range_feeds_cadence(range))
            add(partition, SEGMENT_CADENCE, (StepRange){route, next, 0}, on_gpu, on_gpu);
    }

    const StepRange end = {route, route->count, 0};
    if (on_gpu != route->to_gpu)
        add(partition, SEGMENT_GPU, end, on_gpu, route->to_gpu);
    if (route->to_gpu && !route->to_chain)
        add(partition, SEGMENT_EXPORT, end, true, true);
    count_held_frames(partition, settings);
}
