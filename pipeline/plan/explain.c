#include "pipeline/plan/explain.h"

#include <math.h>
#include <stdio.h>

#include "pipeline/route/placement.h"

static json_t *describe_format(const VideoFormat *format)
{
    return json_sprintf("%dx%d %s", format->width, format->height,
                        av_get_pix_fmt_name(format->pix_fmt));
}

json_t *explain_placement(const Route *route, const Placement *placement, const char *reason)
{
    static const char *const kinds[] = {"stage", "libavfilter", "conversion", "analysis"};
    json_t *stages = json_array(), *lavfi = json_array();
    for (int i = 0; i < route->count; i++) {
        const Step *step = &route->steps[i];
        stages = json_plus(
            stages,
            json_pack("{s:s,s:o,s:s*,s:s,s:b,s:s,s:o,s:o}", "name", step->name, "options",
                      json_text(step->kind == STEP_CONVERT ? "" : step->arguments), "from",
                      step->plain_name, "kind", kinds[step->kind], "implied",
                      step->position == IMPLIED, "device", device_name(placement->devices[i]),
                      "input", describe_format(&step->in), "output", describe_format(&step->out)));
        if (step->kind == STEP_LAVFI && step->position != IMPLIED)
            lavfi = json_plus(lavfi, json_string(step->name));
    }
    char letters[MAX_STAGES + 1];
    placement_letters(route, placement, letters);
    return json_merged(json_document(),
                       json_pack("{s:s,s:s,s:o,s:o,s:o,s:o,s:s}", "kind", "plan", "placement",
                                 letters, "libavfilter", lavfi, "input",
                                 describe_format(&route->in), "output",
                                 describe_format(&route->out), "stages", stages, "reason", reason));
}

const char *explain_lack_of_choice(const Route *route, const Placement *given, bool has_gpu)
{
    for (int i = 0; i < route->count; i++)
        if (!given->devices[i])
            return has_gpu ? NULL : "There is no usable GPU, so everything runs on the CPU.";
    return "The pins, --place and the filters themselves leave nothing to choose.";
}

/* Without printf's decimal mark, which follows the locale. */
static const char *in_ms(double seconds, char text[32])
{
    const int64_t microseconds = llround(fmin(seconds, 1e6) * 1e6);
    if (microseconds < 1000)
        (void)snprintf(text, 32, "0.%03d ms", (int)microseconds);
    else
        (void)snprintf(text, 32, "%" PRId64 ".%d ms", (microseconds + 50) / 1000,
                       (int)((microseconds + 50) / 100 % 10));
    return text;
}

#define MS(seconds) in_ms(seconds, (char[32]){0})

static double link_time(const Prediction *prediction)
{
    return prediction->load[RESOURCE_UPLOAD] + prediction->load[RESOURCE_DOWNLOAD];
}

/* Says what moving this step alone would do. */
static json_t *reason_for_step(const Model *model, const Placement *given,
                               const Placement *placement, const Prediction *now, int index)
{
    const Step *step = &model->route->steps[index];
    const char *name = step->name;
    const bool is_gpu = placement->devices[index] == DEVICE_GPU;
    if (step->passes_frames)
        return json_sprintf("%s touches no pixel, and runs where the frames are.", name);
    if (!step->stage)
        return json_sprintf("%s runs only on the CPU.", name);
    if (given->devices[index])
        return json_sprintf("%s is on the %s as asked.", name, is_gpu ? "GPU" : "CPU");
    if (!model->profile->gpu.name[0])
        return json_sprintf("%s stays on the CPU: there is no usable GPU.", name);
    Placement moved = *placement;
    placement_move(model->route, &moved, index, is_gpu ? DEVICE_CPU : DEVICE_GPU);
    Prediction then;
    model_predict(model, &moved, &then);
    const double here = now->step_seconds[index], there = then.step_seconds[index],
                 trip = link_time(&then) - link_time(now);
    if (is_gpu && trip > 0)
        return json_sprintf("%s goes to the GPU: it takes %s there, and on the CPU %s of a core "
                            "and %s more on the link.",
                            name, MS(here), MS(there), MS(trip));
    if (is_gpu)
        return json_sprintf("%s goes to the GPU: it takes %s there, and %s of a core.", name,
                            MS(here), MS(there));
    if (then.startup > now->startup && then.period < now->period * 0.97)
        return json_sprintf("%s stays on the CPU: the GPU would save %s a frame, too little to "
                            "repay the %s that starting the GPU takes.",
                            name, MS(now->period - then.period), MS(then.startup));
    if (trip > 0)
        return json_sprintf("%s stays on the CPU: it takes %s there, and the round trip %s.", name,
                            MS(here / model->settings.threads), MS(trip));
    return json_sprintf(
        "%s stays on the CPU: the cores have time for its %s while the GPU and the link are busy.",
        name, MS(here));
}

static json_t *reason_for_whole(const Model *model, const Placement *given,
                                const Placement *placement, const Prediction *now)
{
    const bool uses_gpu = placement_uses_gpu(model->route, placement);
    const char *no_choice =
        explain_lack_of_choice(model->route, given, model->profile->gpu.name[0]);
    if (no_choice)
        return json_string(no_choice);
    Placement other = *given;
    placement_fill(model->route, &other, uses_gpu ? DEVICE_CPU : DEVICE_GPU);
    Prediction then;
    model_predict(model, &other, &then);
    if (!uses_gpu && then.period < now->period * 0.97)
        return json_sprintf(
            "The clip is too short for the GPU: it would save %s a frame, and takes %s to start.",
            MS(now->period - then.period), MS(then.startup));
    return json_sprintf("A frame takes %s this way, and %s with every free stage on the %s.",
                        MS(now->period), MS(then.period), uses_gpu ? "CPU" : "GPU");
}

static json_t *describe_transits(const Prediction *prediction)
{
    json_t *list = json_array();
    for (const Transit *transit = prediction->transits;
         transit < prediction->transits + prediction->transit_count; transit++)
        list = json_plus(list, json_pack("{s:s,s:i,s:o,s:o}", "direction",
                                         transit->is_upload ? "upload" : "download", "before_stage",
                                         transit->before_step, "bytes",
                                         json_number(round(transit->bytes)), "predicted_ms",
                                         json_number(transit->seconds * 1e3)));
    return list;
}

json_t *explain_plan(const Model *model, const Placement *given, const Placement *placement)
{
    static const char *const resources[RESOURCE_COUNT] = {
        "the CPU stages", "the host's memory", "the chain's own thread",           "the upload",
        "the download",   "the kernels",       "the cores, which the codecs share"};
    const Profile *profile = model->profile;
    Prediction now;
    model_predict(model, placement, &now);
    json_t *plan = explain_placement(model->route, placement, ""), *stages = json_array();
    for (int i = 0; i < model->route->count; i++) {
        json_t *stage = json_copy(json_array_get(json_object_get(plan, "stages"), (size_t)i));
        stage = json_with(stage, "predicted_ms", json_number(now.step_seconds[i] * 1e3));
        stages = json_plus(
            stages, json_with(stage, "reason", reason_for_step(model, given, placement, &now, i)));
    }
    const bool is_endless = model->workload.frames <= 0;
    return json_merged(
        plan,
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:s,s:i,s:{s:o,s:o,s:b,s:o}}", "stages", stages,
                  "transfers", describe_transits(&now), "reason",
                  reason_for_whole(model, given, placement, &now), "predicted_fps",
                  json_number(1 / now.chain_period), "predicted_job_fps",
                  json_number(1 / now.period), "predicted_seconds",
                  json_number(is_endless ? NAN : now.seconds), "bottleneck",
                  resources[now.bottleneck], "threads", model->settings.threads, "machine", "name",
                  json_text(profile->name), "gpu", json_text(profile->gpu.name), "modelled",
                  profile->derivation[0] != 0, "derivation", json_text(profile->derivation)));
}
