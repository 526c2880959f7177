#include "pipeline/transcode/run_report.h"

#include <string.h>

#include "base/json.h"

/* A failed write shows when the report is printed, and does not cost the output. */
static int write_row(FILE **stats, const json_t *row, FlnError *error)
{
    const bool is_first = !*stats;
    TRY(is_first ? file_create_scratch(stats, error) : 0);
    (void)fputs(is_first ? "    " : ",\n    ", *stats);
    return json_dumpf(row, *stats, JSON_DIGITS) && !ferror(*stats) ? fail_memory(error) : 0;
}

static int keep_row(void *opaque, const json_t *row, FlnError *error)
{
    Session *session = opaque;
    pthread_mutex_lock(&session->stats_lock);
    const int status = write_row(session->request.stats, row, error);
    pthread_mutex_unlock(&session->stats_lock);
    return status;
}

/* The first input and the first chain have the trace's own rows. An encoder has its chain's. */
static int share_trace(Session *session, Trace *trace, FlnError *error)
{
    for (int i = 0; i < session->input_count; i++) {
        Node *reader = session->inputs[i]->reader;
        if (reader && !(reader->trace = i ? trace_add_process(trace, "input", i) : trace))
            return fail_memory(error);
    }
    for (int i = 0; i < session->chain_count; i++) {
        ChainNode *chain = session->chains[i];
        Trace *own = chain_timings(chain->chain)->trace =
            i ? trace_add_process(trace, "chain", i) : trace;
        if (!own)
            return fail_memory(error);
        if (chain->track)
            chain->node.wires->ports->consumer->trace = own;
    }
    return 0;
}

int run_report_prepare(Session *session, RunFacts *facts, FlnError *error)
{
    Job *job = session->set.job;
    const char *trace = job_own(job, "trace"), *report = job_own(job, "report");
    const bool reports = report || job_own(job, "json");
    TRY(report ? file_check_writable(report, error) : 0);
    for (int i = 0; i < session->chain_count; i++) {
        FlnChain *chain = session->chains[i]->chain;
        chain_timings(chain)->time_every_batch = trace || reports;
        chain_metrics(chain)->sink = reports && session->request.stats ? keep_row : NULL;
        chain_metrics(chain)->opaque = session;
    }
    TRY(trace ? trace_open(&facts->trace, trace, error) : 0);
    return trace ? share_trace(session, facts->trace, error) : 0;
}

/* These give NULL if out of memory. */

/* "chains", and what they amount to: the letters and switches of all, and the plan of the first
 * that has filters. */
static json_t *describe_chains(const Session *session)
{
    json_t *chains = json_array(), *switches = json_array(), *main = json_null(), *change;
    AVBPrint letters;
    av_bprint_init(&letters, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (int i = 0; i < session->chain_count; i++) {
        const ChainNode *node = session->chains[i];
        json_t *plan = chain_plan(node->chain);
        if (!i || (node->spec.count && !letters.len)) {
            json_decref(main);
            main = json_incref(plan);
        }
        av_bprintf(&letters, "%s", json_text_at(plan, "placement"));
        chains = json_plus(chains,
                           json_pack("{s:o,s:o}", "filters", chain_node_text(node), "plan", plan));
        size_t index;
        json_array_foreach(chain_switches(node->chain), index, change)
            switches = json_plus(switches, json_with(json_copy(change), "chain", json_integer(i)));
    }
    json_t *described = json_pack("{s:s,s:o,s:o,s:o}", "placement",
                                  av_bprint_is_complete(&letters) ? letters.str : NULL, "plan",
                                  main, "switches", switches, "chains", chains);
    av_bprint_finalize(&letters, NULL);
    return described;
}

static json_t *describe_files(const Session *session)
{
    json_t *inputs = json_array(), *outputs = json_array();
    for (int i = 0; i < session->input_count; i++)
        inputs =
            json_plus(inputs, json_pack("{s:o,s:I}", "name", json_text(session->inputs[i]->name),
                                        "frames", (json_int_t)session->inputs[i]->source.frames));
    for (int i = 0; i < session->output_count; i++) {
        const Output *output = &session->outputs[i].output;
        outputs = json_plus(
            outputs, json_pack("{s:o,s:I}", "name", json_text(output->request.name), "frames",
                               (json_int_t)(output->video ? output->video->frames : 0)));
    }
    return json_pack("{s:o,s:o}", "inputs", inputs, "outputs", outputs);
}

/* A role is as busy as its busiest thread. The split has the sum of them. */
static json_t *describe_time(const Session *session)
{
    static const char *const roles[] = {"decode", "chain", "encode", "other_tracks"};
    int64_t most[ROLE_COUNT] = {0}, sum[ROLE_COUNT] = {0};
    for (int i = 0; i < session->set.count; i++) {
        const Node *node = session->set.nodes[i];
        most[node->role] = FFMAX(most[node->role], node->busy_ns);
        sum[node->role] += node->busy_ns;
    }
    json_t *busy = json_object();
    int slowest = 0;
    for (int role = 0; role < ROLE_COUNT; role++) {
        busy = json_with(busy, roles[role], json_number(seconds_of(most[role])));
        slowest = most[role] > most[slowest] ? role : slowest;
    }
    Timings timings = {0};
    for (int i = 0; i < session->chain_count; i++)
        timings_add(&timings, chain_timings(session->chains[i]->chain), i);
    json_t *time = json_merged(json_pack("{s:o,s:s}", "busy", busy, "bottleneck", roles[slowest]),
                               timings_json(&timings, 1));
    json_t *codecs = json_pack("{s:f,s:f}", "decode", seconds_of(sum[ROLE_DECODE]), "encode",
                               seconds_of(sum[ROLE_ENCODE]));
    return json_with(time, "split", json_merged(json_copy(json_object_get(time, "split")), codecs));
}

static json_t *summarise(const Session *session, const RunFacts *facts)
{
    const VideoEncoder *video = session_first_video(session);
    const double seconds = seconds_since(facts->start);
    const int64_t frames = video ? video->frames : 0;
    int64_t decoded = 0;
    for (int i = 0; i < session->input_count; i++)
        decoded = FFMAX(decoded, session->inputs[i]->source.frames);
    decoded = decoded ? decoded : frames;
    json_t *report =
        json_pack("{s:s,s:o,s:o,s:b,s:I,s:I,s:f,s:f}", "kind", "report", "input",
                  json_text(session->input_count ? session->inputs[0]->name : ""), "output",
                  json_text(session->outputs->output.request.name), "already_done",
                  facts->was_finished, "frames_in", (json_int_t)decoded, "frames",
                  (json_int_t)frames, "seconds", seconds, "fps", (double)decoded / seconds);
    report = json_merged(json_merged(json_document(), report), describe_files(session));
    return json_merged(json_merged(report, describe_chains(session)), describe_time(session));
}

int run_report_describe(const Session *session, const RunFacts *facts, json_t **summary,
                        FlnError *error)
{
    for (int i = 0; i < session->chain_count; i++)
        TRY(metrics_flush(chain_metrics(session->chains[i]->chain), error));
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
