/* Gathers frames into batches, keeps several batches in flight, and hands their frames on. */
#include "pipeline/engine/gpu/group.h"

#include "pipeline/engine/gpu/handover.h"
#include "pipeline/engine/gpu/meter.h"

typedef struct GpuGroup {
    Segment segment;
    Streams streams;
    Meter meter;
    Carryover *carryovers; /* of its stages */
    AVBufferPool *sides[MAX_STEPS];
    bool from_gpu, to_gpu;
    bool crosses[MAX_PLANES];
    FramePool staging, gpu_input, host_output;
    FrameBatch batches[GPU_BATCHES];
    int depth;
    int64_t submitted, finished; /* batches; the one being filled is number `submitted` */
    bool is_retired;             /* the oldest is done, and its outputs are leaving */
    int handed_on;               /* of those outputs */
    int entered;                 /* frames in the batch being filled */
    bool is_resumed;             /* and that batch is the first since resume() */
    int64_t unpinned;            /* the Gpu's count when the group was opened */
    bool ended;
    int drained; /* stages whose windows are empty, after the end */
} GpuGroup;

static FrameBatch *filling(GpuGroup *group)
{
    return &group->batches[group->submitted % group->depth];
}

static bool uses(const GpuGroup *group, Optimisation optimisation)
{
    return settings_use(&group->streams.context->settings, optimisation);
}

static int add_output(GpuGroup *group, AVFrame *frame, FlnError *error)
{
    FrameBatch *batch = filling(group);
    Transfer *output = &batch->outputs[batch->output_count++];
    output->device = frame;
    if (!group->to_gpu && !group->streams.program.shares_frames &&
        frame_make_counterpart(&output->host, frame, &group->host_output, group->crosses) < 0)
        return fail_gpu_full(error);
    return 0;
}

/* Enters a frame in the batch's table from one stage on, or with NULL the next one that the stage's
 * window has held back. Nothing runs yet. The recursion goes forward one stage at a time.
 * NOLINTNEXTLINE(misc-no-recursion) */
static int advance(GpuGroup *group, int index, AVFrame *frame, FlnError *error)
{
    if (index == group->streams.program.count)
        return add_output(group, frame, error);
    const GpuStage *gpu_stage = &group->streams.program.stages[index];
    Window *window = &group->carryovers[index].window;
    const HeldFrame *held = NULL;
    if (frame && window_add(window, frame, group->sides[index], &held) < 0)
        return fail_gpu_full(error);
    if (held && held->side)
        batch_add_side(filling(group), &group->streams, index, held);
    FrameWork works[MAX_FRAME_WORK];
    const int count = window_release(window, !held, works);
    if (count < 0)
        return fail_memory(error);
    int status = 0;
    for (FrameWork *work = works; work < works + count; work++) {
        AVFrame *onward = NULL;
        if (status >= 0 && (frame_fill_planes(work->out, work_current(work), &gpu_stage->pool,
                                              gpu_stage->writes) < 0 ||
                            !(onward = av_frame_clone(work->out))))
            status = fail_gpu_full(error);
        if (status >= 0) {
            batch_add_work(filling(group), &group->streams, index, work);
            status = advance(group, index + 1, onward, error);
        }
        frame_work_free(work);
    }
    return status;
}

static int prepare_upload(GpuGroup *group, Transfer *input, FlnError *error)
{
    const Program *program = &group->streams.program;
    const Reader reader = program->shares_frames    ? READER_KERNEL
                          : uses(group, OPT_PINNED) ? READER_LINK
                                                    : READER_DRIVER;
    const int is_uploadable = frame_suits(program->gpu, input->host, &group->staging.format,
                                          group->crosses, reader, error);
    TRY(is_uploadable);
    if (!is_uploadable) {
        const int64_t start = now_ns();
        AVFrame *copy = pool_copy(&group->staging, input->host);
        if (!copy)
            return fail_gpu_full(error);
        av_frame_free(&input->host);
        input->host = copy;
        Timings *timings = group->streams.context->timings;
        account_charge(&timings->activities[ACTIVITY_HOST_COPIES], now_ns() - start, 1);
        trace_span(timings->trace, TRACK_CHAIN, "copy to pinned memory", start, now_ns());
    }
    if (program->shares_frames)
        *input = (Transfer){.device = input->host};
    else if (frame_make_counterpart(&input->device, input->host, &group->gpu_input,
                                    group->crosses) < 0)
        return fail_gpu_full(error);
    return 0;
}

static int wait_for(GpuGroup *group, const FrameBatch *batch, FlnError *error)
{
    Timings *timings = group->streams.context->timings;
    const int64_t start = now_ns();
    TRY(GPU_CALL(group->streams.program.gpu, poll, batch->done, true, error));
    const int64_t end = now_ns();
    account_charge(&timings->activities[ACTIVITY_WAITING], end - start, 1);
    trace_span(timings->trace, TRACK_CHAIN, "wait for the GPU", start, end);
    return 0;
}

static int submit(GpuGroup *group, FlnError *error)
{
    FrameBatch *batch = filling(group);
    const Program *program = &group->streams.program;
    batch->is_steady = !group->ended && !group->is_resumed &&
                       group->entered == program->batch_size &&
                       group->submitted * program->batch_size >= program->delay;
    batch->is_timed = meter_samples(&group->streams, group->submitted++);
    group->entered = 0;
    group->is_resumed = false;
    TRY(batch_submit(batch, &group->streams, error));
    return uses(group, OPT_STREAMS) ? 0 : wait_for(group, batch, error);
}

/* `input` is the batch's latest. */
static int enter_frame(GpuGroup *group, Transfer *input, FlnError *error)
{
    if (input->host)
        TRY(prepare_upload(group, input, error));
    AVFrame *frame = av_frame_clone(input->device);
    if (!frame)
        return fail_memory(error);
    TRY(advance(group, 0, frame, error));
    return ++group->entered == group->streams.program.batch_size ? submit(group, error) : 0;
}

static bool has_room(const Segment *segment)
{
    const GpuGroup *group = (const GpuGroup *)segment;
    return group->submitted - group->finished < group->depth;
}

/* After the end, the frames that the windows held back go as room opens up. Each takes the place of
 * an input frame, so that the last batches need no more memory than the others. */
static int drain(GpuGroup *group, FlnError *error)
{
    const Program *program = &group->streams.program;
    while (group->drained < program->count && has_room(&group->segment)) {
        if (window_is_drained(&group->carryovers[group->drained].window)) {
            group->drained++;
            continue;
        }
        TRY(advance(group, group->drained, NULL, error));
        if (++group->entered == program->batch_size)
            TRY(submit(group, error));
    }
    return group->entered ? submit(group, error) : 0;
}

/* NULL is the end, and may be repeated to go on draining. */
static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    GpuGroup *group = (GpuGroup *)segment;
    FrameBatch *batch = filling(group);
    Transfer *input = frame ? &batch->inputs[batch->input_count++] : NULL;
    if (input)
        *input = group->from_gpu ? (Transfer){.device = frame} : (Transfer){.host = frame};
    group->ended = !frame;
    TRY(gpu_enter(group->streams.program.gpu, error));
    const int status = input ? enter_frame(group, input, error) : drain(group, error);
    gpu_leave(group->streams.program.gpu);
    return status;
}

static int retire(GpuGroup *group, FrameBatch *batch, bool wait, FlnError *error)
{
    const int is_done = GPU_CALL(group->streams.program.gpu, poll, batch->done, false, error);
    TRY(is_done);
    if (!is_done)
        TRY(wait ? wait_for(group, batch, error) : AVERROR(EAGAIN));
    TRY(meter_charge(&group->meter, &group->streams, batch, error));
    group->is_retired = true;
    return batch_retire(batch, &group->streams, error);
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    GpuGroup *group = (GpuGroup *)segment;
    *frame = NULL;
    while (!*frame) {
        if (group->ended && group->drained < group->streams.program.count && has_room(segment))
            TRY(put(segment, NULL, error));
        if (group->finished == group->submitted)
            return group->ended ? AVERROR_EOF : AVERROR(EAGAIN);
        FrameBatch *batch = &group->batches[group->finished % group->depth];
        if (!group->is_retired) {
            TRY(gpu_enter(group->streams.program.gpu, error));
            const int status = retire(group, batch, wait, error);
            gpu_leave(group->streams.program.gpu);
            TRY(status);
        }
        if (group->handed_on < batch->output_count) {
            Transfer *output = &batch->outputs[group->handed_on++];
            *frame = output->host ? output->host : output->device;
            if (output->host)
                av_frame_free(&output->device);
            *output = (Transfer){0};
        }
        if (group->handed_on == batch->output_count) {
            group->handed_on = batch->output_count = 0;
            group->is_retired = false;
            group->finished++;
        }
    }
    return 0;
}

/* The pools that the planes of a stage's input come from. */
static FramePool pools_before(const GpuGroup *group, int index)
{
    const GpuStage *stages = group->streams.program.stages;
    FramePool pools = group->gpu_input;
    pools.format = stages[index].stage->in;
    for (const GpuStage *before = stages; before < stages + index; before++)
        for (int plane = 0; plane < MAX_PLANES; plane++)
            if (before->writes[plane])
                pools.planes[plane] = before->pool.planes[plane];
    return pools;
}

/* Side data is made again, by the next batch, since only its maker knows its layout. */
static int take_carryovers(GpuGroup *group, FlnError *error)
{
    FrameBatch *batch = filling(group);
    group->is_resumed = true;
    for (int i = 0; i < group->streams.program.count; i++) {
        Carryover *carryover = &group->carryovers[i];
        const FramePool pools = pools_before(group, i);
        TRY(carryover_upload(carryover, &group->streams, i, &pools, group->crosses, error));
        batch->side_counts[i] = 0;
        HeldFrame *held;
        for (int at = 0; group->sides[i] && (held = window_held(&carryover->window, at)); at++) {
            if (held_frame_renew_side(held, group->sides[i]) < 0)
                return fail_gpu_full(error);
            batch_add_side(batch, &group->streams, i, held);
        }
    }
    return 0;
}

static int return_carryovers(GpuGroup *group, FlnError *error)
{
    for (int i = 0; i < group->streams.program.count; i++)
        TRY(carryover_download(&group->carryovers[i], &group->streams, i, group->crosses, error));
    return 0;
}

static int on_gpu(GpuGroup *group, int (*work)(GpuGroup *group, FlnError *error), FlnError *error)
{
    Gpu *gpu = group->streams.context->gpu;
    TRY(gpu_enter(gpu, error));
    const int status = work(group, error);
    gpu_leave(gpu);
    return status;
}

static int resume(Segment *segment, Carryover *carryovers, FlnError *error)
{
    GpuGroup *group = (GpuGroup *)segment;
    group->carryovers = carryovers + group->streams.range.first;
    meter_find_accounts(&group->meter, &group->streams);
    return on_gpu(group, take_carryovers, error);
}

static int flush(Segment *segment, FlnError *error)
{
    GpuGroup *group = (GpuGroup *)segment;
    return group->entered ? on_gpu(group, submit, error) : 0;
}

static int suspend(Segment *segment, FlnError *error)
{
    return on_gpu((GpuGroup *)segment, return_carryovers, error);
}

static void close_group(Segment *segment)
{
    GpuGroup *group = (GpuGroup *)segment;
    Streams *streams = &group->streams;
    Gpu *gpu = streams->context->gpu;
    FlnError ignored;
    const bool entered = gpu_enter(gpu, &ignored) >= 0;
    if (streams->upload != streams->compute)
        GPU_CALL(gpu, close_stream, streams->upload);
    GPU_CALL(gpu, close_stream, streams->compute);
    if (streams->download != streams->compute)
        GPU_CALL(gpu, close_stream, streams->download);
    for (int i = 0; i < group->depth; i++)
        batch_close(&group->batches[i], streams);
    for (int i = 0; i < streams->range.count; i++)
        av_buffer_pool_uninit(&group->sides[i]);
    meter_close(&group->meter, streams);
    program_close(&streams->program);
    pool_close(&group->staging);
    pool_close(&group->gpu_input);
    pool_close(&group->host_output);
    if (entered)
        gpu_leave(gpu);
    av_free(group);
}

static int open_on_gpu(GpuGroup *group, FlnError *error)
{
    Streams *streams = &group->streams;
    Gpu *gpu = streams->context->gpu;
    TRY(GPU_CALL(gpu, open_stream, STREAM_COMPUTE, &streams->compute, error));
    streams->upload = streams->download = streams->compute;
    if (uses(group, OPT_STREAMS)) {
        TRY(GPU_CALL(gpu, open_stream, STREAM_UPLOAD, &streams->upload, error));
        TRY(GPU_CALL(gpu, open_stream, STREAM_DOWNLOAD, &streams->download, error));
    }
    TRY(program_open(&streams->program, streams->context, streams->range, streams->compute, error));
    TRY(meter_open(&group->meter, streams, error));
    while (group->depth < gpu_batches(&streams->context->settings))
        TRY(batch_open(&group->batches[group->depth++], streams, error));
    return 0;
}

/* Takes all the GPU memory that the group can ever need, and the pinned memory for its batches'
 * outputs, so that a shortage shows before the first frame. Other programs may take what is left.
 */
static int reserve_memory(GpuGroup *group, int held_later, FlnError *error)
{
    const Program *program = &group->streams.program;
    StepRange rest = group->streams.range;
    int frames = group->depth * program->batch_size;
    /* A plane that is passed on stays in the windows of all the stages after. */
    const bool uploads = !group->from_gpu && !program->shares_frames,
               downloads = !group->to_gpu && !program->shares_frames;
    int status = pool_reserve(&group->gpu_input, group->crosses,
                              gpu_window_frames(rest) + (uploads ? frames + held_later : 0));
    for (int i = 0; status >= 0 && i < program->count; i++) {
        const GpuStage *gpu_stage = &program->stages[i];
        const Reach reach = gpu_stage->stage->reach;
        if (group->sides[i])
            status = buffer_pool_reserve(group->sides[i], frames + reach.before + reach.after);
        frames = group->depth * gpu_stage->capacity;
        rest = (StepRange){rest.route, rest.first + 1, rest.count - 1};
        if (status >= 0)
            status = pool_reserve(&gpu_stage->pool, gpu_stage->writes,
                                  frames + gpu_window_frames(rest) + held_later);
    }
    if (status < 0 || (downloads && pool_reserve(&group->host_output, group->crosses, frames) < 0))
        return fail_gpu_full(error);
    return program->gpu->unpinned == group->unpinned ? 0 : fail_pinned_memory(error);
}

int gpu_group_open(Segment **segment, const Context *context, const SegmentPlan *plan,
                   FlnError *error)
{
    const StepRange range = plan->range;
    GpuGroup *group = av_mallocz(sizeof *group);
    if (!group)
        return fail_memory(error);
    *segment = &group->segment;
    group->segment = (Segment){has_room, put, take, close_group, resume, flush, suspend};
    group->streams = (Streams){context, range, plan->ordinal};
    group->from_gpu = plan->from_gpu;
    group->to_gpu = plan->to_gpu;
    group->unpinned = context->gpu->unpinned;
    for (int i = 0; i < range.count; i++) {
        const size_t size = range_step(range, i)->stage->side_size;
        if (size && !(group->sides[i] = buffer_pool_open(size, gpu_device_allocator(context->gpu))))
            return fail_memory(error);
    }
    /* A plane that no stage needs stays on the host. The unoptimised path sends it anyway. */
    const bool all_cross = plan->from_gpu || plan->to_gpu || !uses(group, OPT_RESIDENT);
    for (int plane = 0; plane < MAX_PLANES; plane++)
        group->crosses[plane] = all_cross || gpu_plane_crosses(range, plane);

    const Allocator host =
        uses(group, OPT_PINNED) ? gpu_pinned_allocator(context->gpu) : (Allocator){0};
    const bool shares = gpu_shares_frames(context->gpu, &context->settings);
    const Allocator device = gpu_frame_allocator(context->gpu, shares);
    TRY(pool_open(&group->staging, range_in(range), shares ? device : host, error));
    TRY(pool_open(&group->gpu_input, range_in(range), device, error));
    TRY(pool_open(&group->host_output, range_out(range), host, error));
    TRY(on_gpu(group, open_on_gpu, error));
    return context->reserves_memory ? reserve_memory(group, plan->held_later, error) : 0;
}
