#include "pipeline/engine/cpu/side_pass.h"

struct SideTask {
    Task base;
    const SidePass *pass;
    const HeldFrame *held;
    sem_t is_idle; /* 1 unless the task is queued or running; each waiter puts it back */
};

static void run_side_task(Task *base, int worker)
{
    SideTask *task = (SideTask *)base;
    const SidePass *pass = task->pass;
    Rows in[MAX_PLANES];
    for (int plane = 0; plane < MAX_PLANES; plane++)
        in[plane] = whole_plane(task->held->frame, plane);
    const int64_t start = now_ns();
    pass->stage->class->make_side(pass->stage, in, task->held->side);
    const int64_t end = now_ns();
    account_charge(pass->account, end - start, 0);
    trace_span(pass->context->timings->trace, worker_trace_row(pass->context, worker),
               pass->stage->class->name, start, end);
    sem_post(&task->is_idle);
}

bool side_pass_open(SidePass *pass, const Context *context, const Stage *stage, int depth)
{
    /* So many that a task is reused only after every output that reads its frame has been taken. */
    const int count = depth + MAX_INPUTS;
    *pass = (SidePass){context, stage, .tasks = av_calloc((size_t)count, sizeof *pass->tasks)};
    for (; pass->tasks && pass->count < count; pass->count++) {
        pass->tasks[pass->count] = (SideTask){{run_side_task}, pass};
        sem_init(&pass->tasks[pass->count].is_idle, 0, 1);
    }
    return pass->tasks;
}

static void await_idle(SideTask *task)
{
    semaphore_wait(&task->is_idle);
    sem_post(&task->is_idle);
}

void side_pass_finish(const SidePass *pass)
{
    for (int i = 0; i < pass->count; i++)
        await_idle(&pass->tasks[i]);
}

void side_pass_close(SidePass *pass)
{
    side_pass_finish(pass);
    for (int i = 0; i < pass->count; i++)
        sem_destroy(&pass->tasks[i].is_idle);
    av_freep(&pass->tasks);
}

void side_pass_submit(SidePass *pass, const HeldFrame *held, Workers *workers)
{
    SideTask *task = &pass->tasks[held->number % pass->count];
    semaphore_wait(&task->is_idle);
    task->held = held;
    if (workers)
        workers_submit(workers, &task->base);
    else
        run_side_task(&task->base, pass->context->settings.threads);
}

void side_pass_await(const SidePass *pass, const FrameWork *work)
{
    for (int offset = -work->facts.before; offset <= work->facts.after; offset++)
        await_idle(&pass->tasks[work_input(work, offset)->number % pass->count]);
}
