#include "pipeline/gpu/program.h"

static int upload_constants(Gpu *gpu, Routine *routine, CUstream stream, FlnError *error)
{
    const Stage *stage = routine->stage;
    if (stage->tables_size) {
        TRY(gpu_allocate(gpu, MEMORY_CARD, stage->tables_size, &routine->tables, error));
        routine->batch.tables = routine->tables->data;
        TRY(CUDA(gpu, cuMemcpyHtoDAsync, card_address(routine->tables->data), stage->tables,
                 stage->tables_size, stream));
    }
    if (stage->state_size) {
        TRY(gpu_allocate(gpu, MEMORY_CARD, stage->state_size, &routine->state, error));
        routine->batch.state = routine->state->data;
    }
    if (stage->gpu_scratch_size)
        TRY(gpu_allocate(gpu, MEMORY_CARD,
                         slice_size(stage->gpu_scratch_size) * (size_t)routine->capacity,
                         &routine->scratch, error));
    return 0;
}

static bool can_fuse(const Routine *before, const Routine *routine, int plane)
{
    const Stage *stage = routine->stage;
    if (!stage->curve[plane] || !before->stage->applies_curves || !before->writes[plane])
        return false;
    for (int other = 0; other < MAX_PLANES; other++)
        if (other != plane && stage_reads(stage, other, plane))
            return false;
    for (int i = 0; i < routine->list.count; i++)
        if (routine->list.launches[i].plane == ALL_PLANES)
            return false;
    return true;
}

/* The stage before applies this one's curve as it stores, which saves a pass over the plane. */
static void fuse_curve(Routine *before, Routine *routine, int plane)
{
    const uint16_t *host_tables = routine->stage->tables, *card_tables = routine->batch.tables;
    before->batch.curve[plane] = card_tables + (routine->stage->curve[plane] - host_tables);
    routine->writes[plane] = false;
    LaunchList *list = &routine->list;
    int kept = 0;
    for (int i = 0; i < list->count; i++)
        if (list->launches[i].plane != plane)
            list->launches[kept++] = list->launches[i];
    list->count = kept;
}

static int open_routine(Program *program, Routine *routine, bool may_fuse, CUstream stream,
                        FlnError *error)
{
    const Stage *stage = routine->stage;
    stage->class->describe_launches(stage, &routine->list);
    TRY(upload_constants(program->gpu, routine, stream, error));
    for (int plane = 0; plane < stage->out.planes; plane++) {
        routine->writes[plane] = stage->is_window || stage_writes(stage, plane);
        if (may_fuse && can_fuse(routine - 1, routine, plane))
            fuse_curve(routine - 1, routine, plane);
    }
    for (int i = 0; i < routine->list.count; i++)
        TRY(gpu_find_kernel(program->gpu, routine->list.launches[i].kernel, &routine->kernels[i],
                            error));
    return pool_open(&routine->pool, &stage->out, gpu_card_allocator(program->gpu), error);
}

int program_open(Program *program, const Context *context, Stretch stretch, CUstream stream,
                 FlnError *error)
{
    *program = (Program){context->gpu, .batch_size = gpu_batch_size(&context->settings, stretch)};
    if (!(program->routines = av_calloc((size_t)stretch.count + 1, sizeof *program->routines)))
        return fail_memory(error);
    int capacity = program->batch_size;
    while (program->count < stretch.count) {
        const Stage *stage = stretch_step(stretch, program->count)->stage;
        Routine *routine = &program->routines[program->count++];
        /* The end of the stream releases the frame that was held back as a neighbour. */
        capacity = (capacity + stage->reads_neighbours) << stage->doubles_rate;
        routine->stage = stage;
        routine->capacity = capacity;
        routine->first = program->entries;
        routine->results = program->results_size;
        program->entries += capacity;
        program->results_size += slice_size(stage->result_size) * (size_t)capacity;
        const bool may_fuse = program->count > 1 && settings_use(&context->settings, OPT_FUSE);
        TRY(open_routine(program, routine, may_fuse, stream, error));
    }
    program->most_outputs = capacity;
    return CUDA(program->gpu, cuStreamSynchronize, stream);
}

void program_close(Program *program)
{
    for (int i = 0; i < program->count; i++) {
        Routine *routine = &program->routines[i];
        av_buffer_unref(&routine->tables);
        av_buffer_unref(&routine->state);
        av_buffer_unref(&routine->scratch);
        pool_close(&routine->pool);
    }
    av_freep(&program->routines);
}

int routine_launch(const Program *program, const Routine *routine, const GpuFrame *table, int count,
                   CUstream stream, FlnError *error)
{
    GpuBatch batch = routine->batch;
    batch.frames = table + routine->first;
    batch.count = count;
    for (int i = 0; count && i < routine->list.count; i++) {
        const Launch *launch = &routine->list.launches[i];
        TRY(gpu_launch(program->gpu, routine->kernels[i], launch, launch->walks_frames ? 1 : count,
                       &batch, stream, error));
    }
    return 0;
}
