#include "pipeline/engine/engine.h"

#include "pipeline/engine/gpu/transfer.h"

struct Engine {
    Context context;
    Common common;
    Carryover carryovers[MAX_STEPS];
    Layout *layout;
    Gpu *strays_gpu; /* once a switch has involved it */
    bool is_paused;
    int emptied;      /* links with nothing in flight, since the pause */
    AVFrame *waiting; /* with no segments, the frame on its way through */
    bool ended;
};

static int resume(Engine *engine, FlnError *error)
{
    const Layout *layout = engine->layout;
    engine->is_paused = false;
    for (const Link *link = layout->links; link < layout->links + layout->count; link++)
        if (link->is_group)
            TRY(link->segment->resume(link->segment, engine->carryovers, error));
    return 0;
}

int engine_open(Engine **opened, const Context *context, const Route *route,
                const Placement *placement, FlnError *error)
{
    Engine *engine = *opened = av_mallocz(sizeof *engine);
    if (!engine)
        return fail_memory(error);
    engine->context = *context;
    engine->common.route = route;
    for (int i = 0; i < route->count; i++)
        engine->carryovers[i].window.stage = route->steps[i].stage;
    int status = layout_open(&engine->layout, &engine->common, &engine->context, placement, error);
    if (status >= 0)
        status = resume(engine, error);
    if (status < 0)
        engine_close(opened);
    return status;
}

static bool link_has_room(const Link *link)
{
    return !link->input_ended && link->segment->has_room(link->segment);
}

static int link_put(Link *link, AVFrame *frame, FlnError *error)
{
    link->input_ended = !frame;
    return link->segment->put(link->segment, frame, error);
}

static int link_take(const Engine *engine, Link *link, AVFrame **frame, bool wait, FlnError *error)
{
    TRY(link->segment->take(link->segment, frame, wait, error));
    if (!engine->strays_gpu || !link->strays.format.planes)
        return 0;
    const int status = frame_bring(engine->strays_gpu,
                                   gpu_shares_frames(engine->strays_gpu, &engine->context.settings),
                                   link->to_gpu ? COPY_UP : COPY_DOWN, &link->strays, frame, error);
    if (status < 0)
        av_frame_free(frame);
    return status;
}

bool engine_has_room(const Engine *engine)
{
    const Layout *layout = engine->layout;
    return !engine->is_paused &&
           (layout->count ? link_has_room(layout->links) : !engine->waiting && !engine->ended);
}

int engine_put(Engine *engine, AVFrame *frame, FlnError *error)
{
    if (engine->layout->count)
        return link_put(engine->layout->links, frame, error);
    engine->waiting = frame;
    engine->ended = !frame;
    return 0;
}

/* Moves a frame, or the end, from one link to the next. Returns whether there was one. */
static int pass_on(const Engine *engine, Link *from, bool wait, FlnError *error)
{
    AVFrame *frame = NULL;
    const int status = link_take(engine, from, &frame, wait, error);
    if (status == AVERROR(EAGAIN))
        return 0;
    TRY(status == AVERROR_EOF ? 0 : status);
    TRY(link_put(from + 1, frame, error));
    return 1;
}

/* Moves whatever is ready, from the back so that room opens up. Returns whether anything moved. */
static int pass_ready_frames(const Engine *engine, FlnError *error)
{
    Link *links = engine->layout->links;
    int any = 0;
    for (int i = engine->layout->count - 2; i >= 0; i--) {
        for (int moved = 1; moved && link_has_room(&links[i + 1]); any |= moved)
            TRY(moved = pass_on(engine, &links[i], false, error));
    }
    return any;
}

/* In a pause, no more frames will reach this link. */
static int start_emptying(Engine *engine, int index, FlnError *error)
{
    engine->emptied = index;
    Segment *segment = index < engine->layout->count ? engine->layout->links[index].segment : NULL;
    return segment && segment->flush ? segment->flush(segment, error) : 0;
}

/* Waiting on the last link that is full always helps, since the one after it has room. In a pause,
 * the link that is being emptied counts as full. */
static int wait_for_link(Engine *engine, AVFrame **frame, FlnError *error)
{
    Link *links = engine->layout->links;
    const int last = engine->layout->count - 1, first = engine->is_paused ? engine->emptied : 0;
    int full = last;
    while (full > first && link_has_room(&links[full]))
        full--;
    const int status = full == last ? link_take(engine, &links[last], frame, true, error)
                                    : pass_on(engine, &links[full], true, error);
    const bool is_empty = full == last ? status == AVERROR(EAGAIN) : !status;
    if (is_empty && engine->is_paused && full == first)
        TRY(start_emptying(engine, first + 1, error));
    return full == last || status < 0 ? status : AVERROR(EAGAIN);
}

int engine_take(Engine *engine, AVFrame **frame, FlnError *error)
{
    const int count = engine->layout->count;
    if (!count) {
        *frame = engine->waiting;
        engine->waiting = NULL;
        return *frame ? 0 : engine->ended ? AVERROR_EOF : AVERROR(EAGAIN);
    }
    for (;;) {
        const int moved = pass_ready_frames(engine, error);
        TRY(moved);
        int status = link_take(engine, &engine->layout->links[count - 1], frame, false, error);
        if (status != AVERROR(EAGAIN))
            return status;
        if (moved)
            continue;
        if (engine->is_paused ? engine->emptied == count : engine_has_room(engine))
            return AVERROR(EAGAIN);
        if ((status = wait_for_link(engine, frame, error)) != AVERROR(EAGAIN))
            return status;
    }
}

int engine_prepare(Engine *engine, const Placement *placement, Gpu *gpu, bool reserves_memory,
                   Layout **layout, FlnError *error)
{
    Context context = engine->context;
    context.gpu = gpu;
    context.reserves_memory = reserves_memory;
    return layout_open(layout, &engine->common, &context, placement, error);
}

int engine_pause(Engine *engine, FlnError *error)
{
    engine->is_paused = true;
    return start_emptying(engine, 0, error);
}

void engine_unpause(Engine *engine)
{
    engine->is_paused = false;
}

int engine_switch(Engine *engine, Layout **layout, FlnError *error)
{
    Layout *old = engine->layout;
    for (const Link *link = old->links; link < old->links + old->count; link++)
        if (link->is_group)
            TRY(link->segment->suspend(link->segment, error));
    FFSWAP(Layout *, engine->layout, *layout);
    if (!engine->strays_gpu)
        engine->strays_gpu = old->context.gpu ? old->context.gpu : engine->layout->context.gpu;
    return resume(engine, error);
}

const Route *engine_route(const Engine *engine)
{
    return engine->common.route;
}

const Placement *engine_placement(const Engine *engine)
{
    return &engine->layout->placement;
}

Gpu *engine_gpu(const Engine *engine)
{
    return engine->strays_gpu;
}

int engine_burst(const Engine *engine)
{
    return engine->layout->burst;
}

void engine_close(Engine **closing)
{
    Engine *engine = *closing;
    if (!engine)
        return;
    layout_close(&engine->layout);
    common_close(&engine->common);
    for (int i = 0; i < MAX_STEPS; i++)
        carryover_close(&engine->carryovers[i]);
    av_frame_free(&engine->waiting);
    av_freep(closing);
}
