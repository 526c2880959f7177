#include "pipeline/engine/layout.h"

#include "pipeline/engine/cadence_step.h"
#include "pipeline/engine/cpu/group.h"
#include "pipeline/engine/field_order.h"
#include "pipeline/engine/gpu/gpu.h"
#include "pipeline/engine/gpu/group.h"
#include "pipeline/engine/gpu/interop.h"
#include "pipeline/engine/gpu/shape.h"
#include "pipeline/engine/lavfi_step.h"
#include "pipeline/engine/sample_range.h"

typedef struct Builder {
    Layout *layout;
    Common *common;
    const Context *context;
    int common_count; /* of the links so far */
    bool follows_another;
} Builder;

static int add_group(Builder *builder, const SegmentPlan *plan, FlnError *error)
{
    Common *common = builder->common;
    const Context *context = &builder->layout->context;
    Link *link = &builder->layout->links[builder->layout->count++];
    link->is_group = true;
    const int threads = context->settings.threads;
    const int burst =
        plan->kind == SEGMENT_GPU ? gpu_batch_size(&context->settings, plan->range) : threads;
    builder->layout->burst = FFMAX(builder->layout->burst, burst);
    if (plan->kind == SEGMENT_GPU)
        return gpu_group_open(&link->segment, context, plan, error);
    if (!common->workers)
        TRY(workers_open(&common->workers, threads,
                         common->route->count * cpu_group_most_tasks(threads), error));
    const bool pinned = plan->feeds_gpu && settings_use(&context->settings, OPT_PINNED);
    return cpu_group_open(&link->segment, context, common->workers, plan->range,
                          pinned ? gpu_pinned_allocator(context->gpu) : (Allocator){0}, error);
}

static int open_common(Segment **segment, const Context *context, const SegmentPlan *plan,
                       FlnError *error)
{
    switch (plan->kind) {
    case SEGMENT_LAVFI: return lavfi_step_open(segment, context, plan->range, error);
    case SEGMENT_FIELD_ORDER: return field_order_open(segment, context, plan->range, error);
    case SEGMENT_CADENCE: return cadence_step_open(segment, context, plan->range, error);
    case SEGMENT_IMPORT: return gpu_import_open(segment, context, plan, error);
    case SEGMENT_EXPORT: return gpu_export_open(segment, context, plan, error);
    default: return range_guard_open(segment, context, range_in(plan->range), error);
    }
}

static int open_strays(const Builder *builder, Link *link, const SegmentPlan *plan, FlnError *error)
{
    const Context *context = builder->context;
    link->to_gpu = plan->to_gpu;
    TRY(pool_open(
        &link->strays, range_out(plan->range),
        plan->to_gpu
            ? gpu_frame_allocator(context->gpu, gpu_shares_frames(context->gpu, &context->settings))
            : (Allocator){0},
        error));
    /* fps may repeat one, for as many frames as later segments hold. */
    const int most = plan->kind == SEGMENT_CADENCE ? CADENCE_HELD : LAVFI_HELD + plan->held_later;
    return plan->to_gpu && context->reserves_memory && builder->follows_another &&
                   pool_reserve(&link->strays, EVERY_PLANE, most) < 0
               ? fail_gpu_full(error)
               : 0;
}

/* For the plan of a group, this is the range guard before it. */
static int add_common(Builder *builder, const SegmentPlan *plan, FlnError *error)
{
    Common *common = builder->common;
    if (builder->common_count == common->count)
        TRY(open_common(&common->segments[common->count++], builder->context, plan, error));
    Link *link = &builder->layout->links[builder->layout->count++];
    link->segment = common->segments[builder->common_count++];
    const bool passes_frames =
        plan->kind == SEGMENT_CADENCE ||
        (plan->kind == SEGMENT_LAVFI && range_step(plan->range, 0)->passes_frames);
    return passes_frames && pix_fmt_is_native(range_out(plan->range)->pix_fmt)
               ? open_strays(builder, link, plan, error)
               : 0;
}

static int build(Builder *builder, FlnError *error)
{
    const Route *route = builder->common->route;
    Partition partition;
    partition_route(&partition, route, &builder->layout->placement, &builder->context->settings);
    /* Our stages and the import keep samples in range. Other sources are checked, at the same
     * steps whatever the placement. */
    bool is_in_range = builder->context->input_is_in_range || route->from_gpu;
    for (const SegmentPlan *plan = partition.segments; plan < partition.segments + partition.count;
         plan++) {
        const bool has_stages = plan->range.count && range_step(plan->range, 0)->stage;
        const bool is_for_chains =
            route->to_chain && plan->to_gpu && plan->range.first == route->count;
        if ((has_stages || is_for_chains) && !is_in_range && range_in(plan->range)->depth > 8)
            TRY(add_common(builder, plan, error));
        if (has_stages ||
            (plan->kind == SEGMENT_LAVFI && !range_step(plan->range, 0)->passes_frames))
            is_in_range = has_stages;
        TRY(plan->kind == SEGMENT_CPU || plan->kind == SEGMENT_GPU
                ? add_group(builder, plan, error)
                : add_common(builder, plan, error));
    }
    return 0;
}

int layout_open(Layout **opened, Common *common, const Context *context, const Placement *placement,
                FlnError *error)
{
    Layout *layout = *opened = av_mallocz(sizeof *layout);
    if (!layout)
        return fail_memory(error);
    layout->context = *context;
    layout->placement = *placement;
    layout->burst = 1;
    const int status =
        build(&(Builder){layout, common, context, .follows_another = common->count}, error);
    if (status < 0)
        layout_close(opened);
    return status;
}

void layout_close(Layout **closing)
{
    Layout *layout = *closing;
    for (int i = 0; layout && i < layout->count; i++) {
        Link *link = &layout->links[i];
        if (link->is_group && link->segment)
            link->segment->close(link->segment);
        pool_close(&link->strays);
    }
    av_freep(closing);
}

void common_close(Common *common)
{
    for (int i = 0; i < common->count; i++)
        if (common->segments[i])
            common->segments[i]->close(common->segments[i]);
    workers_close(&common->workers);
}
