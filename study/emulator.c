/* A slower link is kept as a timetable. Each direction carries one copy after another at the given
 * rate, and no stream or event is seen to be done before its copies would have been. */
#include "study/emulator.h"

#include <assert.h>

#include "base/clock.h"

enum { MOST_HANDLES = 4096 };

static struct {
    Emulation emulation;
    Gpu *gpu;
    const GpuBackend *real;
    GpuBackend backend;
    GpuKernel *empty;
    int64_t link_free[2]; /* by CopyDirection */
    struct {
        const void *handle;
        int64_t due;
    } times[MOST_HANDLES];
    int handles;
} state;

static const Launch empty_launch = {"ceilings_busy", .grid = {1}, .block = {32}};

/* When a stream or an event will be done. */
static int64_t *due(const void *handle)
{
    int at = 0;
    while (at < state.handles && state.times[at].handle != handle)
        at++;
    assert(at < MOST_HANDLES);
    if (at == state.handles) {
        state.times[state.handles++].handle = handle;
        state.times[at].due = 0;
    }
    return &state.times[at].due;
}

/* Sleeping would overshoot by more than most of these waits. */
static void spin_until(int64_t time)
{
    while (now_ns() < time)
        continue;
}

static void delay(void)
{
    if (state.emulation.delay > 0)
        spin_until(now_ns() + (int64_t)(state.emulation.delay * NS_A_SECOND));
}

static int finish_stream(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    TRY(state.real->finish_stream(device, stream, error));
    spin_until(*due(stream));
    return 0;
}

static int copy_slowly(GpuDevice *device, GpuStream *stream, const GpuCopy *copy, FlnError *error)
{
    const int memory =
        state.real->locate(device, copy->direction == COPY_UP ? copy->from : copy->to, error);
    TRY(memory);
    /* A pageable copy holds the host up, and a download cannot begin before the kernels end. */
    const bool blocks = memory == MEMORY_PAGEABLE;
    TRY(blocks && copy->direction == COPY_DOWN ? finish_stream(device, stream, error) : 0);
    int64_t *link = &state.link_free[copy->direction], *done = due(stream);
    const int64_t now = now_ns();
    const double bytes = (double)(copy->to_pitch * (copy->height - 1) + copy->width);
    *done = *link =
        FFMAX3(now, *link, *done) + (int64_t)(bytes / state.emulation.link_rate * NS_A_SECOND);
    TRY(state.real->copy(device, stream, copy, error));
    spin_until(blocks ? *done : 0);
    return 0;
}

static int copy_memory(GpuDevice *device, GpuStream *stream, const GpuCopy *wanted, FlnError *error)
{
    GpuCopy copy = *wanted;
    delay();
    /* Tables are one row, and the kernels need them. */
    if (state.emulation.omits_bytes && copy.height > 1)
        copy = copy_of_bytes(copy.direction, copy.to, copy.from, 1);
    return state.emulation.link_rate > 0 && copy.direction != COPY_ON_GPU
               ? copy_slowly(device, stream, &copy, error)
               : state.real->copy(device, stream, &copy, error);
}

static int launch_kernel(GpuDevice *device, GpuStream *stream, GpuKernel *kernel,
                         const Launch *launch, int layers, const GpuBatch *batch, FlnError *error)
{
    delay();
    return state.emulation.omits_kernels
               ? state.real->launch(device, stream, state.empty, &empty_launch, 1, batch, error)
               : state.real->launch(device, stream, kernel, launch, layers, batch, error);
}

static int launch_graph(GpuDevice *device, GpuStream *stream, GpuGraph *graph, FlnError *error)
{
    delay();
    return state.real->launch_graph(device, stream, graph, error);
}

static int record(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    const int64_t time = *due(stream);
    *due(event) = time;
    return state.real->record(device, stream, event, error);
}

static int follow(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    const int64_t time = *due(event);
    int64_t *own = due(stream);
    *own = FFMAX(*own, time);
    return state.real->follow(device, stream, event, error);
}

static int poll_event(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error)
{
    const int has_happened = state.real->poll(device, event, wait, error);
    if (has_happened <= 0)
        return has_happened;
    spin_until(wait ? *due(event) : 0);
    return now_ns() >= *due(event);
}

int emulation_begin(Gpu *gpu, const Emulation *emulation, FlnError *error)
{
    if (emulation->delay <= 0 && emulation->link_rate <= 0 && !emulation_spoils(emulation))
        return 0;
    TRY(gpu_enter(gpu, error));
    const int status = GPU_CALL(gpu, find_kernel, &empty_launch, &state.empty, error);
    gpu_leave(gpu);
    TRY(status);
    state.emulation = *emulation;
    state.gpu = gpu;
    state.real = gpu->backend;
    state.handles = 0;
    state.backend = *gpu->backend;
    state.backend.copy = copy_memory;
    state.backend.launch = launch_kernel;
    state.backend.launch_graph = launch_graph;
    if (emulation->link_rate > 0) {
        state.backend.finish_stream = finish_stream;
        state.backend.record = record;
        state.backend.follow = follow;
        state.backend.poll = poll_event;
    }
    gpu->backend = &state.backend;
    return 0;
}

void emulation_end(void)
{
    if (state.gpu)
        state.gpu->backend = state.real;
    state.gpu = NULL;
    state.link_free[COPY_UP] = state.link_free[COPY_DOWN] = 0;
}
