#include "pipeline/cpu/group.h"

#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "pipeline/cpu/progress.h"
#include "pipeline/cpu/schedule.h"
#include "pipeline/window.h"

/* Small frames queue deeper, so that the workers have enough in hand while the engine's thread
 * wakes or sends a batch. The spare ones should fit in a cache, and hold on to little memory. */
enum { MOST_SPARE = 32, SPARE_WRITTEN_BYTES = 2 << 20, SPARE_HELD_BYTES = 16 << 20 };
/* Slower jobs gain nothing by that, and would keep an interrupted run from ending. */
enum { BRIEF_JOB_NS = 5000000 };
/* How much longer than it must the engine's thread may sleep. */
enum { LIE_IN_NS = 100000 };

typedef struct Group Group;

/* One frame on its way through the group. */
typedef struct Job {
    Task task;
    Group *group;
    int64_t number; /* in the stream */
    Shot shot;
    FrameFacts facts[MAX_STEPS];
    void *result;
    int64_t busy_ns;
    sem_t done;
    Progress progress; /* number * move_count + moves made, so it only grows as slots are reused */
} Job;

struct Group {
    Segment segment;
    const Context *context;
    Workers *workers;
    Stretch stretch;
    char name[128];
    Schedule schedule;
    Window window;
    FramePool output, padded;
    void *states[MAX_STEPS];
    Account *accounts[MAX_STEPS];
    uint8_t *memory[MAX_THREADS + 1]; /* the last is for the engine's own thread */
    Job *jobs;
    int depth;
    int64_t submitted, taken;
    int64_t job_ns; /* how long the latest took */
    bool ended;
};

static int least_depth(int threads)
{
    return threads + threads / 2 + 3;
}

int cpu_group_most_depth(int threads)
{
    return least_depth(threads) + MOST_SPARE;
}

static double bytes_held(const VideoFormat *format)
{
    double bytes = 0;
    for (int plane = 0; plane < format->planes; plane++)
        bytes += (double)plane_pitch(format, plane) * plane_height(format, plane);
    return bytes;
}

int cpu_group_depth(int threads, Stretch stretch, double scale)
{
    double spare = SPARE_WRITTEN_BYTES / bytes_held(stretch_out(stretch));
    /* A cropped frame still holds the whole of the one that it came from. */
    for (int i = 0; i <= stretch.first; i++)
        spare = FFMIN(spare, SPARE_HELD_BYTES / bytes_held(&stretch.route->steps[i].in));
    return least_depth(threads) + (int)FFMIN(spare / scale, MOST_SPARE);
}

static const Stage *stage_at(const Group *group, int index)
{
    return stretch_step(group->stretch, index)->stage;
}

static Rows whole_plane(const AVFrame *frame, int plane)
{
    return (Rows){frame->data[plane], frame->linesize[plane], -1};
}

static Rows output_of(const Job *job, int index, int plane, uint8_t *memory)
{
    if (index == GROUP_INPUT)
        return whole_plane(job->shot.current, plane);
    const Lane *lane = &job->group->schedule.lanes[index][plane];
    if (lane->is_final)
        return whole_plane(job->shot.out, plane);
    return lane_ring(lane, &stage_at(job->group, index)->out, plane, memory);
}

static void make_move(const Job *job, Move move, uint8_t *memory)
{
    const Group *group = job->group;
    const Stage *stage = stage_at(group, move.stage);
    const Lane *lanes = group->schedule.lanes[move.stage];
    const Shot *shot = &job->shot;
    Strip strip = {move.plane,
                   move.first,
                   move.end,
                   .facts = job->facts[move.stage],
                   .scratch = memory + lanes[move.plane].scratch_offset,
                   .state = group->states[move.stage],
                   .result = job->result};
    for (int plane = 0; plane < stage->in.planes; plane++) {
        strip.in[plane] = output_of(job, lanes[plane].source, plane, memory);
        if (stage->reads_neighbours) {
            strip.previous[plane] =
                whole_plane(shot->previous ? shot->previous : shot->current, plane);
            strip.next[plane] = whole_plane(shot->next ? shot->next : shot->current, plane);
        }
    }
    if (stage_writes(stage, move.plane))
        strip.out = output_of(job, move.stage, move.plane, memory);
    stage->rows[move.plane](stage, &strip);
}

static void run_job(Task *task, int worker)
{
    Job *job = (Job *)task;
    const Group *group = job->group;
    const int moves = group->schedule.move_count;
    Progress *before = &group->jobs[(job->number + group->depth - 1) % group->depth].progress;
    int64_t spent[MAX_STEPS];
    memset(spent, 0, (size_t)group->stretch.count * sizeof *spent);

    const int64_t start = now_ns();
    int64_t mark = start;
    for (int i = 0; i < moves; i++) {
        const Move move = group->schedule.moves[i];
        const bool has_state = group->states[move.stage];
        if (has_state && job->number && progress_await(before, (job->number - 1) * moves + i + 1))
            mark = now_ns();
        make_move(job, move, group->memory[worker]);
        if (has_state)
            progress_publish(&job->progress, job->number * moves + i + 1);
        if (i + 1 == moves || group->schedule.moves[i + 1].stage != move.stage || has_state) {
            const int64_t now = now_ns();
            spent[move.stage] += now - mark;
            mark = now;
        }
    }

    job->busy_ns = 0;
    for (int i = 0; i < group->stretch.count; i++) {
        account_charge(group->accounts[i], spent[i], 1);
        job->busy_ns += spent[i];
    }
    const bool is_inline = worker == group->context->settings.threads;
    trace_span(group->context->timings->trace, is_inline ? TRACK_CHAIN : TRACK_WORKER + worker,
               group->name, start, mark);
    sem_post(&job->done);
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

static int prepare(Group *group, Job *job)
{
    const Stage *first = stage_at(group, 0);
    Shot *shot = &job->shot;
    if (first->is_window)
        move_window(first, shot->current);
    if (job->result)
        memset(job->result, 0, first->result_size);
    job->facts[0] = shot->facts;
    for (int i = 1; i < group->stretch.count; i++) {
        job->facts[i] = stage_describe_output(stage_at(group, i), shot->out);
        job->facts[i].first = shot->facts.first;
    }
    for (int plane = 0; plane < first->in.planes; plane++)
        TRY(group->schedule.writes[plane] ? pool_get_plane(&group->output, shot->out, plane)
                                          : frame_share_plane(shot->out, shot->current, plane));
    return 0;
}

static int submit(Group *group, Shot *shot)
{
    Job *job = &group->jobs[group->submitted % group->depth];
    job->shot = *shot;
    *shot = (Shot){0};
    TRY(prepare(group, job));
    job->number = group->submitted++;
    if (group->job_ns < CPU_HANDOVER_NS || !group->workers)
        run_job(&job->task, group->context->settings.threads);
    else
        workers_submit(group->workers, &job->task);
    return 0;
}

static bool has_room(const Segment *segment)
{
    const Group *group = (const Group *)segment;
    const int depth =
        group->job_ns < BRIEF_JOB_NS ? group->depth : least_depth(group->context->settings.threads);
    return group->submitted - group->taken + MAX_SHOTS <= depth;
}

static int put(Segment *segment, AVFrame *frame, FlnError *error)
{
    Group *group = (Group *)segment;
    group->ended = !frame;
    if (frame && group->schedule.move_count && !frame_is_padded(frame, &group->padded.format)) {
        const int64_t start = now_ns();
        AVFrame *copy = pool_copy(&group->padded, frame);
        av_frame_free(&frame);
        if (!(frame = copy))
            return fail_memory(error);
        account_charge(&group->context->timings->activities[ACTIVITY_HOST_COPIES], now_ns() - start,
                       1);
    }
    Shot shots[MAX_SHOTS];
    const int count = window_push(&group->window, frame, shots, error);
    int status = FFMIN(count, 0);
    for (int i = 0; i < count; i++) {
        if (status >= 0 && submit(group, &shots[i]) < 0)
            status = fail_memory(error);
        shot_free(&shots[i]);
    }
    return status;
}

/* Waking this thread costs the worker who does it, so it sleeps through several brief jobs. Most
 * of the queue is left, for the workers to go on with until it is awake. */
static void await_oldest(Group *group)
{
    const int64_t threads = group->context->settings.threads,
                  queued = group->submitted - group->taken - threads,
                  more = FFMIN(queued / 3, LIE_IN_NS * threads / FFMAX(group->job_ns, 1));
    if (more > 0) {
        sem_t *later = &group->jobs[(group->taken + more) % group->depth].done;
        semaphore_wait(later);
        sem_post(later);
    }
    semaphore_wait(&group->jobs[group->taken % group->depth].done);
}

static int take(Segment *segment, AVFrame **frame, bool wait, FlnError *error)
{
    Group *group = (Group *)segment;
    if (group->taken == group->submitted)
        return group->ended ? AVERROR_EOF : AVERROR(EAGAIN);
    Job *job = &group->jobs[group->taken % group->depth];
    if (sem_trywait(&job->done)) {
        if (!wait)
            return AVERROR(EAGAIN);
        await_oldest(group);
    }
    group->taken++;
    group->job_ns = job->busy_ns;
    if (job->result)
        TRY(timings_add_figures(group->context->timings, stage_at(group, 0), job->shot.out->pts,
                                job->result, error));
    *frame = job->shot.out;
    job->shot.out = NULL;
    shot_free(&job->shot);
    return 0;
}

static void close_group(Segment *segment)
{
    Group *group = (Group *)segment;
    for (; group->taken < group->submitted; group->taken++)
        semaphore_wait(&group->jobs[group->taken % group->depth].done);
    for (int i = 0; i < group->depth; i++) {
        shot_free(&group->jobs[i].shot);
        free(group->jobs[i].result);
        sem_destroy(&group->jobs[i].done);
        sem_destroy(&group->jobs[i].progress.wake);
    }
    for (int i = 0; i < MAX_STEPS; i++)
        free(group->states[i]);
    for (int i = 0; i <= MAX_THREADS; i++)
        free(group->memory[i]);
    free(group->jobs);
    window_close(&group->window);
    pool_close(&group->output);
    pool_close(&group->padded);
    schedule_free(&group->schedule);
    av_free(group);
}

static bool allocate_memory(Group *group)
{
    const int threads = group->context->settings.threads,
              depth = cpu_group_depth(threads, group->stretch, 1);
    const size_t result_size = stage_at(group, 0)->result_size;
    if (!(group->jobs = allocate_aligned((size_t)depth * sizeof *group->jobs)))
        return false;
    while (group->depth < depth) {
        Job *job = &group->jobs[group->depth++];
        job->task.run = run_job;
        job->group = group;
        sem_init(&job->done, 0, 0);
        sem_init(&job->progress.wake, 0, 0);
        if (result_size && !(job->result = allocate_aligned(result_size)))
            return false;
    }
    for (int i = 0; i < group->stretch.count; i++) {
        const size_t size = stage_at(group, i)->state_size;
        if (size && !(group->states[i] = allocate_aligned(size)))
            return false;
    }
    for (int i = 0; i <= threads; i++)
        if (!(group->memory[i] = allocate_aligned(group->schedule.memory)))
            return false;
    return true;
}

int cpu_group_open(Segment **segment, const Context *context, Workers *workers, Stretch stretch,
                   Allocator output, FlnError *error)
{
    Group *group = av_mallocz(sizeof *group);
    if (!group)
        return fail_memory(error);
    *segment = &group->segment;
    group->segment = (Segment){has_room, put, take, close_group};
    group->context = context;
    group->workers = workers;
    group->stretch = stretch;
    group->job_ns = INT64_MAX;
    group->window.stage = stage_at(group, 0);
    for (int i = 0; i < stretch.count; i++) {
        group->accounts[i] = stretch_account(stretch, i, context->timings, DEVICE_CPU);
        av_strlcatf(group->name, sizeof group->name, "%s%s", i ? "+" : "",
                    stretch_step(stretch, i)->name);
    }
    TRY(schedule_build(&group->schedule, stretch, error));
    TRY(pool_open(&group->output, stretch_out(stretch), output, error));
    TRY(pool_open(&group->padded, stretch_in(stretch), (Allocator){0}, error));
    return allocate_memory(group) ? 0 : fail_memory(error);
}
