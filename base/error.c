#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <libavutil/avstring.h>

/* A message too long for the buffer is cut, which is the best that can be done with it. */
#define FORMAT_INTO(buffer, size, format)                                                          \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(buffer, size, format, arguments);                                          \
        va_end(arguments);                                                                         \
    } while (0)

void error_set(FlnError *error, const char *format, ...)
{
    FORMAT_INTO(error->message, sizeof error->message, format);
}

void error_prefix(FlnError *error, const char *format, ...)
{
    FlnError whole;
    FORMAT_INTO(whole.message, sizeof whole.message / 2, format);
    av_strlcatf(whole.message, sizeof whole.message, ": %s", error->message);
    *error = whole;
}

void error_append(FlnError *error, const char *format, ...)
{
    const size_t used = strlen(error->message);
    FORMAT_INTO(error->message + used, sizeof error->message - used, format);
}

static void deliver(const Log *log, FlnLevel level, const FlnError *text)
{
    if (log && log->callbacks.message)
        log->callbacks.message(log->callbacks.opaque, level, text->message);
}

void log_notice(const Log *log, const char *format, ...)
{
    FlnError text;
    FORMAT_INTO(text.message, sizeof text.message, format);
    deliver(log, FLN_LEVEL_NOTICE, &text);
}

void log_warning(const Log *log, const char *format, ...)
{
    FlnError text;
    FORMAT_INTO(text.message, sizeof text.message, format);
    deliver(log, FLN_LEVEL_WARNING, &text);
}

int log_loss(const Log *log, FlnError *error, const char *format, ...)
{
    FlnError text;
    FORMAT_INTO(text.message, sizeof text.message, format);
    if (log && log->strict)
        return fail(error, AVERROR_INVALIDDATA, "%s\nWithout --strict this is a warning.",
                    text.message);
    deliver(log, FLN_LEVEL_LOSS, &text);
    return 0;
}
