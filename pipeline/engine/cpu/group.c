#include "pipeline/engine/cpu/group.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/frame_note.h"
#include "pipeline/engine/cpu/progress.h"
#include "pipeline/engine/cpu/schedule.h"
#include "pipeline/engine/cpu/side_pass.h"

/* Small frames queue deeper, so that the workers have enough in hand while the engine's thread
 * wakes or sends a batch. The spare ones should fit in a cache, and hold on to little memory. */
enum { MOST_SPARE = 32, SPARE_WRITTEN_BYTES = 2 << 20, SPARE_HELD_BYTES = 16 << 20 };
/* Slower tasks gain nothing from a deeper queue, and would delay the end of an interrupted run. */
enum { BRIEF_TASK_NS = 5000000 };
/* Extra time that the engine's thread may sleep, to wake less often. */
enum { EXTRA_SLEEP_NS = 100000 };

typedef struct CpuGroup CpuGroup;

/* One frame on its way through the group. */
typedef struct FrameTask {
    Task base;
    CpuGroup *group;
    int64_t number; /* in the stream */
    FrameWork work;
    StripInput inputs[MAX_INPUTS]; /* of the first stage */
    FrameFacts facts[MAX_STEPS];
    void *result;
    int64_t busy_ns;
    sem_t done;
    Progress progress; /* number * op_count + strips done, so it only grows as slots are reused */
} FrameTask;

struct CpuGroup {
    Segment segment;
    const Context *context;
    Workers *workers;
    StepRange range;
    char name[128];
    Schedule schedule;
    Carryover *carryovers; /* of its stages */
    AVBufferPool *sides;
    SidePass side_pass;
    FramePool output, padded;
    void *states[MAX_STEPS];
    Account *accounts[MAX_STEPS];
    uint8_t *memory[MAX_THREADS + 1]; /* the last is for the engine's own thread */
    FrameTask *tasks;
    int depth;
    int64_t submitted, taken;
    int64_t task_ns; /* how long the latest took */
    bool ended;
};

int cpu_group_least_depth(int threads)
{
    return threads + threads / 2 + 3;
}

int cpu_group_most_depth(int threads)
{
    return cpu_group_least_depth(threads) + MOST_SPARE;
}

int cpu_group_most_tasks(int threads)
{
    return 2 * cpu_group_most_depth(threads) + MAX_INPUTS;
}

static double bytes_held(const VideoFormat *format)
{
    double bytes = 0;
    for (int plane = 0; plane < format->planes; plane++)
        bytes += (double)plane_pitch(format, plane) * plane_height(format, plane);
    return bytes;
}

int cpu_group_depth(int threads, StepRange range, double scale)
{
    const Stage *first = range_step(range, 0)->stage;
    const double side = first ? (double)first->side_size : 0;
    double spare = SPARE_WRITTEN_BYTES / (bytes_held(range_out(range)) + side);
    /* A cropped frame still holds the whole of the one that it came from. */
    for (int i = 0; i <= range.first; i++)
        spare = FFMIN(spare, SPARE_HELD_BYTES / bytes_held(&range.route->steps[i].in));
    return cpu_group_least_depth(threads) + (int)FFMIN(spare / scale, MOST_SPARE);
}

static const Stage *stage_at(const CpuGroup *group, int index)
{
    return range_step(group->range, index)->stage;
}

static Rows output_of(const FrameTask *task, int index, int plane, uint8_t *memory)
{
    if (index == GROUP_INPUT)
        return whole_plane(work_current(&task->work), plane);
    const PlaneBuffer *buffer = &task->group->schedule.buffers[index][plane];
    if (buffer->is_final)
        return whole_plane(task->work.out, plane);
    return buffer_ring(buffer, &stage_at(task->group, index)->out, plane, memory);
}

static void run_op(const FrameTask *task, StripOp op, uint8_t *memory)
{
    const CpuGroup *group = task->group;
    const Stage *stage = stage_at(group, op.stage);
    const PlaneBuffer *buffers = group->schedule.buffers[op.stage];
    Strip strip = {op.plane,
                   op.first,
                   op.end,
                   .inputs = task->inputs,
                   .facts = task->facts[op.stage],
                   .scratch = memory + buffers[op.plane].scratch_offset,
                   .state = group->states[op.stage],
                   .result = task->result,
                   .analysis = memory + group->schedule.analysis_offset};
    for (int plane = 0; plane < stage->in.planes; plane++)
        strip.in[plane] = output_of(task, buffers[plane].source, plane, memory);
    if (stage_writes(stage, op.plane))
        strip.out = output_of(task, op.stage, op.plane, memory);
    for (int i = 0; i < 2 && stage->writes_chroma_with_luma; i++)
        strip.chroma_out[i] = output_of(task, op.stage, 1 + i, memory);
    stage->rows[op.plane](stage, &strip);
}

static void analyse(const FrameTask *task, uint8_t *memory)
{
    const Stage *stage = stage_at(task->group, 0);
    Strip strip = {.inputs = task->inputs,
                   .facts = task->facts[0],
                   .result = task->result,
                   .analysis = memory + task->group->schedule.analysis_offset};
    memcpy(strip.in, strip_input(&strip, 0)->planes, sizeof strip.in);
    stage->class->analyse(stage, &strip);
}

static void run_task(Task *base, int worker)
{
    FrameTask *task = (FrameTask *)base;
    const CpuGroup *group = task->group;
    const int ops = group->schedule.op_count;
    Progress *before = &group->tasks[(task->number + group->depth - 1) % group->depth].progress;
    int64_t spent[MAX_STEPS];
    memset(spent, 0, (size_t)group->range.count * sizeof *spent);

    if (stage_at(group, 0)->side_size)
        side_pass_await(&group->side_pass, &task->work);
    const int64_t start = now_ns();
    int64_t mark = start;
    if (stage_at(group, 0)->class->analyse) {
        analyse(task, group->memory[worker]);
        mark = now_ns();
        spent[0] = mark - start;
    }
    for (int i = 0; i < ops; i++) {
        const StripOp op = group->schedule.ops[i];
        const bool has_state = group->states[op.stage];
        if (has_state && task->number && progress_await(before, (task->number - 1) * ops + i + 1))
            mark = now_ns();
        run_op(task, op, group->memory[worker]);
        if (has_state)
            progress_publish(&task->progress, task->number * ops + i + 1);
        if (i + 1 == ops || group->schedule.ops[i + 1].stage != op.stage || has_state) {
            const int64_t now = now_ns();
            spent[op.stage] += now - mark;
            mark = now;
        }
    }

    task->busy_ns = 0;
    for (int i = 0; i < group->range.count; i++) {
        account_charge(group->accounts[i], spent[i], 1);
        task->busy_ns += spent[i];
    }
    trace_span(group->context->timings->trace, worker_trace_row(group->context, worker),
               group->name, start, mark);
    sem_post(&task->done);
}

static void move_window(const Stage *stage, AVFrame *frame)
{
    const VideoFormat *in = &stage->in;
    for (int plane = 0; plane < in->planes; plane++) {
        const int x = stage->window_x >> (is_chroma(plane) ? in->shift_x : 0);
        const int y = stage->window_y >> (is_chroma(plane) ? in->shift_y : 0);
        frame->data[plane] +=
            (ptrdiff_t)y * frame->linesize[plane] + (ptrdiff_t)x * in->sample_size;
    }
}

static int prepare(CpuGroup *group, FrameTask *task)
{
    const Stage *first = stage_at(group, 0);
    FrameWork *work = &task->work;
    if (first->is_window)
        move_window(first, work_current(work));
    for (int offset = -first->reach.before; offset <= first->reach.after; offset++) {
        const HeldFrame *held = work_input(work, offset);
        StripInput *input = &task->inputs[MAX_REACH + offset];
        input->side = held->side;
        for (int plane = 0; plane < first->in.planes; plane++)
            input->planes[plane] = whole_plane(held->frame, plane);
    }
    if (task->result)
        memset(task->result, 0, first->result_size);
    task->facts[0] = work->facts;
    for (int i = 1; i < group->range.count; i++)
        task->facts[i] = window_pass(&group->carryovers[i].window, work->out);
    for (int plane = 0; plane < group->output.format.planes; plane++)
        TRY(group->schedule.writes[plane]
                ? pool_get_plane(&group->output, work->out, plane)
                : frame_share_plane(work->out, work_current(work), plane));
    return 0;
}

/* NULL while tasks are too brief to be worth handing over. */
static Workers *workers_for(const CpuGroup *group)
{
    return group->task_ns < CPU_HANDOVER_NS ? NULL : group->workers;
}

static int submit(CpuGroup *group, FrameWork *work)
{
    FrameTask *task = &group->tasks[group->submitted % group->depth];
    task->work = *work;
    *work = (FrameWork){0};
    TRY(prepare(group, task));
    task->number = group->submitted++;
    if (workers_for(group))
        workers_submit(group->workers, &task->base);
    else
        run_task(&task->base, group->context->settings.threads);
    return 0;
}

/* Those of the window's next frame, if it is ready. */
static int submit_outputs(CpuGroup *group, FlnError *error)
{
    FrameWork works[MAX_FRAME_WORK];
    const int count = window_release(&group->carryovers->window, group->ended, works);
    int status = count;
    for (int i = 0; i < count; i++) {
        if (status >= 0)
            status = submit(group, &works[i]);
        frame_work_free(&works[i]);
    }
    return status < 0 ? fail_memory(error) : 0;
}

static bool has_room(const Segment *segment)
{
    const CpuGroup *group = (const CpuGroup *)segment;
    const int depth = group->task_ns < BRIEF_TASK_NS
                          ? group->depth
                          : cpu_group_least_depth(group->context->settings.threads);
    return group->submitted - group->taken + MAX_FRAME_WORK <= depth;
}

/* After the end, the frames that the window held back go as room opens up. */
static int drain(CpuGroup *group, FlnError *error)
{
    while (group->ended && !window_is_drained(&group->carryovers->window) &&
           has_room(&group->segment))
        TRY(submit_outputs(group, error));
    return 0;
}

/* Replaces the frame by a copy, if the stages could read past its memory. */
static int pad(CpuGroup *group, AVFrame **frame)
{
    const bool reads_pixels = group->schedule.op_count || stage_has_frame_pass(stage_at(group, 0));
    if (!reads_pixels || frame_is_padded(*frame, &group->padded.format))
        return 0;
    const int64_t start = now_ns();
    AVFrame *copy = pool_copy(&group->padded, *frame);
    av_frame_free(frame);
    *frame = copy;
    account_charge(&group->context->timings->activities[ACTIVITY_HOST_COPIES], now_ns() - start, 1);
    return copy ? 0 : AVERROR(ENOMEM);
}

static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    CpuGroup *group = (CpuGroup *)segment;
    group->ended = !frame;
    if (!frame)
        return drain(group, error);
    const HeldFrame *held;
    if (pad(group, &frame) < 0 ||
        window_add(&group->carryovers->window, frame, group->sides, &held) < 0)
        return fail_memory(error);
    if (held->side)
        side_pass_submit(&group->side_pass, held, workers_for(group));
    return submit_outputs(group, error);
}

/* Waking this thread costs the worker who does it, so it sleeps through several brief tasks. Most
 * of the queue is left, for the workers to go on with until it is awake. */
static void await_oldest(CpuGroup *group)
{
    const int64_t threads = group->context->settings.threads,
                  queued = group->submitted - group->taken - threads,
                  more = FFMIN(queued / 3, EXTRA_SLEEP_NS * threads / FFMAX(group->task_ns, 1));
    if (more > 0) {
        sem_t *later = &group->tasks[(group->taken + more) % group->depth].done;
        semaphore_wait(later);
        sem_post(later);
    }
    semaphore_wait(&group->tasks[group->taken % group->depth].done);
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    CpuGroup *group = (CpuGroup *)segment;
    TRY(drain(group, error));
    if (group->taken == group->submitted)
        return group->ended ? AVERROR_EOF : AVERROR(EAGAIN);
    FrameTask *task = &group->tasks[group->taken % group->depth];
    if (sem_trywait(&task->done)) {
        if (!wait)
            return AVERROR(EAGAIN);
        await_oldest(group);
    }
    group->taken++;
    group->task_ns = task->busy_ns;
    if (task->result)
        TRY(metrics_add(group->context->metrics, range_step(group->range, 0), task->work.out->pts,
                        task->result, error));
    if (range_feeds_cadence(group->range) &&
        frame_note_add(task->work.out, task->result, stage_at(group, 0)->result_size) < 0)
        return fail_memory(error);
    *frame = task->work.out;
    task->work.out = NULL;
    frame_work_free(&task->work);
    return 0;
}

static int resume(Segment *segment, Carryover *carryovers, FlnError *error)
{
    CpuGroup *group = (CpuGroup *)segment;
    group->carryovers = carryovers + group->range.first;
    for (int i = 0; i < group->range.count; i++) {
        group->accounts[i] = range_account(group->range, i, group->context->timings, DEVICE_CPU);
        if (group->carryovers[i].state)
            carryover_load_state(&group->carryovers[i], DEVICE_CPU, group->states[i]);
    }
    group->side_pass.account = group->accounts[0];
    HeldFrame *held;
    for (int i = 0; (held = window_held(&group->carryovers->window, i)); i++) {
        if (pad(group, &held->frame) < 0 || held_frame_renew_side(held, group->sides) < 0)
            return fail_memory(error);
        if (held->side)
            side_pass_submit(&group->side_pass, held, workers_for(group));
    }
    return 0;
}

static int suspend(Segment *segment, FlnError *error)
{
    CpuGroup *group = (CpuGroup *)segment;
    side_pass_finish(&group->side_pass);
    carryover_drop_sides(group->carryovers);
    for (int i = 0; i < group->range.count; i++)
        if (group->states[i] &&
            carryover_save_state(&group->carryovers[i], DEVICE_CPU, group->states[i]) < 0)
            return fail_memory(error);
    return 0;
}

static void close_group(Segment *segment)
{
    CpuGroup *group = (CpuGroup *)segment;
    for (; group->taken < group->submitted; group->taken++)
        semaphore_wait(&group->tasks[group->taken % group->depth].done);
    side_pass_close(&group->side_pass);
    for (int i = 0; i < group->depth; i++) {
        frame_work_free(&group->tasks[i].work);
        free(group->tasks[i].result);
        sem_destroy(&group->tasks[i].done);
        sem_destroy(&group->tasks[i].progress.wake);
    }
    for (int i = 0; i < MAX_STEPS; i++)
        free(group->states[i]);
    for (int i = 0; i <= MAX_THREADS; i++)
        free(group->memory[i]);
    free(group->tasks);
    av_buffer_pool_uninit(&group->sides);
    pool_close(&group->output);
    pool_close(&group->padded);
    schedule_free(&group->schedule);
    av_free(group);
}

static bool allocate_memory(CpuGroup *group)
{
    const int threads = group->context->settings.threads,
              depth = cpu_group_depth(threads, group->range, 1);
    const size_t result_size = stage_at(group, 0)->result_size;
    if (!(group->tasks = allocate_aligned((size_t)depth * sizeof *group->tasks)))
        return false;
    while (group->depth < depth) {
        FrameTask *task = &group->tasks[group->depth++];
        task->base.run = run_task;
        task->group = group;
        sem_init(&task->done, 0, 0);
        sem_init(&task->progress.wake, 0, 0);
        if (result_size && !(task->result = allocate_aligned(result_size)))
            return false;
    }
    for (int i = 0; i < group->range.count; i++) {
        const size_t size = stage_at(group, i)->state_size;
        if (size && !(group->states[i] = allocate_aligned(size)))
            return false;
    }
    /* Not zeroed, so that the pages of a thread that never gets a frame are never touched. */
    for (int i = 0; i <= threads; i++)
        if (!(group->memory[i] =
                  aligned_alloc(64, FFALIGN(group->schedule.memory + 1, (size_t)64))))
            return false;
    const Stage *first = stage_at(group, 0);
    return !first->side_size ||
           ((group->sides = buffer_pool_open(first->side_size, (Allocator){0})) &&
            side_pass_open(&group->side_pass, group->context, first, depth));
}

int cpu_group_open(Segment **segment, const Context *context, Workers *workers, StepRange range,
                   Allocator output, FlnError *error)
{
    CpuGroup *group = av_mallocz(sizeof *group);
    if (!group)
        return fail_memory(error);
    *segment = &group->segment;
    group->segment = (Segment){has_room, put, take, close_group, resume, NULL, suspend};
    group->context = context;
    group->workers = workers;
    group->range = range;
    group->task_ns = INT64_MAX;
    for (int i = 0; i < range.count; i++)
        av_strlcatf(group->name, sizeof group->name, "%s%s", i ? "+" : "",
                    range_step(range, i)->name);
    TRY(schedule_build(&group->schedule, range, error));
    TRY(pool_open(&group->output, range_out(range), output, error));
    TRY(pool_open(&group->padded, range_in(range), (Allocator){0}, error));
    return allocate_memory(group) ? 0 : fail_memory(error);
}
