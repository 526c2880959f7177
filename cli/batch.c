#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>

#include "base/text.h"
#include "cli/batch_list.h"
#include "cli/batch_segments.h"
#include "cli/commands.h"
#include "encode/fate.h"
#include "pipeline/route/placement.h"
#include "pipeline/transcode/transcode.h"

typedef enum Outcome {
    OUTCOME_LEFT, /* by an interruption */
    OUTCOME_DONE,
    OUTCOME_SKIPPED,
    OUTCOME_FAILED,
    OUTCOME_COUNT
} Outcome;

static const char *const outcome_names[OUTCOME_COUNT] = {"left", "done", "skipped", "failed"};

typedef struct Result {
    const Entry *entry;
    Outcome outcome;
    char *reason;     /* of a failure */
    json_t *warnings; /* an array, or NULL */
} Result;

typedef struct Batch {
    const Job *job;
    bool replaces;
    EntryList list;
    Result *results;
    GpuStarter starter;
    int jobs; /* at a time */
    int part, parts, share;
    atomic_int workers, taken, finished;
} Batch;

static int on_progress(void *opaque, const FlnProgress *progress)
{
    (void)opaque, (void)progress;
    return console_interrupted;
}

static void keep_warning(Result *result, const char *text)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    json_t *warning = json_text(text), *kept;
    size_t index;
    bool is_new = true;
    json_array_foreach(result->warnings, index, kept)
        is_new &= !json_equal(kept, warning);
    if (is_new)
        result->warnings = json_plus(result->warnings ? result->warnings : json_array(), warning);
    else
        json_decref(warning);
    pthread_mutex_unlock(&lock);
}

static void on_message(void *opaque, FlnLevel level, const char *text)
{
    Result *result = opaque;
    console_log.callbacks.message(result->entry->input, level, text);
    if (level != FLN_LEVEL_NOTICE)
        keep_warning(result, text);
}

/* Changes the job, which is the entry's own copy. */
static int run_job(Batch *batch, Job *job, Result *result, FlnError *error)
{
    const Entry *entry = result->entry;
    const FlnCallbacks callbacks = {result, on_message, on_progress};
    Segments segments;
    int status = segments_open(&segments, job, &batch->list, entry->output, error);
    /* The next run does the file from its start, and could take a partial one for an output. */
    if (status >= 0)
        status = transcode_run(&(SessionRequest){job, entry->input, entry->output, NULL, &callbacks,
                                                 &batch->starter, .drops_partial = true,
                                                 .has_company = batch->jobs > 1,
                                                 .on_member = {segments_note, &segments}},
                               NULL, error);
    return segments_close(&segments, status, error);
}

static int transcode_entry(Batch *batch, Result *result, FlnError *error)
{
    const Entry *entry = result->entry;
    if (entry->conflict)
        return fail(error, AVERROR(EEXIST),
                    "%s would also be the output of %s. Rename one of them.", entry->output,
                    entry->conflict);
    if (entry->output_is_input)
        return fail(error, AVERROR(EEXIST),
                    "its output, %s, is one of the inputs. Choose another --out.", entry->output);
    char folder[PATH_MAX];
    av_strlcpy(folder, entry->output, sizeof folder);
    *strrchr(folder, '/') = 0;
    TRY(folder_create(folder, error));
    temporary_remove_stale(entry->output);
    /* A copy, since a session marks the options that it has used. */
    Job *job = av_memdup(batch->job, sizeof *job);
    if (!job)
        return fail_memory(error);
    const int status = run_job(batch, job, result, error);
    av_free(job);
    return status;
}

/* A single file has its name only when it is complete. A playlist has it from the start. */
static bool is_finished(const Entry *entry)
{
    struct stat info;
    return !entry->conflict && !entry->output_is_input && !stat(entry->output, &info) &&
           S_ISREG(info.st_mode) && info.st_size && !segments_are_unfinished(entry->output);
}

static void process(Batch *batch, int worker, int index)
{
    const Entry *entry = &batch->list.entries[index];
    Result *result = &batch->results[index];
    result->entry = entry;
    console_set_subject(worker, entry->input);
    FlnError error;
    const bool skips = !batch->replaces && is_finished(entry);
    const int status = skips ? 0 : transcode_entry(batch, result, &error);
    if (status == AVERROR_EXIT) {
        console_say("%s: %s", entry->input, error.message);
        return;
    }
    result->outcome = status < 0 ? OUTCOME_FAILED : skips ? OUTCOME_SKIPPED : OUTCOME_DONE;
    result->reason = status < 0 ? av_strdup(error.message) : NULL;
    const int finished = ++batch->finished;
    if (status < 0)
        console_say("[%d/%d] failed: %s: %s", finished, batch->share, entry->input, error.message);
    else if (console_is_chatty())
        console_say("[%d/%d] %s: %s", finished, batch->share, outcome_names[result->outcome],
                    entry->output);
}

static void *work(void *opaque)
{
    Batch *batch = opaque;
    const int worker = batch->workers++;
    for (int turn; !console_interrupted && (turn = batch->taken++) < batch->share;)
        process(batch, worker, batch->part - 1 + turn * batch->parts);
    return NULL;
}

static int summarise(const Batch *batch, bool as_json, FlnError *error)
{
    int counts[OUTCOME_COUNT] = {[OUTCOME_FAILED] = batch->list.unreadable};
    json_t *files = json_array();
    for (int i = batch->part - 1; i < batch->list.count; i += batch->parts) {
        const Entry *entry = &batch->list.entries[i];
        const Result *result = &batch->results[i];
        counts[result->outcome]++;
        files = json_plus(
            files, json_pack("{s:o,s:o,s:s,s:o*,s:O*}", "input", json_text(entry->input), "output",
                             json_text(entry->output), "outcome", outcome_names[result->outcome],
                             "reason", result->reason ? json_text(result->reason) : NULL,
                             "warnings", result->warnings));
    }
    json_t *document = json_with(json_document(), "files", files);
    for (int i = 0; i < OUTCOME_COUNT; i++)
        document = json_with(document, outcome_names[i], json_integer(counts[i]));
    if (as_json)
        TRY(print_json(document, error));
    else
        json_decref(document);
    if (console_is_chatty() || counts[OUTCOME_FAILED])
        console_say("%d done, %d skipped as finished, %d failed; %d other files are not video.",
                    counts[OUTCOME_DONE], counts[OUTCOME_SKIPPED], counts[OUTCOME_FAILED],
                    batch->list.ignored);
    for (int i = 0; i < batch->list.count; i++)
        if (batch->results[i].outcome == OUTCOME_FAILED)
            console_say("  failed: %s", batch->list.entries[i].input);
    if (console_interrupted)
        return fail(error, AVERROR_EXIT, "interrupted. The same command goes on from here.");
    return counts[OUTCOME_FAILED] ? fail(error, AVERROR_EXTERNAL, "%s", "") : 0;
}

/* Once, rather than as the same failure for every file. */
static int check_chain(Batch *batch, FlnError *error)
{
    FlnChain *chain;
    Gpu *gpu;
    if (spec_branches(job_chain(batch->job)) || job_has_graph(batch->job))
        return 0;
    TRY(chain_open(
        &chain,
        &(ChainConfig){job_chain(batch->job), batch->job->settings, .starter = &batch->starter},
        error));
    const int status = chain_demands_gpu(chain) ? starter_get(&batch->starter, &gpu, error) : 0;
    if (status < 0)
        placement_blame(chain_spec(chain), &batch->job->settings, error);
    fln_chain_close(&chain);
    return status;
}

static int check_extension(Job *job, const char *extension, FlnError *error)
{
    char name[64] = "out.";
    av_strlcat(name, extension, sizeof name);
    const bool has_format =
        flags_get(&job->output_flags, "f", NULL, NULL) || av_guess_format(NULL, name, NULL);
    if (!*extension || strchr(extension, '/') || !has_format)
        return fail_usage(error, "--ext takes a format's extension, such as mkv; not \"%s\".",
                          extension);
    return 0;
}

static int run_batch(Batch *batch, Job *job, FlnError *error)
{
    const char *out = job_own(job, "out"), *extension = job_own(job, "ext");
    batch->jobs = 1;
    if (!out || !*out || !job->name_count || job->input)
        return fail_usage(error, "batch takes folders or files, without -i, and --out DIR, as in: "
                                 "framelane batch tapes -vf denoise --out clean");
    if (extension && *extension == '.')
        extension++;
    TRY(extension ? check_extension(job, extension, error) : 0);
    TRY(job_own(job, "jobs")
            ? parse_int("--jobs", job_own(job, "jobs"), 1, MAX_WORKERS, &batch->jobs, error)
            : 0);
    TRY(parse_part(job_own(job, "part"), &batch->part, &batch->parts, error));
    TRY(check_encoder_names(&job->output_flags, error));
    TRY(check_chain(batch, error));
    TRY(list_entries(&batch->list, job, out, extension, error));
    if (!batch->list.count && !batch->list.unreadable)
        return fail(
            error, AVERROR(ENOENT),
            "there is no video file there. Name a file itself if its extension is unusual.");
    if (!(batch->results = av_calloc((size_t)batch->list.count + 1, sizeof *batch->results)))
        return fail_memory(error);
    batch->replaces = flags_get(&job->output_flags, "y", NULL, NULL);
    batch->share = (batch->list.count - batch->part + batch->parts) / batch->parts;

    console_catch_signals();
    pthread_t threads[MAX_WORKERS];
    int started = 0, failure = 0;
    while (started < batch->jobs &&
           !(failure = pthread_create(&threads[started], NULL, work, batch)))
        started++;
    if (!started)
        return check(error, AVERROR(failure), "start a thread");
    while (started)
        pthread_join(threads[--started], NULL);
    return summarise(batch, job_own(job, "json"), error);
}

static int run(Job *job, FlnError *error)
{
    Batch batch = {job, .starter = starter_for(job->settings.gpu)};
    batch.starter.is_shared = true;
    const int status = run_batch(&batch, job, error);
    for (int i = 0; batch.results && i < batch.list.count; i++) {
        av_free(batch.results[i].reason);
        json_decref(batch.results[i].warnings);
    }
    av_free(batch.results);
    free_entries(&batch.list);
    starter_close(&batch.starter);
    return status;
}

const Command batch_command = {
    "batch", "out=,ext=,jobs=,part=,strict,json",
    "Usage: framelane batch DIR_OR_FILES... [transcode options] --out DIR\n"
    "\n"
    "Transcodes every video in the folders, keeping their structure. It skips outputs that exist\n"
    "(-y does them again), goes on past a bad file, and exits with 1 if any failed.\n"
    "  --ext EXT    the outputs' extension; by default each input's own\n"
    "  --jobs N     how many files at a time\n"
    "  --part K/N   only the Kth of N shares of the files\n"
    "  --json       the outcome for each file, on standard output\n"
    "\n"
    "Example: framelane batch tapes -vf deinterlace,denoise -crf 20 --ext mkv --out clean\n",
    run, "place,gpu,threads,isa,without,like-ffmpeg,*"};
