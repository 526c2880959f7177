#include "pipeline/gpu/batch.h"

#include <string.h>

static int allocate_pair(Gpu *gpu, AVBufferRef *pair[2], size_t size, FlnError *error)
{
    if (!size)
        return 0;
    TRY(gpu_allocate(gpu, MEMORY_CARD, size, &pair[MEMORY_CARD], error));
    return gpu_allocate(gpu, MEMORY_PINNED, size, &pair[MEMORY_PINNED], error);
}

int batch_open(Batch *batch, const Lanes *lanes, FlnError *error)
{
    const Program *program = &lanes->program;
    Gpu *gpu = program->gpu;
    if (!(batch->inputs = av_calloc((size_t)program->batch_size, sizeof *batch->inputs)) ||
        !(batch->outputs = av_calloc((size_t)program->most_outputs, sizeof *batch->outputs)) ||
        !(batch->shots = av_calloc((size_t)program->entries + 1, sizeof *batch->shots)))
        return fail_memory(error);
    TRY(allocate_pair(gpu, batch->table, (size_t)program->entries * sizeof(GpuFrame), error));
    TRY(allocate_pair(gpu, batch->results, program->results_size, error));
    TRY(CUDA(gpu, cuEventCreate, &batch->uploaded, CU_EVENT_DISABLE_TIMING));
    TRY(CUDA(gpu, cuEventCreate, &batch->computed, CU_EVENT_DISABLE_TIMING));
    /* Sleeping leaves the core to the codecs, but wakes late: only other batches can hide that. */
    const unsigned sleeps = lanes->upload != lanes->compute ? CU_EVENT_BLOCKING_SYNC : 0;
    TRY(CUDA(gpu, cuEventCreate, &batch->done, CU_EVENT_DISABLE_TIMING | sleeps));
    for (int i = 0; i <= MARK_COMPUTE + program->count; i++)
        TRY(CUDA(gpu, cuEventCreate, &batch->marks[i], CU_EVENT_DEFAULT));
    return 0;
}

static void release_transfers(Transfer *transfers, int *count)
{
    for (; *count; --*count) {
        av_frame_free(&transfers[*count - 1].host);
        av_frame_free(&transfers[*count - 1].card);
    }
}

static void release_shots(Batch *batch, const Program *program)
{
    for (int i = 0; i < program->count; i++)
        while (batch->counts[i])
            shot_free(&batch->shots[program->routines[i].first + --batch->counts[i]]);
}

void batch_close(Batch *batch, const Lanes *lanes)
{
    Gpu *gpu = lanes->context->gpu;
    release_transfers(batch->inputs, &batch->input_count);
    release_transfers(batch->outputs, &batch->output_count);
    release_shots(batch, &lanes->program);
    av_free(batch->inputs);
    av_free(batch->outputs);
    av_free(batch->shots);
    for (int i = 0; i < 2; i++) {
        av_buffer_unref(&batch->table[i]);
        av_buffer_unref(&batch->results[i]);
    }
    if (batch->graph)
        gpu->driver.cuGraphExecDestroy(batch->graph);
    gpu_destroy_event(gpu, batch->uploaded);
    gpu_destroy_event(gpu, batch->computed);
    gpu_destroy_event(gpu, batch->done);
    for (int i = 0; i < COUNT_OF(batch->marks); i++)
        gpu_destroy_event(gpu, batch->marks[i]);
}

static void describe_planes(GpuPlane planes[MAX_PLANES], const AVFrame *frame)
{
    for (int plane = 0; plane < MAX_PLANES; plane++)
        planes[plane] = (GpuPlane){frame->data[plane], frame->linesize[plane]};
}

static uint8_t *result_of(const Batch *batch, Memory memory, const Routine *routine, int index)
{
    const size_t size = slice_size(routine->stage->result_size);
    return size ? batch->results[memory]->data + routine->results + size * (size_t)index : NULL;
}

void batch_add_shot(Batch *batch, const Lanes *lanes, int index, Shot *shot)
{
    const Routine *routine = &lanes->program.routines[index];
    const int slot = batch->counts[index]++;
    GpuFrame *entry = (GpuFrame *)batch->table[MEMORY_PINNED]->data + routine->first + slot;
    *entry =
        (GpuFrame){.facts = shot->facts, .result = result_of(batch, MEMORY_CARD, routine, slot)};
    describe_planes(entry->in, shot->current);
    describe_planes(entry->out, shot->out);
    describe_planes(entry->previous, shot->previous ? shot->previous : shot->current);
    describe_planes(entry->next, shot->next ? shot->next : shot->current);
    if (routine->scratch)
        entry->scratch =
            routine->scratch->data + slice_size(routine->stage->gpu_scratch_size) * (size_t)slot;
    batch->shots[routine->first + slot] = *shot;
    *shot = (Shot){0};
}

static int copy_plane(Gpu *gpu, const Transfer *transfer, const VideoFormat *format, int plane,
                      bool is_upload, CUstream stream, FlnError *error)
{
    uint8_t *host = transfer->host->data[plane];
    const CUdeviceptr card = card_address(transfer->card->data[plane]);
    const size_t host_pitch = (size_t)transfer->host->linesize[plane];
    const size_t card_pitch = (size_t)transfer->card->linesize[plane];
    const size_t width = plane_row_bytes(format, plane),
                 height = (size_t)plane_height(format, plane);
    if (host_pitch == card_pitch) {
        const size_t size = card_pitch * (height - 1) + width;
        return is_upload ? CUDA(gpu, cuMemcpyHtoDAsync, card, host, size, stream)
                         : CUDA(gpu, cuMemcpyDtoHAsync, host, card, size, stream);
    }
    /* Downloads go to our own pools, whose pitch is the card's. */
    const CUDA_MEMCPY2D rows = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = host,
        .srcPitch = host_pitch,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = card,
        .dstPitch = card_pitch,
        .WidthInBytes = width,
        .Height = height,
    };
    return CUDA(gpu, cuMemcpy2DAsync, &rows, stream);
}

static int copy_frames(const Lanes *lanes, const Transfer *transfers, int count, bool is_upload,
                       FlnError *error)
{
    const VideoFormat *format =
        is_upload ? stretch_in(lanes->stretch) : stretch_out(lanes->stretch);
    for (const Transfer *transfer = transfers; transfer < transfers + count; transfer++)
        for (int plane = 0; transfer->host && plane < format->planes; plane++)
            if (transfer->host->data[plane] != transfer->card->data[plane])
                TRY(copy_plane(lanes->program.gpu, transfer, format, plane, is_upload,
                               is_upload ? lanes->upload : lanes->download, error));
    return 0;
}

static int mark(const Batch *batch, const Lanes *lanes, int which, CUstream stream, FlnError *error)
{
    return batch->is_timed ? CUDA(lanes->program.gpu, cuEventRecord, batch->marks[which], stream)
                           : 0;
}

static int hand_over(Gpu *gpu, CUevent event, CUstream from, CUstream to, FlnError *error)
{
    if (from == to)
        return 0;
    TRY(CUDA(gpu, cuEventRecord, event, from));
    return CUDA(gpu, cuStreamWaitEvent, to, event, 0);
}

static int upload(const Batch *batch, const Lanes *lanes, FlnError *error)
{
    Gpu *gpu = lanes->program.gpu;
    TRY(mark(batch, lanes, MARK_UPLOAD, lanes->upload, error));
    if (batch->table[MEMORY_CARD])
        TRY(CUDA(gpu, cuMemcpyHtoDAsync, card_address(batch->table[MEMORY_CARD]->data),
                 batch->table[MEMORY_PINNED]->data, batch->table[MEMORY_CARD]->size,
                 lanes->upload));
    TRY(copy_frames(lanes, batch->inputs, batch->input_count, true, error));
    TRY(mark(batch, lanes, MARK_UPLOADED, lanes->upload, error));
    TRY(hand_over(gpu, batch->uploaded, lanes->upload, lanes->compute, error));
    if (batch->results[MEMORY_CARD])
        TRY(CUDA(gpu, cuMemsetD8Async, card_address(batch->results[MEMORY_CARD]->data), 0,
                 lanes->program.results_size, lanes->compute));
    return 0;
}

static int launch_each(const Batch *batch, const Lanes *lanes, FlnError *error)
{
    const Program *program = &lanes->program;
    TRY(mark(batch, lanes, MARK_COMPUTE, lanes->compute, error));
    for (int i = 0; i < program->count; i++) {
        TRY(routine_launch(program, &program->routines[i],
                           (GpuFrame *)batch->table[MEMORY_CARD]->data, batch->counts[i],
                           lanes->compute, error));
        TRY(mark(batch, lanes, MARK_COMPUTE + 1 + i, lanes->compute, error));
    }
    return 0;
}

static int capture(Batch *batch, const Lanes *lanes, FlnError *error)
{
    Gpu *gpu = lanes->program.gpu;
    CUgraph graph = NULL;
    TRY(CUDA(gpu, cuStreamBeginCapture, lanes->compute, CU_STREAM_CAPTURE_MODE_RELAXED));
    int status = launch_each(batch, lanes, error);
    const CUresult ended = gpu->driver.cuStreamEndCapture(lanes->compute, &graph);
    if (status >= 0)
        status = driver_check(&gpu->driver, ended, "cuStreamEndCapture", error);
    if (status >= 0)
        status = CUDA(gpu, cuGraphInstantiateWithFlags, &batch->graph, graph, 0);
    if (graph)
        gpu->driver.cuGraphDestroy(graph);
    memcpy(batch->graph_counts, batch->counts, sizeof batch->counts);
    return status;
}

/* Launches name a table of frames, not frames, so one graph serves every batch of the same shape.
 */
static int compute(Batch *batch, const Lanes *lanes, FlnError *error)
{
    const Program *program = &lanes->program;
    int launches = 0;
    for (int i = 0; i < program->count; i++)
        launches += batch->counts[i] ? program->routines[i].list.count : 0;
    const bool may_replay = launches && !batch->is_timed &&
                            batch->input_count == program->batch_size &&
                            settings_use(&lanes->context->settings, OPT_GRAPH);
    const int64_t start = now_ns();
    if (may_replay && !batch->graph)
        TRY(capture(batch, lanes, error));
    const bool replays =
        may_replay && !memcmp(batch->graph_counts, batch->counts, sizeof batch->counts);
    TRY(replays ? CUDA(program->gpu, cuGraphLaunch, batch->graph, lanes->compute)
                : launch_each(batch, lanes, error));
    account_charge(&lanes->context->timings->activities[ACTIVITY_LAUNCHES], now_ns() - start,
                   replays ? 1 : launches);
    return 0;
}

static int download(const Batch *batch, const Lanes *lanes, FlnError *error)
{
    Gpu *gpu = lanes->program.gpu;
    TRY(hand_over(gpu, batch->computed, lanes->compute, lanes->download, error));
    TRY(mark(batch, lanes, MARK_DOWNLOAD, lanes->download, error));
    TRY(copy_frames(lanes, batch->outputs, batch->output_count, false, error));
    if (batch->results[MEMORY_CARD])
        TRY(CUDA(gpu, cuMemcpyDtoHAsync, batch->results[MEMORY_PINNED]->data,
                 card_address(batch->results[MEMORY_CARD]->data), lanes->program.results_size,
                 lanes->download));
    TRY(mark(batch, lanes, MARK_DOWNLOADED, lanes->download, error));
    return CUDA(gpu, cuEventRecord, batch->done, lanes->download);
}

int batch_submit(Batch *batch, const Lanes *lanes, FlnError *error)
{
    TRY(upload(batch, lanes, error));
    TRY(compute(batch, lanes, error));
    return download(batch, lanes, error);
}

int batch_retire(Batch *batch, const Lanes *lanes, FlnError *error)
{
    const Program *program = &lanes->program;
    for (int i = 0; i < program->count; i++) {
        const Routine *routine = &program->routines[i];
        for (int slot = 0; routine->stage->result_size && slot < batch->counts[i]; slot++)
            TRY(timings_add_figures(lanes->context->timings, routine->stage,
                                    batch->shots[routine->first + slot].out->pts,
                                    result_of(batch, MEMORY_PINNED, routine, slot), error));
    }
    release_transfers(batch->inputs, &batch->input_count);
    release_shots(batch, program);
    return 0;
}
