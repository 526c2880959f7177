#include "pipeline/engine/trace.h"

#include <pthread.h>
#include <stdio.h>

#include <libavutil/mem.h>

#include "base/clock.h"
#include "base/file.h"
#include "pipeline/route/settings.h"

/* The rows of the GPU's groups after the first come last. */
enum { FIRST_EXTRA_ROW = TRACK_WORKER + MAX_THREADS, GPU_ROWS = 3, MAX_EXTRA_GROUPS = 256 };

struct Trace {
    Trace *root, *next; /* the root's lock guards the file */
    int process;
    pthread_mutex_t lock;
    FILE *file;
    const char *path;
    int64_t origin;
    bool named[FIRST_EXTRA_ROW + GPU_ROWS * MAX_EXTRA_GROUPS];
};

int trace_open(Trace **opened, const char *path, FlnError *error)
{
    Trace *trace = av_mallocz(sizeof *trace);
    if (!trace)
        return fail_memory(error);
    const int status = file_open_stream(&trace->file, path, error);
    if (status < 0) {
        av_free(trace);
        return status;
    }
    trace->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    trace->root = trace;
    trace->process = 1;
    trace->path = path;
    trace->origin = now_ns();
    (void)fputs(
        "{\"format\":1,\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\","
        "\"args\":{\"name\":\"framelane\"}}",
        trace->file);
    *opened = trace;
    return 0;
}

Trace *trace_add_process(Trace *trace, const char *kind, int number)
{
    Trace *added = av_mallocz(sizeof *added);
    if (!added)
        return NULL;
    *added = (Trace){trace, trace->next, (trace->next ? trace->next : trace)->process + 1,
                     .file = trace->file, .origin = trace->origin};
    (void)fprintf(
        trace->file,
        ",\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"%s %d\"}}",
        added->process, kind, number);
    return trace->next = added;
}

int trace_gpu_row(TraceRow row, int group)
{
    return group ? FIRST_EXTRA_ROW + GPU_ROWS * ((group - 1) % MAX_EXTRA_GROUPS) + (int)row -
                       TRACK_UPLOAD
                 : (int)row;
}

static void name_track(Trace *trace, int track)
{
    static const char *const names[] = {"",           "decode",      "chain",        "encode",
                                        "GPU upload", "GPU compute", "GPU download", "placement"};
    (void)fprintf(trace->file,
                  ",\n{\"ph\":\"M\",\"pid\":%d,\"tid\":%d,\"name\":\"thread_name\","
                  "\"args\":{\"name\":\"",
                  trace->process, track);
    const int extra = track - FIRST_EXTRA_ROW;
    if (extra >= 0)
        (void)fprintf(trace->file, "%s %d", names[TRACK_UPLOAD + extra % GPU_ROWS],
                      extra / GPU_ROWS + 2);
    else if (track >= TRACK_WORKER)
        (void)fprintf(trace->file, "worker %d", track - TRACK_WORKER + 1);
    else
        (void)fputs(names[track], trace->file);
    (void)fputs("\"}}", trace->file);
    trace->named[track] = true;
}

/* As whole numbers, which no locale writes with a comma. */
static void put_microseconds(FILE *file, const char *key, int64_t ns)
{
    ns = ns < 0 ? 0 : ns;
    (void)fprintf(file, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

/* Names are those of filters that exist, and reasons are our own, so they need no escaping. */
static void put_span(Trace *trace, int track, const char *name, const char *placement,
                     const char *reason, int64_t start, int64_t end)
{
    if (!trace)
        return;
    pthread_mutex_lock(&trace->root->lock);
    if (!trace->named[track])
        name_track(trace, track);
    (void)fprintf(trace->file, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"name\":\"%s\"",
                  trace->process, track, name);
    put_microseconds(trace->file, "ts", start - trace->origin);
    put_microseconds(trace->file, "dur", end - start);
    if (placement)
        (void)fprintf(trace->file, ",\"args\":{\"placement\":\"%s\",\"reason\":\"%s\"}", placement,
                      reason);
    (void)fputc('}', trace->file);
    pthread_mutex_unlock(&trace->root->lock);
}

void trace_span(Trace *trace, int track, const char *name, int64_t start, int64_t end)
{
    put_span(trace, track, name, NULL, NULL, start, end);
}

void trace_switch(Trace *trace, const char *placement, const char *reason, int64_t start,
                  int64_t end)
{
    put_span(trace, TRACK_SWITCH, "switch", placement, reason, start, end);
}

int trace_close(Trace **closing, FlnError *error)
{
    Trace *trace = *closing;
    if (!trace)
        return 0;
    (void)fputs("\n]}\n", trace->file);
    const int status = file_close_stream(&trace->file, trace->path, error);
    pthread_mutex_destroy(&trace->lock);
    for (Trace *next; trace; trace = next) {
        next = trace->next;
        av_free(trace);
    }
    *closing = NULL;
    return status;
}
