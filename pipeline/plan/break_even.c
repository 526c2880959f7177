#include "pipeline/plan/break_even.h"

#include <math.h>

#include "pipeline/plan/explain.h"
#include "pipeline/plan/search.h"
#include "pipeline/route/placement.h"

static bool chooses_gpu(const Model *model, const Placement *given, int exhaustive_steps)
{
    Placement best = *given;
    search_placement(model, &best, exhaustive_steps);
    return placement_uses_gpu(model->route, &best);
}

/* Every size in the chain grows in proportion, from 32x18 to 8192x4608. */
static json_t *flips_by_size(const Model *model, const Placement *given)
{
    /* An answer that does not last for BRIEF steps is a near tie, and not worth a line. */
    enum { STEPS_AN_OCTAVE = 8, STEPS = 8 * STEPS_AN_OCTAVE, BRIEF = 4 };
    const VideoFormat *in = &model->route->in;
    json_t *flips = json_array();
    bool before = false;
    for (int step = 0, latest = -BRIEF; step <= STEPS; step++) {
        const double side =
            sqrt(32 * 18 / format_pixels(in)) * exp2((double)step / STEPS_AN_OCTAVE);
        Model resized;
        FlnError ignored;
        if (model_open(&resized, model->profile, model->route, &model->settings, &model->workload,
                       side * side, &ignored) < 0) {
            json_decref(flips);
            return NULL;
        }
        const bool uses_gpu = chooses_gpu(&resized, given, EXHAUSTIVE_STEPS / 2);
        if (step && uses_gpu != before && step - latest < BRIEF) {
            json_array_remove(flips, json_array_size(flips) - 1);
            latest = -BRIEF;
        } else if (step && uses_gpu != before) {
            flips = json_plus(
                flips, json_pack("{s:i,s:i,s:s}", "width", (int)lround(in->width * side), "height",
                                 (int)lround(in->height * side), "then", uses_gpu ? "gpu" : "cpu"));
            latest = step;
        }
        before = uses_gpu;
    }
    return flips;
}

/* The shortest clip that goes to the GPU, or NAN. */
static double flip_by_length(const Model *model, const Placement *given)
{
    static const double LONGEST = 0x1p32;
    Model other = *model;
    double too_short = 0, long_enough = LONGEST;
    while (long_enough - too_short > 1) {
        other.workload.frames = floor((too_short + long_enough) / 2);
        *(chooses_gpu(&other, given, EXHAUSTIVE_STEPS) ? &long_enough : &too_short) =
            other.workload.frames;
    }
    return long_enough < LONGEST ? long_enough : NAN;
}

json_t *break_even_points(const Model *model, const Placement *given)
{
    const bool applies = model->profile->gpu.name[0] && !placement_uses_gpu(model->route, given) &&
                         !explain_lack_of_choice(model->route, given, true);
    const double frames = applies ? flip_by_length(model, given) : NAN;
    return json_pack("{s:b,s:o,s:o,s:o}", "applies", applies, "sizes",
                     applies ? flips_by_size(model, given) : json_array(), "frames",
                     json_number(frames), "seconds",
                     json_number(clip_seconds(model->route, frames)));
}
