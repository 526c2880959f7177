#include "pipeline/plan/placing.h"

#include <libavutil/avstring.h>

#include "base/json.h"
#include "pipeline/plan/explain.h"
#include "pipeline/plan/vetting.h"
#include "pipeline/route/placement.h"

/* ---- Switches by hand ---- */

typedef struct Wish {
    Settings settings;
    bool demands_gpu;
    Placement placement; /* if there is a route */
} Wish;

static int read_wish(const Placing *placing, const char *place, Wish *wish, FlnError *error)
{
    *wish = (Wish){placing->context.settings};
    if (settings_set(&wish->settings, "place", place, error) < 0 ||
        !strcmp(wish->settings.place, "auto"))
        return fail_usage(error,
                          "--switch takes cpu, gpu, or one letter for each stage (c or g, as in "
                          "gccgg), not \"%s\".",
                          place);
    wish->settings.place_option = "--switch";
    TRY(placement_check(placing->spec, &wish->settings, &wish->demands_gpu, error));
    return placing->route
               ? placement_given(placing->route, &wish->settings, &wish->placement, error)
               : 0;
}

static int get_gpu(Placing *placing, const Settings *blamed, FlnError *error)
{
    const int status = starter_get(placing->starter, &placing->context.gpu, error);
    if (status < 0 && blamed)
        placement_blame(placing->spec, blamed, error);
    return status;
}

static int vet(const Placing *placing, Placement *placement, FlnError *error)
{
    return vet_placement(placing->context.gpu, placing->route, placement, placing->context.log,
                         error);
}

/* So that a job does not fail hours in, for something that could be seen at its start. */
static int check_switches(Placing *placing, FlnError *error)
{
    for (int i = 0; i < placing->switch_count; i++) {
        Wish wish;
        TRY(read_wish(placing, placing->switches[i].place, &wish, error));
        if (wish.demands_gpu)
            starter_begin(placing->starter);
        if (wish.demands_gpu && placing->route)
            TRY(get_gpu(placing, &wish.settings, error));
    }
    return 0;
}

int placing_switch(Placing *placing, const char *place, FlnError *error)
{
    Wish wish;
    TRY(read_wish(placing, place, &wish, error));
    if (placing->waiting)
        return AVERROR(EAGAIN);
    if (placing->engine) {
        if (placement_uses_gpu(placing->route, &wish.placement))
            TRY(get_gpu(placing, &wish.settings, error));
        Layout *layout;
        placer_stop(placing->placer);
        TRY(vet(placing, &wish.placement, error));
        TRY(engine_prepare(placing->engine, &wish.placement, placing->context.gpu, false, &layout,
                           error));
        placer_close(&placing->placer);
        layout_close(&placing->by_hand);
        placing->by_hand = layout;
    }
    placing->context.settings = wish.settings;
    placing->demands_gpu = wish.demands_gpu;
    return 0;
}

/* ---- Routes ---- */

int placing_begin(Placing *placing, FlnError *error)
{
    if (!(placing->made = json_array()))
        return fail_memory(error);
    TRY(placement_check(placing->spec, &placing->context.settings, &placing->demands_gpu, error));
    TRY(check_switches(placing, error));
    if (placing->demands_gpu)
        starter_begin(placing->starter);
    return 0;
}

bool placing_expect(Placing *placing, const Route *route, const Workload *workload)
{
    PlacerRequest request = {route, .context = &placing->context, *workload, placing->starter};
    Placer *placer = NULL;
    Placement first;
    FlnError ignored;
    const bool expects =
        !placing->switch_count &&
        placement_given(route, &placing->context.settings, &request.given, &ignored) >= 0 &&
        placer_open(&placer, &request, &first, &ignored) >= 0 && placer_expects_gpu(placer);
    if (expects)
        starter_begin(placing->starter);
    placer_close(&placer);
    return expects;
}

static int open_engine(Placing *placing, Placement *placement, FlnError *error)
{
    const bool uses_gpu = placement_uses_gpu(placing->route, placement);
    if (uses_gpu)
        TRY(get_gpu(placing, placing->demands_gpu ? &placing->context.settings : NULL, error));
    if (placing->context.reserves_memory)
        TRY(check_worth_trying(placing->context.gpu, error));
    TRY(vet(placing, placement, error));
    TRY(engine_open(&placing->engine, &placing->context, placing->route, placement, error));
    placing->has_used_gpu |= uses_gpu;
    placer_start(placing->placer, placing->engine);
    return 0;
}

int placing_open_route(Placing *placing, const Route *route, const Workload *workload,
                       FlnError *error)
{
    Context *context = &placing->context;
    placing->route = route;
    TRY(check_switches(placing, error));
    PlacerRequest request = {route, .context = context, *workload, placing->starter};
    TRY(placement_given(route, &context->settings, &request.given, error));
    Placement on_cpu = request.given, first;
    placement_fill(route, &on_cpu, DEVICE_CPU);
    if (placing->switch_count)
        request.given = on_cpu;
    request.workload.frames -= (double)placing->frames;
    TRY(placer_open(&placing->placer, &request, &first, error));

    /* Where the GPU is only the placer's choice, any failure to set it up leaves the CPU. */
    context->reserves_memory = !placing->demands_gpu && !placement_equals(&first, &on_cpu);
    const int status = open_engine(placing, &first, error);
    if (status >= 0 || !context->reserves_memory)
        return status;
    context->reserves_memory = false;
    if (context->gpu)
        spares_free(&context->gpu->spares);
    placer_do_without_gpu(placing->placer, error, &first);
    return open_engine(placing, &first, error);
}

void placing_close_route(Placing *placing)
{
    placer_close(&placing->placer);
    layout_close(&placing->by_hand);
    engine_close(&placing->engine);
    av_frame_free(&placing->waiting);
    placing->route = NULL;
}

void placing_close(Placing *placing)
{
    placing_close_route(placing);
    json_decref(placing->made);
}

/* ---- Frames ---- */

bool placing_has_room(const Placing *placing)
{
    return placing->engine && engine_has_room(placing->engine);
}

static int put(Placing *placing, AVFrame *frame, FlnError *error)
{
    const int64_t start = now_ns();
    const int status = engine_put(placing->engine, frame, error);
    if (placing->placer)
        placer_account(placing->placer, start, false);
    placing->frames += frame != NULL;
    return status;
}

/* Sets `next` and `reason`, or leaves no reason. */
static int find_switch(Placing *placing, FlnError *error)
{
    if (placing->switch_count && placing->switches->frame == placing->frames) {
        placing->switch_count--;
        TRY(placing_switch(placing, placing->switches++->place, error));
    }
    placing->next = &placing->by_hand;
    placing->reason = placing->by_hand  ? "asked for"
                      : placing->placer ? placer_advise(placing->placer, &placing->next)
                                        : NULL;
    return 0;
}

int placing_put(Placing *placing, AVFrame *frame, FlnError *error)
{
    const int status = frame ? find_switch(placing, error) : 0;
    if (status < 0) {
        av_frame_free(&frame);
        return status;
    }
    if (!frame || !(placing->reason || (placing->placer && placer_ends_probe(placing->placer))))
        return put(placing, frame, error);
    placing->waiting = frame;
    placing->paused_at = now_ns();
    return engine_pause(placing->engine, error);
}

static int record_switch(Placing *placing, FlnError *error)
{
    char letters[MAX_STAGES + 1];
    placement_letters(placing->route, engine_placement(placing->engine), letters);
    trace_switch(placing->context.timings->trace, letters, placing->reason, placing->paused_at,
                 now_ns());
    json_t *record =
        json_pack("{s:I,s:s,s:s,s:f}", "frame", (json_int_t)placing->frames, "placement", letters,
                  "reason", placing->reason, "seconds", seconds_since(placing->paused_at));
    return json_array_append_new(placing->made, record) ? fail_memory(error) : 0;
}

static int finish_switch(Placing *placing, FlnError *error)
{
    TRY(engine_switch(placing->engine, placing->next, error));
    if (engine_gpu(placing->engine)) {
        placing->context.gpu = engine_gpu(placing->engine);
        placing->has_used_gpu |=
            placement_uses_gpu(placing->route, engine_placement(placing->engine));
    }
    TRY(record_switch(placing, error));
    layout_close(&placing->by_hand);
    if (placing->placer)
        placer_switched(placing->placer);
    return 0;
}

static int end_pause(Placing *placing, FlnError *error)
{
    if (!placing->reason && placing->placer)
        placing->reason = placer_judge_probe(placing->placer);
    if (placing->reason)
        TRY(finish_switch(placing, error));
    else
        engine_unpause(placing->engine);
    AVFrame *frame = placing->waiting;
    placing->waiting = NULL;
    return put(placing, frame, error);
}

int placing_take(Placing *placing, AVFrame **frame, FlnError *error)
{
    for (;;) {
        const int64_t start = now_ns();
        const int status = engine_take(placing->engine, frame, error);
        if (placing->placer)
            placer_account(placing->placer, start, status >= 0);
        if (status != AVERROR(EAGAIN) || !placing->waiting)
            return status;
        TRY(end_pause(placing, error));
    }
}

json_t *placing_explain(const Placing *placing)
{
    return placing->placer ? placer_explain(placing->placer)
                           : explain_placement(placing->route, engine_placement(placing->engine),
                                               "The placement was switched by hand.");
}
