#include "pipeline/advice.h"

#include <libavutil/avstring.h>

static bool deinterlaces(const Step *step)
{
    if (step->stage)
        return step->stage->deinterlaces;
    return av_match_name(step->name, "yadif,bwdif,w3fdif,estdif,nnedi,kerndeint,fieldmatch");
}

/* Whether an output row depends on rows of the other field, or on the frame before. */
static bool mixes_fields(const Step *step)
{
    const Stage *stage = step->stage;
    if (!stage)
        return av_match_name(step->name, "hqdn3d,nlmeans,unsharp,cas,gblur,boxblur,avgblur,"
                                         "smartblur,atadenoise,vaguedenoiser,bm3d,median");
    if (stage->result_size || step->in.height != step->out.height)
        return false;
    for (int plane = 0; plane < stage->in.planes; plane++)
        if (stage->rows[plane] && (stage->radius[plane] || stage->state_size))
            return true;
    return av_match_name(step->name, "hqdn3d,nlmeans,unsharp,cas");
}

static bool scales_height(const Step *step)
{
    return step->in.height != step->out.height && av_match_name(step->name, "scale,zscale");
}

static const char *written_name(const Step *step)
{
    return step->plain_name ? step->plain_name : step->name;
}

void advise_on_order(const Route *route, const Log *log)
{
    const Step *end = route->steps + route->count, *deinterlacer = route->steps;
    while (deinterlacer < end && !deinterlaces(deinterlacer))
        deinterlacer++;
    for (const Step *step = route->steps; step < deinterlacer; step++) {
        if (deinterlacer < end && (mixes_fields(step) || scales_height(step)))
            log_warning(log,
                        "%s comes before %s, so it %s that the deinterlacer needs, and the picture "
                        "suffers. Put %s first.",
                        written_name(step), written_name(deinterlacer),
                        scales_height(step) ? "resamples the rows" : "blends the two fields",
                        written_name(deinterlacer));
        else if (step->in.interlaced && mixes_fields(step))
            log_warning(
                log,
                "the video is interlaced, and %s blends its two fields. Put \"deinterlace\" "
                "before it.",
                written_name(step));
    }
}
