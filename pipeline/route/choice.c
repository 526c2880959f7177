#include "pipeline/route/choice.h"

#include <string.h>

#include <libavfilter/avfilter.h>
#include <libavutil/avstring.h>

#include "pipeline/route/negotiate.h"

/* scale's are the kernels that are chosen to keep RGB pixels exact, or to be quick. */
bool filter_takes_any_format(const FilterSpec *filter)
{
    static const char *const kernels[] = {"area", "spline", "neighbor", "fast_bilinear"};
    if (filter->pin == DEVICE_GPU)
        return false;
    for (int i = 0; !strcmp(filter->name, "scale") && i < COUNT_OF(kernels); i++)
        if (strstr(filter->arguments, kernels[i]))
            return true;
    const StageClass *class = stage_find(filter->name);
    return (class && class->is_format_blind) || av_match_name(filter->name, "format,lut3d");
}

bool filter_joins_negotiation(const FilterSpec *filter, const Step *steps, int count,
                              bool next_negotiates)
{
    const bool is_format = !strcmp(filter->name, "format");
    if (is_format && next_negotiates && strchr(filter->arguments, '|'))
        return true;
    for (int i = count - 1; i >= 0 && steps[i].kind == STEP_LAVFI; i--) {
        const Step *step = &steps[i];
        if (!filter_passes_frames(step->name, step->arguments) &&
            (is_format || step_converts_freely(step) || !pix_fmt_is_native(step->in.pix_fmt)))
            return true;
    }
    return false;
}

bool filter_may_follow_libavfilter(const FilterSpec *filter, const Defaults *defaults)
{
    const StageClass *class = stage_find(filter->name);
    return defaults->filters_as_libavfilter && filter->pin != DEVICE_GPU && class &&
           class->has_lavfi_fallback && avfilter_get_by_name(filter->name);
}

bool filter_follows_libavfilter(const FilterSpec *filter, const VideoFormat *in)
{
    return !pix_fmt_is_native(pix_fmt_unpacked(in->pix_fmt)) || !strcmp(filter->name, "lut3d") ||
           (in->depth > 8 && av_match_name(filter->name, "eq,nlmeans,format,colormatrix"));
}

Want filters_want(const FilterSpec *filters, int count)
{
    for (; count && filter_passes_frames(filters->name, filters->arguments); count--)
        filters++;
    if (!count)
        return WANT_AS_CONSUMER;
    const char *arguments = filters->arguments;
    av_strstart(arguments, "pix_fmts=", &arguments);
    const enum AVPixelFormat named =
        !strcmp(filters->name, "format") ? av_get_pix_fmt(arguments) : AV_PIX_FMT_NONE;
    return (named != AV_PIX_FMT_NONE ? pix_fmt_is_rgb(named) : !strcmp(filters->name, "palettegen"))
               ? WANT_RGB
               : WANT_YUV;
}
