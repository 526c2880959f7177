#include "cli/console.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/md5.h>

#include "base/csv.h"
#include "base/lavfi.h"
#include "base/text.h"
#include "cli/keys.h"

enum { LINE = 2 * PATH_MAX, REMEMBERED = 64, DIGEST = 16, THREAD_NAME = 16 };

#define WORKER_PREFIX "batch "

atomic_bool console_interrupted;

static struct {
    pthread_mutex_t lock;
    int level;
    bool shows_status, has_status;
    bool is_ffmpegs; /* the status line ends in a return, and needs no terminal */
    atomic_int signal;
    uint8_t said[REMEMBERED][DIGEST];
    unsigned said_count;
    const char *_Atomic subjects[MAX_WORKERS];
} console = {PTHREAD_MUTEX_INITIALIZER, AV_LOG_INFO};

static _Thread_local bool is_describing; /* within av_dump_format() */

/* Names and tags come from files, and must not reach a terminal as commands. */
static void say_locked(char *text)
{
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n' && *c != '\t')
            *c = '?';
    (void)fprintf(stderr, "%s%s\n", console.has_status ? "\r\033[K" : "", text);
    console.has_status = false;
}

void console_say(const char *format, ...)
{
    char text[LINE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&console.lock);
    say_locked(text);
    pthread_mutex_unlock(&console.lock);
}

void console_status(const char *format, ...)
{
    char text[160];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&console.lock);
    if (console.shows_status && console.is_ffmpegs)
        (void)fprintf(stderr, "%s%s", text, text[0] && !strchr(text, '\n') ? "\r" : "");
    else if (console.shows_status && (text[0] || console.has_status))
        (void)fprintf(stderr, "\r%s\033[K", text);
    console.has_status = console.shows_status && !console.is_ffmpegs && text[0];
    pthread_mutex_unlock(&console.lock);
}

/* Drops a repeat of a recent message, such as a chain gives when it is rebuilt in mid-stream. */
static void say_once(char *text)
{
    uint8_t digest[DIGEST];
    av_md5_sum(digest, (const uint8_t *)text, strlen(text));
    pthread_mutex_lock(&console.lock);
    bool is_new = true;
    for (int i = 0; i < REMEMBERED; i++)
        is_new &= memcmp(console.said[i], digest, DIGEST) != 0;
    if (is_new) {
        memcpy(console.said[console.said_count++ % REMEMBERED], digest, DIGEST);
        say_locked(text);
    }
    pthread_mutex_unlock(&console.lock);
}

static void on_message(void *name, FlnLevel level, const char *message)
{
    if (console.level < (level == FLN_LEVEL_NOTICE ? AV_LOG_INFO : AV_LOG_WARNING))
        return;
    char text[LINE];
    (void)snprintf(text, sizeof text, "framelane: %s%s%s: %s", name ? (char *)name : "",
                   name ? ": " : "", level == FLN_LEVEL_NOTICE ? "note" : "warning", message);
    say_once(text);
}

const Log console_log = {{.message = on_message}};

/* A muxer that only tests a header has no name, which libavformat may turn into an empty one. */
static bool is_header_test(const AVFormatContext *muxer)
{
    return !muxer->url || !*muxer->url;
}

/* Damage is summed up once at the end, so what decoders and demuxers say of it waits for -v
 * verbose. Filters such as showinfo exist to print. */
static bool is_worth_showing(void *object, int level, const char *format)
{
    const AVClass *class = object ? *(const AVClass **)object : NULL;
    if (console.level > AV_LOG_INFO || level > console.level)
        return level <= console.level;
    /* Sound such as E-AC-3 has no fixed frame size, and MP4 then goes by each packet's length. */
    if (!class || strstr(format, "codec frame size is not set"))
        return false;
    const AVClassCategory category =
        class->get_category ? class->get_category(object) : class->category;
    if (category == AV_CLASS_CATEGORY_FILTER)
        return level <= AV_LOG_ERROR || !lavfi_is_silent(object);
    /* A parser's context counts as an encoder's. */
    const bool is_writing =
        (class == avcodec_get_class() ? av_codec_is_encoder(((AVCodecContext *)object)->codec)
                                      : category == AV_CLASS_CATEGORY_ENCODER) ||
        (category == AV_CLASS_CATEGORY_MUXER && class == avformat_get_class() &&
         !is_header_test(object));
    return is_writing && level <= AV_LOG_WARNING;
}

/* FFmpeg has one log for the whole process. A new thread takes its creator's name, and that is all
 * that ties a line to the worker whose file it is about. */
void console_set_subject(int worker, const char *name)
{
    char thread[THREAD_NAME];
    (void)snprintf(thread, sizeof thread, WORKER_PREFIX "%d", worker);
    (void)pthread_setname_np(pthread_self(), thread);
    console.subjects[worker] = name;
}

static const char *current_subject(void)
{
    char thread[THREAD_NAME];
    const char *number;
    int worker;
    FlnError ignored;
    const bool is_worker = !pthread_getname_np(pthread_self(), thread, sizeof thread) &&
                           av_strstart(thread, WORKER_PREFIX, &number) &&
                           parse_int("", number, 0, MAX_WORKERS - 1, &worker, &ignored) >= 0;
    return is_worker ? console.subjects[worker] : NULL;
}

static void on_ffmpeg_log(void *object, int level, const char *format, va_list arguments)
{
    static _Thread_local char line[LINE];
    if (!is_describing && !is_worth_showing(object, level & 0xff, format))
        return;
    const AVClass *class = object ? *(const AVClass **)object : NULL;
    if (!line[0] && class) {
        const char *subject = current_subject();
        if (subject)
            av_strlcatf(line, sizeof line, "%s: ", subject);
        const char *name = class->item_name ? class->item_name(object) : class->class_name;
        const size_t length = strlen(name) - (lavfi_is_silent(object) ? strlen(SILENT_SUFFIX) : 0);
        av_strlcatf(line, sizeof line, "[%.*s] ", (int)length, name);
    }
    const size_t used = strlen(line);
    (void)vsnprintf(line + used, sizeof line - used, format, arguments);
    char *last = strchr(line, 0) - 1;
    if (line[0] && (*last == '\n' || last == line + LINE - 2)) {
        *last = 0;
        if (is_describing)
            console_say("%s", line);
        else
            say_once(line);
        line[0] = 0;
    }
}

void console_describe_input(AVFormatContext *container, int index, const char *name)
{
    is_describing = console_is_chatty();
    av_dump_format(container, index, name, false);
    is_describing = false;
}

void console_start(void)
{
    console.shows_status = isatty(STDERR_FILENO);
    av_log_set_callback(on_ffmpeg_log);
    /* Both then come back as errors from the write, and the output is cleaned up. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

static void on_signal(int number)
{
    if (number == SIGALRM) {
        keys_close();
        _exit(128 + (console.signal ? console.signal : number));
    }
    /* One request can arrive twice: timeout(1) signals both its child and the child's group. */
    if (console.signal)
        return;
    console.signal = number;
    console_interrupted = true;
    /* Exit anyway in 1.8 s: after a transcode stops waiting for its threads, and within two. */
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {1, 800000}}, NULL);
}

void console_catch_signals(void)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    for (int i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction before;
        /* Under nohup, SIGHUP stays ignored. */
        if (caught[i] != SIGHUP ||
            (!sigaction(SIGHUP, NULL, &before) && before.sa_handler != SIG_IGN))
            sigaction(caught[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

int console_configure(Job *job, FlnError *error)
{
    static const char *const levels[] = {"quiet", "panic",   "fatal", "error", "warning",
                                         "info",  "verbose", "debug", "trace", NULL};
    Flags *flags = &job->output_flags;
    const char *level = flags_get(flags, "v", NULL, NULL);
    if (level && parse_int("-v", level, AV_LOG_QUIET, AV_LOG_TRACE, &console.level, error) < 0) {
        const int index =
            parse_choice("-v", strchr(level, '+') ? strrchr(level, '+') + 1 : level, levels, error);
        TRY(index);
        console.level = AV_LOG_QUIET + index * (AV_LOG_PANIC - AV_LOG_QUIET);
    }
    av_log_set_level(console.level);
    console.shows_status |= console.is_ffmpegs = job->defaults.talks_as_ffmpeg;
    console.shows_status =
        flags_get(flags, "stats", NULL, NULL) ||
        (console.shows_status && console_is_chatty() && !flags_get(flags, "nostats", NULL, NULL));
    return 0;
}

bool console_is_chatty(void)
{
    return console.level >= AV_LOG_INFO;
}

int console_finish(int status, const FlnError *error)
{
    FlnError unwritten;
    console_status("%s", "");
    if (status >= 0 && (fflush(stdout) || ferror(stdout))) {
        status = check(&unwritten, AVERROR(errno > 0 ? errno : EIO), "write to standard output");
        error = &unwritten;
    }
    if (status == AVERROR(EPIPE))
        return 128 + SIGPIPE;
    if (status < 0 && error->message[0] && console.level >= AV_LOG_PANIC)
        console_say("framelane: %s", error->message);
    if (status < 0 && console.signal)
        return 128 + console.signal;
    return status >= 0 ? 0 : status == FLN_ERROR_USAGE ? 2 : 1;
}

int print_csv(const json_t *rows, FlnError *error)
{
    AVBPrint csv;
    av_bprint_init(&csv, 0, AV_BPRINT_SIZE_UNLIMITED);
    csv_write(&csv, rows);
    const bool is_whole = av_bprint_is_complete(&csv);
    if (is_whole)
        (void)fputs(csv.str, stdout);
    av_bprint_finalize(&csv, NULL);
    return is_whole ? 0 : fail_memory(error);
}

int print_json(json_t *document, FlnError *error)
{
    char *text;
    TRY(json_to_text(document, &text, error));
    (void)fputs(text, stdout);
    av_free(text);
    return 0;
}
