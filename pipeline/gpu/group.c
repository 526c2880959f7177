/* Gathers frames into batches, keeps several batches in flight, and hands their frames on. */
#include "pipeline/gpu/meter.h"

typedef struct Group {
    Segment segment;
    Lanes lanes;
    Meter meter;
    Window windows[MAX_STEPS];
    bool from_card, to_card;
    bool crosses[MAX_PLANES];
    FramePool staging, card_input, host_output;
    Batch batches[GPU_BATCHES];
    int depth;
    int64_t submitted, finished; /* batches; the one being filled is number `submitted` */
    bool is_retired;             /* the oldest is done, and its outputs are leaving */
    int handed_on;               /* of those outputs */
    bool ended;
} Group;

static Batch *filling(Group *group)
{
    return &group->batches[group->submitted % group->depth];
}

static bool uses(const Group *group, Optimisation optimisation)
{
    return settings_use(&group->lanes.context->settings, optimisation);
}

/* `fresh` planes come from the pool, and the others are shared with `like`. */
static int fill_planes(AVFrame *frame, const AVFrame *like, const FramePool *pool,
                       const bool *fresh)
{
    for (int plane = 0; plane < pool->format.planes; plane++)
        TRY(fresh[plane] ? pool_get_plane(pool, frame, plane)
                         : frame_share_plane(frame, like, plane));
    return 0;
}

static int make_counterpart(AVFrame **made, const AVFrame *like, const FramePool *pool,
                            const bool *fresh)
{
    AVFrame *frame = *made = av_frame_alloc();
    if (!frame)
        return AVERROR(ENOMEM);
    frame->format = like->format;
    frame->width = like->width;
    frame->height = like->height;
    TRY(av_frame_copy_props(frame, like));
    return fill_planes(frame, like, pool, fresh);
}

static int add_output(Group *group, AVFrame *frame, FlnError *error)
{
    Batch *batch = filling(group);
    Transfer *output = &batch->outputs[batch->output_count++];
    output->card = frame;
    if (!group->to_card &&
        make_counterpart(&output->host, frame, &group->host_output, group->crosses) < 0)
        return fail_card_full(error);
    return 0;
}

/* Enters a frame, or the end, in the batch's table from one routine on. Nothing runs yet.
 * The recursion goes forward one stage at a time. NOLINTNEXTLINE(misc-no-recursion) */
static int advance(Group *group, int index, AVFrame *frame, FlnError *error)
{
    if (index == group->lanes.program.count)
        return frame ? add_output(group, frame, error) : 0;
    const Routine *routine = &group->lanes.program.routines[index];
    const bool ends = !frame;
    Shot shots[MAX_SHOTS];
    const int count = window_push(&group->windows[index], frame, shots, error);
    TRY(count);
    int status = 0;
    for (Shot *shot = shots; shot < shots + count; shot++) {
        AVFrame *onward = NULL;
        if (status >= 0 &&
            (fill_planes(shot->out, shot->current, &routine->pool, routine->writes) < 0 ||
             !(onward = av_frame_clone(shot->out))))
            status = fail_card_full(error);
        if (status >= 0) {
            batch_add_shot(filling(group), &group->lanes, index, shot);
            status = advance(group, index + 1, onward, error);
        }
        shot_free(shot);
    }
    return status >= 0 && ends ? advance(group, index + 1, NULL, error) : status;
}

/* Whether the link can take the frame from where it is. */
static int check_travels(const Group *group, const AVFrame *frame, bool *travels, FlnError *error)
{
    *travels = true;
    for (int plane = 0; *travels && plane < group->staging.format.planes; plane++) {
        if (!group->crosses[plane])
            continue;
        unsigned type = CU_MEMORYTYPE_HOST;
        CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
        if (uses(group, OPT_PINNED))
            TRY(CUDA(group->lanes.program.gpu, cuPointerGetAttributes, 1, &attribute,
                     (void *[]){&type}, card_address(frame->data[plane])));
        *travels = type == CU_MEMORYTYPE_HOST && frame->linesize[plane] > 0;
    }
    return 0;
}

static int prepare_upload(Group *group, Transfer *input, FlnError *error)
{
    bool travels;
    TRY(check_travels(group, input->host, &travels, error));
    if (!travels) {
        const int64_t start = now_ns();
        AVFrame *copy = pool_copy(&group->staging, input->host);
        if (!copy)
            return fail_card_full(error);
        av_frame_free(&input->host);
        input->host = copy;
        Timings *timings = group->lanes.context->timings;
        account_charge(&timings->activities[ACTIVITY_HOST_COPIES], now_ns() - start, 1);
        trace_span(timings->trace, TRACK_CHAIN, "copy to pinned memory", start, now_ns());
    }
    if (make_counterpart(&input->card, input->host, &group->card_input, group->crosses) < 0)
        return fail_card_full(error);
    return 0;
}

static int wait_for(Group *group, const Batch *batch, FlnError *error)
{
    Timings *timings = group->lanes.context->timings;
    const int64_t start = now_ns();
    TRY(CUDA(group->lanes.program.gpu, cuEventSynchronize, batch->done));
    const int64_t end = now_ns();
    account_charge(&timings->activities[ACTIVITY_WAITING], end - start, 1);
    trace_span(timings->trace, TRACK_CHAIN, "wait for the card", start, end);
    return 0;
}

/* `input` is the batch's latest, or NULL at the end. */
static int enter_frame(Group *group, Transfer *input, FlnError *error)
{
    Batch *batch = filling(group);
    AVFrame *frame = NULL;
    if (input && input->host)
        TRY(prepare_upload(group, input, error));
    if (input && !(frame = av_frame_clone(input->card)))
        return fail_memory(error);
    TRY(advance(group, 0, frame, error));
    if (input && batch->input_count < group->lanes.program.batch_size)
        return 0;
    batch->is_timed = meter_samples(&group->lanes, group->submitted++);
    TRY(batch_submit(batch, &group->lanes, error));
    return uses(group, OPT_OVERLAP) ? 0 : wait_for(group, batch, error);
}

static bool has_room(const Segment *segment)
{
    const Group *group = (const Group *)segment;
    return group->submitted - group->finished < group->depth;
}

static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    Group *group = (Group *)segment;
    Batch *batch = filling(group);
    Transfer *input = frame ? &batch->inputs[batch->input_count++] : NULL;
    if (input)
        *input = group->from_card ? (Transfer){.card = frame} : (Transfer){.host = frame};
    group->ended = !frame;
    TRY(gpu_enter(group->lanes.program.gpu, error));
    const int status = enter_frame(group, input, error);
    gpu_leave(group->lanes.program.gpu);
    return status;
}

static int retire(Group *group, Batch *batch, bool wait, FlnError *error)
{
    const Driver *driver = &group->lanes.program.gpu->driver;
    const CUresult state = driver->cuEventQuery(batch->done);
    if (state != CUDA_ERROR_NOT_READY)
        TRY(driver_check(driver, state, "the work on the card", error));
    else
        TRY(wait ? wait_for(group, batch, error) : AVERROR(EAGAIN));
    TRY(meter_charge(&group->meter, &group->lanes, batch, error));
    group->is_retired = true;
    return batch_retire(batch, &group->lanes, error);
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    Group *group = (Group *)segment;
    *frame = NULL;
    while (!*frame) {
        if (group->finished == group->submitted)
            return group->ended ? AVERROR_EOF : AVERROR(EAGAIN);
        Batch *batch = &group->batches[group->finished % group->depth];
        if (!group->is_retired) {
            TRY(gpu_enter(group->lanes.program.gpu, error));
            const int status = retire(group, batch, wait, error);
            gpu_leave(group->lanes.program.gpu);
            TRY(status);
        }
        if (group->handed_on < batch->output_count) {
            Transfer *output = &batch->outputs[group->handed_on++];
            *frame = output->host ? output->host : output->card;
            if (output->host)
                av_frame_free(&output->card);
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

static void close_group(Segment *segment)
{
    Group *group = (Group *)segment;
    Lanes *lanes = &group->lanes;
    Gpu *gpu = lanes->context->gpu;
    FlnError ignored;
    const bool entered = gpu_enter(gpu, &ignored) >= 0;
    if (lanes->upload != lanes->compute)
        gpu_destroy_stream(gpu, lanes->upload);
    gpu_destroy_stream(gpu, lanes->compute);
    if (lanes->download != lanes->compute)
        gpu_destroy_stream(gpu, lanes->download);
    for (int i = 0; i < group->depth; i++)
        batch_close(&group->batches[i], lanes);
    for (int i = 0; i < lanes->stretch.count; i++)
        window_close(&group->windows[i]);
    meter_close(&group->meter, lanes);
    program_close(&lanes->program);
    pool_close(&group->staging);
    pool_close(&group->card_input);
    pool_close(&group->host_output);
    if (entered)
        gpu_leave(gpu);
    av_free(group);
}

static int open_on_card(Group *group, FlnError *error)
{
    Lanes *lanes = &group->lanes;
    Gpu *gpu = lanes->context->gpu;
    TRY(CUDA(gpu, cuStreamCreate, &lanes->compute, CU_STREAM_NON_BLOCKING));
    lanes->upload = lanes->download = lanes->compute;
    if (uses(group, OPT_OVERLAP)) {
        TRY(CUDA(gpu, cuStreamCreate, &lanes->upload, CU_STREAM_NON_BLOCKING));
        TRY(CUDA(gpu, cuStreamCreate, &lanes->download, CU_STREAM_NON_BLOCKING));
    }
    TRY(program_open(&lanes->program, lanes->context, lanes->stretch, lanes->compute, error));
    TRY(meter_open(&group->meter, lanes, error));
    while (group->depth < (uses(group, OPT_OVERLAP) ? GPU_BATCHES : 1))
        TRY(batch_open(&group->batches[group->depth++], lanes, error));
    return 0;
}

int gpu_group_open(Segment **segment, const Context *context, Stretch stretch, bool from_card,
                   bool to_card, FlnError *error)
{
    Group *group = av_mallocz(sizeof *group);
    if (!group)
        return fail_memory(error);
    *segment = &group->segment;
    group->segment = (Segment){has_room, put, take, close_group};
    group->lanes = (Lanes){context, stretch};
    group->from_card = from_card;
    group->to_card = to_card;
    for (int i = 0; i < stretch.count; i++)
        group->windows[i].stage = stretch_step(stretch, i)->stage;
    /* A plane that no stage needs stays on the host. A naive program would send it all the same. */
    const bool all_travel = from_card || to_card || !uses(group, OPT_RESIDENT);
    for (int plane = 0; plane < stretch_in(stretch)->planes; plane++)
        group->crosses[plane] = all_travel || gpu_plane_crosses(stretch, plane);

    const Allocator host =
        uses(group, OPT_PINNED) ? gpu_pinned_allocator(context->gpu) : (Allocator){0};
    TRY(pool_open(&group->staging, stretch_in(stretch), host, error));
    TRY(pool_open(&group->card_input, stretch_in(stretch), gpu_card_allocator(context->gpu),
                  error));
    TRY(pool_open(&group->host_output, stretch_out(stretch), host, error));
    TRY(gpu_enter(context->gpu, error));
    const int status = open_on_card(group, error);
    gpu_leave(context->gpu);
    return status;
}
