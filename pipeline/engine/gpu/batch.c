#include "pipeline/engine/gpu/batch.h"

#include <string.h>

#include "base/frame_note.h"

static int allocate_pair(Gpu *gpu, AVBufferRef *pair[2], size_t size, FlnError *error)
{
    if (!size)
        return 0;
    TRY(gpu_allocate(gpu, MEMORY_DEVICE, size, &pair[MEMORY_DEVICE], error));
    return gpu_allocate(gpu, MEMORY_PINNED, size, &pair[MEMORY_PINNED], error);
}

int batch_open(FrameBatch *batch, const Streams *streams, FlnError *error)
{
    const Program *program = &streams->program;
    Gpu *gpu = program->gpu;
    if (!(batch->inputs = av_calloc((size_t)program->batch_size, sizeof *batch->inputs)) ||
        !(batch->outputs = av_calloc((size_t)program->most_outputs, sizeof *batch->outputs)) ||
        !(batch->works = av_calloc((size_t)program->entries + 1, sizeof *batch->works)))
        return fail_memory(error);
    TRY(allocate_pair(gpu, batch->table, (size_t)program->entries * sizeof(GpuFrame), error));
    TRY(allocate_pair(gpu, batch->results, program->results_size, error));
    TRY(GPU_CALL(gpu, open_event, EVENT_ORDERING, &batch->uploaded, error));
    TRY(GPU_CALL(gpu, open_event, EVENT_ORDERING, &batch->computed, error));
    /* A sleeping wait leaves the core to the codecs, but wakes late. So it is used only where other
     * batches keep the GPU busy meanwhile. */
    const EventKind waiting = streams->upload != streams->compute ? EVENT_SLEEPING : EVENT_ORDERING;
    TRY(GPU_CALL(gpu, open_event, waiting, &batch->done, error));
    for (int i = 0; i <= MARK_COMPUTE + program->count; i++)
        TRY(GPU_CALL(gpu, open_event, EVENT_TIMING, &batch->marks[i], error));
    return 0;
}

static void release_transfers(Transfer *transfers, int *count)
{
    for (; *count; --*count) {
        av_frame_free(&transfers[*count - 1].host);
        av_frame_free(&transfers[*count - 1].device);
    }
}

static void release_work(FrameBatch *batch, const Program *program)
{
    for (int i = 0; i < program->count; i++) {
        batch->side_counts[i] = 0;
        while (batch->counts[i])
            frame_work_free(&batch->works[program->stages[i].first + --batch->counts[i]]);
    }
}

void batch_close(FrameBatch *batch, const Streams *streams)
{
    Gpu *gpu = streams->context->gpu;
    release_transfers(batch->inputs, &batch->input_count);
    release_transfers(batch->outputs, &batch->output_count);
    release_work(batch, &streams->program);
    av_free(batch->inputs);
    av_free(batch->outputs);
    av_free(batch->works);
    for (int i = 0; i < 2; i++) {
        av_buffer_unref(&batch->table[i]);
        av_buffer_unref(&batch->results[i]);
    }
    if (batch->graph)
        GPU_CALL(gpu, close_graph, batch->graph);
    GPU_CALL(gpu, close_event, batch->uploaded);
    GPU_CALL(gpu, close_event, batch->computed);
    GPU_CALL(gpu, close_event, batch->done);
    for (int i = 0; i < COUNT_OF(batch->marks); i++)
        GPU_CALL(gpu, close_event, batch->marks[i]);
}

static void describe_planes(const Gpu *gpu, GpuPlane planes[MAX_PLANES], const AVFrame *frame)
{
    for (int plane = 0; plane < MAX_PLANES; plane++)
        planes[plane] = (GpuPlane){gpu_address(gpu, frame->data[plane]), frame->linesize[plane]};
}

static uint8_t *result_of(const FrameBatch *batch, Memory memory, const GpuStage *gpu_stage,
                          int index)
{
    const size_t size = slice_size(gpu_stage->stage->result_size);
    return size ? batch->results[memory]->data + gpu_stage->results + size * (size_t)index : NULL;
}

void batch_add_side(FrameBatch *batch, const Streams *streams, int index, const HeldFrame *held)
{
    const Gpu *gpu = streams->program.gpu;
    GpuFrame *entry = (GpuFrame *)batch->table[MEMORY_PINNED]->data +
                      streams->program.stages[index].first_side + batch->side_counts[index]++;
    *entry = (GpuFrame){.side = gpu_address(gpu, held->side)};
    describe_planes(gpu, entry->in, held->frame);
}

void batch_add_work(FrameBatch *batch, const Streams *streams, int index, FrameWork *work)
{
    const GpuStage *gpu_stage = &streams->program.stages[index];
    const Gpu *gpu = streams->program.gpu;
    const int slot = batch->counts[index]++;
    GpuFrame *entry = (GpuFrame *)batch->table[MEMORY_PINNED]->data + gpu_stage->first + slot;
    *entry =
        (GpuFrame){.facts = work->facts,
                   .result = gpu_address(gpu, result_of(batch, MEMORY_DEVICE, gpu_stage, slot))};
    describe_planes(gpu, entry->in, work_current(work));
    describe_planes(gpu, entry->out, work->out);
    const Stage *stage = gpu_stage->stage;
    for (int offset = -stage->reach.before; offset <= stage->reach.after; offset++) {
        const HeldFrame *held = work_input(work, offset);
        describe_planes(gpu, entry->inputs[MAX_REACH + offset].planes, held->frame);
        entry->inputs[MAX_REACH + offset].side = gpu_address(gpu, held->side);
    }
    if (stage->gpu_scratch_size)
        entry->scratch = gpu_address(gpu, streams->program.scratch->data +
                                              slice_size(stage->gpu_scratch_size) * (size_t)slot);
    batch->works[gpu_stage->first + slot] = *work;
    *work = (FrameWork){0};
}

static int copy_frames(const Streams *streams, const Transfer *transfers, int count, bool is_upload,
                       FlnError *error)
{
    const VideoFormat *format = is_upload ? range_in(streams->range) : range_out(streams->range);
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        if (transfer->host)
            TRY(transfer_queue(streams->program.gpu,
                               is_upload ? streams->upload : streams->download,
                               is_upload ? COPY_UP : COPY_DOWN, *transfer, format, error));
    return 0;
}

static int mark(const FrameBatch *batch, const Streams *streams, int which, GpuStream *stream,
                FlnError *error)
{
    return batch->is_timed
               ? GPU_CALL(streams->program.gpu, record, stream, batch->marks[which], error)
               : 0;
}

static int hand_over(Gpu *gpu, GpuEvent *event, GpuStream *from, GpuStream *to, FlnError *error)
{
    if (from == to)
        return 0;
    TRY(GPU_CALL(gpu, record, from, event, error));
    return GPU_CALL(gpu, follow, to, event, error);
}

static int upload(const FrameBatch *batch, const Streams *streams, FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    TRY(mark(batch, streams, MARK_UPLOAD, streams->upload, error));
    if (batch->table[MEMORY_DEVICE])
        TRY(gpu_copy(gpu, streams->upload,
                     copy_of_bytes(COPY_UP, batch->table[MEMORY_DEVICE]->data,
                                   batch->table[MEMORY_PINNED]->data,
                                   batch->table[MEMORY_DEVICE]->size),
                     error));
    TRY(copy_frames(streams, batch->inputs, batch->input_count, true, error));
    TRY(mark(batch, streams, MARK_UPLOADED, streams->upload, error));
    TRY(hand_over(gpu, batch->uploaded, streams->upload, streams->compute, error));
    if (batch->results[MEMORY_DEVICE])
        TRY(GPU_CALL(gpu, zero, streams->compute, batch->results[MEMORY_DEVICE]->data,
                     streams->program.results_size, error));
    return 0;
}

static int launch_each(const FrameBatch *batch, const Streams *streams, FlnError *error)
{
    const Program *program = &streams->program;
    TRY(mark(batch, streams, MARK_COMPUTE, streams->compute, error));
    for (int i = 0; i < program->count; i++) {
        TRY(gpu_stage_launch(program, &program->stages[i],
                             (GpuFrame *)batch->table[MEMORY_DEVICE]->data, batch->side_counts[i],
                             batch->counts[i], streams->compute, error));
        TRY(mark(batch, streams, MARK_COMPUTE + 1 + i, streams->compute, error));
    }
    return 0;
}

/* A graph only saves calls, so the batch does without one that there is no memory for. */
static int capture(FrameBatch *batch, const Streams *streams, FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    batch->has_captured = true;
    memcpy(batch->graph_counts, batch->counts, sizeof batch->counts);
    TRY(GPU_CALL(gpu, begin_graph, streams->compute, error));
    FlnError ignored;
    const int launched = launch_each(batch, streams, error);
    const int ended =
        GPU_CALL(gpu, end_graph, streams->compute, &batch->graph, launched < 0 ? &ignored : error);
    TRY(launched);
    return ended == AVERROR(ENOMEM) ? 0 : ended;
}

/* Launches find their frames in a table, so one graph serves every batch with the same counts. */
static int compute(FrameBatch *batch, const Streams *streams, FlnError *error)
{
    const Program *program = &streams->program;
    int launches = 0;
    for (int i = 0; i < program->count; i++)
        launches += batch->counts[i] ? program->stages[i].list.count : 0;
    const bool may_replay = launches && !batch->is_timed && batch->is_steady &&
                            program->gpu->backend->begin_graph &&
                            settings_use(&streams->context->settings, OPT_GRAPH);
    const int64_t start = now_ns();
    if (may_replay && !batch->has_captured)
        TRY(capture(batch, streams, error));
    const bool replays = may_replay && batch->graph &&
                         !memcmp(batch->graph_counts, batch->counts, sizeof batch->counts);
    TRY(replays ? GPU_CALL(program->gpu, launch_graph, streams->compute, batch->graph, error)
                : launch_each(batch, streams, error));
    account_charge(&streams->context->timings->activities[ACTIVITY_LAUNCHES], now_ns() - start,
                   replays ? 1 : launches);
    return 0;
}

static int download(const FrameBatch *batch, const Streams *streams, FlnError *error)
{
    Gpu *gpu = streams->program.gpu;
    TRY(hand_over(gpu, batch->computed, streams->compute, streams->download, error));
    TRY(mark(batch, streams, MARK_DOWNLOAD, streams->download, error));
    TRY(copy_frames(streams, batch->outputs, batch->output_count, false, error));
    if (batch->results[MEMORY_DEVICE])
        TRY(gpu_copy(gpu, streams->download,
                     copy_of_bytes(COPY_DOWN, batch->results[MEMORY_PINNED]->data,
                                   batch->results[MEMORY_DEVICE]->data,
                                   streams->program.results_size),
                     error));
    TRY(mark(batch, streams, MARK_DOWNLOADED, streams->download, error));
    return GPU_CALL(gpu, record, streams->download, batch->done, error);
}

int batch_submit(FrameBatch *batch, const Streams *streams, FlnError *error)
{
    TRY(upload(batch, streams, error));
    TRY(compute(batch, streams, error));
    return download(batch, streams, error);
}

int batch_retire(FrameBatch *batch, const Streams *streams, FlnError *error)
{
    const Program *program = &streams->program;
    for (int i = 0; i < program->count; i++) {
        const GpuStage *gpu_stage = &program->stages[i];
        for (int slot = 0; gpu_stage->stage->result_size && slot < batch->counts[i]; slot++)
            TRY(metrics_add(streams->context->metrics, range_step(streams->range, i),
                            batch->works[gpu_stage->first + slot].out->pts,
                            result_of(batch, MEMORY_PINNED, gpu_stage, slot), error));
    }
    for (int slot = 0; range_feeds_cadence(streams->range) && slot < batch->output_count; slot++) {
        const GpuStage *last = &program->stages[program->count - 1];
        const Transfer *output = &batch->outputs[slot];
        if (frame_note_add(output->host ? output->host : output->device,
                           result_of(batch, MEMORY_PINNED, last, slot),
                           last->stage->result_size) < 0)
            return fail_memory(error);
    }
    release_transfers(batch->inputs, &batch->input_count);
    release_work(batch, program);
    return 0;
}
