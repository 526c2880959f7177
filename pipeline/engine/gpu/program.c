#include "pipeline/engine/gpu/program.h"

static int upload_constants(Gpu *gpu, GpuStage *gpu_stage, GpuStream *stream, FlnError *error)
{
    const Stage *stage = gpu_stage->stage;
    if (stage->tables_size) {
        TRY(gpu_allocate(gpu, MEMORY_DEVICE, stage->tables_size, &gpu_stage->tables, error));
        gpu_stage->batch.tables = gpu_address(gpu, gpu_stage->tables->data);
        TRY(gpu_copy(
            gpu, stream,
            copy_of_bytes(COPY_UP, gpu_stage->tables->data, stage->tables, stage->tables_size),
            error));
    }
    if (stage->state_size) {
        TRY(gpu_allocate(gpu, MEMORY_DEVICE, stage->state_size, &gpu_stage->state, error));
        gpu_stage->batch.state = gpu_address(gpu, gpu_stage->state->data);
    }
    return 0;
}

static bool can_fuse(const GpuStage *before, const GpuStage *gpu_stage, int plane)
{
    const Stage *stage = gpu_stage->stage;
    if (!stage->curve[plane] || !before->stage->applies_curves || !before->writes[plane])
        return false;
    for (int other = 0; other < MAX_PLANES; other++)
        if (other != plane && stage_reads(stage, other, plane))
            return false;
    for (int i = 0; i < gpu_stage->list.count; i++)
        if (gpu_stage->list.launches[i].plane == ALL_PLANES)
            return false;
    return true;
}

/* The stage before applies this one's curve as it stores, which saves a pass over the plane. */
static void fuse_curve(GpuStage *before, GpuStage *gpu_stage, int plane)
{
    const uint16_t *host_tables = gpu_stage->stage->tables, *gpu_tables = gpu_stage->batch.tables;
    before->batch.curve[plane] = gpu_tables + (gpu_stage->stage->curve[plane] - host_tables);
    gpu_stage->writes[plane] = false;
    LaunchList *list = &gpu_stage->list;
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->launches[i].plane != plane)
            list->launches[kept++] = list->launches[i];
    list->count = kept;
}

static int open_stage(Program *program, GpuStage *gpu_stage, bool may_fuse, GpuStream *stream,
                      FlnError *error)
{
    const Stage *stage = gpu_stage->stage;
    stage->class->describe_launches(stage, &gpu_stage->list);
    TRY(upload_constants(program->gpu, gpu_stage, stream, error));
    for (int plane = 0; plane < stage->out.planes; plane++) {
        gpu_stage->writes[plane] = stage->is_window || stage_writes(stage, plane);
        if (may_fuse && can_fuse(gpu_stage - 1, gpu_stage, plane))
            fuse_curve(gpu_stage - 1, gpu_stage, plane);
    }
    for (int i = 0; i < gpu_stage->list.count; i++)
        TRY(GPU_CALL(program->gpu, find_kernel, &gpu_stage->list.launches[i],
                     &gpu_stage->kernels[i], error));
    return pool_open(&gpu_stage->pool, &stage->out,
                     gpu_frame_allocator(program->gpu, program->shares_frames), error);
}

int program_open(Program *program, const Context *context, StepRange range, GpuStream *stream,
                 FlnError *error)
{
    *program = (Program){context->gpu, gpu_shares_frames(context->gpu, &context->settings),
                         .batch_size = gpu_batch_size(&context->settings, range)};
    if (!(program->stages = av_calloc((size_t)range.count + 1, sizeof *program->stages)))
        return fail_memory(error);
    int capacity = program->batch_size;
    size_t scratch_size = 0;
    while (program->count < range.count) {
        const Stage *stage = range_step(range, program->count)->stage;
        GpuStage *gpu_stage = &program->stages[program->count++];
        gpu_stage->first_side = program->entries;
        /* After a switch, the frames that the window holds need their side data again. */
        program->entries +=
            stage->side_size ? capacity + stage->reach.before + stage->reach.after : 0;
        program->delay += stage->reach.after;
        capacity *= stage->reach.outputs;
        scratch_size = FFMAX(scratch_size, slice_size(stage->gpu_scratch_size) * (size_t)capacity);
        gpu_stage->stage = stage;
        gpu_stage->capacity = capacity;
        gpu_stage->first = program->entries;
        gpu_stage->results = program->results_size;
        program->entries += capacity;
        program->results_size += slice_size(stage->result_size) * (size_t)capacity;
        const bool may_fuse = program->count > 1 && settings_use(&context->settings, OPT_FUSE);
        TRY(open_stage(program, gpu_stage, may_fuse, stream, error));
    }
    program->most_outputs = capacity;
    if (scratch_size)
        TRY(gpu_allocate(program->gpu, MEMORY_DEVICE, scratch_size, &program->scratch, error));
    return GPU_CALL(program->gpu, finish_stream, stream, error);
}

void program_close(Program *program)
{
    for (int i = 0; i < program->count; i++) {
        GpuStage *gpu_stage = &program->stages[i];
        av_buffer_unref(&gpu_stage->tables);
        av_buffer_unref(&gpu_stage->state);
        pool_close(&gpu_stage->pool);
    }
    av_buffer_unref(&program->scratch);
    av_freep(&program->stages);
}

static int launch_pass(const Program *program, const GpuStage *gpu_stage, bool is_side_pass,
                       const GpuFrame *frames, int count, GpuStream *stream, FlnError *error)
{
    GpuBatch batch = gpu_stage->batch;
    batch.frames = gpu_address(program->gpu, frames);
    batch.count = count;
    for (int i = 0; count && i < gpu_stage->list.count; i++) {
        const Launch *launch = &gpu_stage->list.launches[i];
        if (launch->is_side_pass == is_side_pass)
            TRY(GPU_CALL(program->gpu, launch, stream, gpu_stage->kernels[i], launch,
                         launch->walks_frames ? 1 : count, &batch, error));
    }
    return 0;
}

int gpu_stage_launch(const Program *program, const GpuStage *gpu_stage, const GpuFrame *table,
                     int inputs, int outputs, GpuStream *stream, FlnError *error)
{
    TRY(launch_pass(program, gpu_stage, true, table + gpu_stage->first_side, inputs, stream,
                    error));
    return launch_pass(program, gpu_stage, false, table + gpu_stage->first, outputs, stream, error);
}
