#include "pipeline/route/step_graph.h"

#include "base/compat.h"

int step_graph_begin(StepGraph *graph, const VideoFormat *in, int threads, DryRun dry_run,
                     FlnError *error)
{
    if (!(graph->graph = lavfi_graph_alloc(dry_run)) ||
        !(graph->graph->scale_sws_opts = av_strdup("flags=bicubic+accurate_rnd+bitexact")))
        return fail_memory(error);
    graph->graph->nb_threads = threads;
    return lavfi_add_source(graph->graph, in, &graph->source, error);
}

int step_graph_demand(AVFilterContext **last, const char *formats, FlnError *error)
{
    return *formats ? lavfi_append(last, AVMEDIA_TYPE_VIDEO, "format", formats, error) : 0;
}

int step_graph_open(StepGraph *graph, const Step *step, int threads, DryRun dry_run,
                    FlnError *error)
{
    const bool converts = step->kind == STEP_CONVERT;
    if (DITHER_DEPENDS_ON_THREADS && converts && step->out.depth < step->in.depth)
        threads = 1;
    TRY(step_graph_begin(graph, &step->in, threads, dry_run, error));
    AVFilterContext *last = graph->source;
    TRY(step_graph_demand(&last, step->agreed.in, error));
    TRY(lavfi_append(&last, AVMEDIA_TYPE_VIDEO, converts ? "scale" : step->name, step->arguments,
                     error));
    graph->filter = last;
    TRY(step_graph_demand(
        &last, converts ? av_get_pix_fmt_name(step->out.pix_fmt) : step->agreed.out, error));
    const int status = lavfi_finish(last, &graph->sink, error);
    if (status < 0)
        error_prefix(error, "%s", step->name);
    return status;
}
