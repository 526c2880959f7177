/* Failures and notices. A function that fails describes why, once, where the cause is known. */
#pragma once

#include <stdbool.h>

#include <framelane/framelane.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))
#define COUNT_OF(array)    ((int)(sizeof(array) / sizeof((array)[0])))

/* Returns from the caller if `call` fails. For code whose resources have an owner elsewhere. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int try_status = (call);                                                             \
        if (try_status < 0)                                                                        \
            return try_status;                                                                     \
    } while (0)

PRINTF_LIKE(2) void error_set(FlnError *error, const char *format, ...);
/* Puts "text: " before the message. */
PRINTF_LIKE(2) void error_prefix(FlnError *error, const char *format, ...);
PRINTF_LIKE(2) void error_append(FlnError *error, const char *format, ...);

/* The system says EAGAIN when it is out of threads, which a caller would take for "call again".
 * This makes it ENOMEM. */
#define as_failure(code) ((code) == AVERROR(EAGAIN) ? AVERROR(ENOMEM) : (code))

/* Macros, so that the analyser sees which code comes back. Each evaluates to that code. */
#define fail(error, code, ...) (error_set(error, __VA_ARGS__), as_failure(code))
#define fail_usage(error, ...) fail(error, FLN_ERROR_USAGE, __VA_ARGS__)
#define fail_memory(error)     (error_set(error, "out of memory"), AVERROR(ENOMEM))

/* Passes on the status of an FFmpeg call; a failure is described as "cannot <action>: <reason>". */
static inline int check(FlnError *error, int status, const char *action)
{
    if (status < 0)
        error_set(error, "cannot %s: %s", action, av_err2str(status));
    return as_failure(status);
}

/* Where one job's notices go. Any thread may use it. */
typedef struct Log {
    FlnCallbacks callbacks;
    bool strict; /* a loss is an error */
} Log;

PRINTF_LIKE(2) void log_notice(const Log *log, const char *format, ...);
PRINTF_LIKE(2) void log_warning(const Log *log, const char *format, ...);
/* Warns that data was lost or damaged; under --strict, fails with the same words. */
PRINTF_LIKE(3) int log_loss(const Log *log, FlnError *error, const char *format, ...);
