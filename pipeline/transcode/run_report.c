#include "pipeline/transcode/run_report.h"

#include <string.h>

#include "base/json.h"

/* A failed write shows when the report is printed, and does not cost the output. */
static int keep_row(void *opaque, const json_t *row, FlnError *error)
{
    FILE **stats = opaque;
    const bool is_first = !*stats;
    TRY(is_first ? file_create_scratch(stats, error) : 0);
    (void)fputs(is_first ? "    " : ",\n    ", *stats);
    return json_dumpf(row, *stats, JSON_DIGITS) && !ferror(*stats) ? fail_memory(error) : 0;
}

int run_report_prepare(Session *session, FlnError *error)
{
    Timings *timings = chain_timings(session->chain);
    const char *trace = job_own(session->job, "trace");
    const char *report = job_own(session->job, "report");
    const bool reports = report || job_own(session->job, "json");
    TRY(report ? file_check_writable(report, error) : 0);
    timings->time_every_batch = trace || reports;
    if (reports && session->request.stats) {
        chain_metrics(session->chain)->sink = keep_row;
        chain_metrics(session->chain)->opaque = session->request.stats;
    }
    return trace ? trace_open(&timings->trace, trace, error) : 0;
}

/* NULL if out of memory. */
static json_t *summarise(const Session *session, const RunFacts *facts)
{
    static const char *const roles[] = {"decode", "chain", "encode", "other_tracks"};
    const Timings *timings = chain_timings(session->chain);
    const double seconds = seconds_since(facts->start);
    json_t *busy = json_object(), *plan = chain_plan(session->chain);
    int slowest = 0;
    for (int role = 0; role < ROLE_COUNT; role++) {
        busy = json_with(busy, roles[role], json_number(seconds_of(facts->busy[role])));
        slowest = facts->busy[role] > facts->busy[slowest] ? role : slowest;
    }
    json_t *report = json_pack(
        "{s:s,s:o,s:o,s:b,s:s,s:I,s:I,s:f,s:f,s:o,s:s,s:o,s:O}", "kind", "report", "input",
        json_text(session->output.request.input_name), "output",
        json_text(session->output.request.name), "already_done", facts->was_finished, "placement",
        json_text_at(plan, "placement"), "frames_in", (json_int_t)session->source.frames, "frames",
        (json_int_t)session->output.video.frames, "seconds", seconds, "fps",
        (double)session->source.frames / seconds, "busy", busy, "bottleneck", roles[slowest],
        "plan", plan, "switches", chain_switches(session->chain));
    report = json_merged(json_merged(json_document(), report), timings_json(timings, 1));
    json_t *codecs = json_pack("{s:f,s:f}", "decode", seconds_of(facts->busy[ROLE_DECODE]),
                               "encode", seconds_of(facts->busy[ROLE_ENCODE]));
    return json_with(report, "split",
                     json_merged(json_copy(json_object_get(report, "split")), codecs));
}

int run_report_describe(const Session *session, const RunFacts *facts, json_t **summary,
                        FlnError *error)
{
    TRY(metrics_flush(chain_metrics(session->chain), error));
    return (*summary = summarise(session, facts)) ? 0 : fail_memory(error);
}

static int copy_stats(FILE *to, FILE *stats, FlnError *error)
{
    char block[BUFSIZ];
    errno = 0;
    if (!fseeko(stats, 0, SEEK_SET))
        for (size_t size; (size = fread(block, 1, sizeof block, stats));)
            (void)fwrite(block, 1, size, to);
    return ferror(stats) || !feof(stats) ? fail_file(error, "keep the rows of stats in", "$TMPDIR")
                                         : 0;
}

int run_report_print(FILE *file, const void *opaque, FlnError *error)
{
    const RunReport *report = opaque;
    char *text;
    TRY(json_to_text(json_incref(report->summary), &text, error));
    (void)fwrite(text, 1, strlen(text) - (report->stats ? strlen("\n}\n") : 0), file);
    av_free(text);
    if (!report->stats)
        return 0;
    (void)fputs(",\n  \"stats\": [\n", file);
    TRY(copy_stats(file, report->stats, error));
    (void)fputs("\n  ]\n}\n", file);
    return 0;
}

void run_report_free(RunReport *report)
{
    json_decref(report->summary);
    if (report->stats)
        (void)fclose(report->stats);
    *report = (RunReport){0};
}

int check_after_output(int status, FlnError *error)
{
    if (status < 0)
        error_prefix(error, "the output is complete, but something else failed");
    /* Only the output's closed pipe ends the program without a word. */
    return status == AVERROR(EPIPE) ? AVERROR(EIO) : status;
}
