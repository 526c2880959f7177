/* The terminal and the signals: the program's only global state. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "pipeline/transcode/job.h"

/* Set by SIGINT, SIGTERM and SIGHUP, once console_catch_signals() has been called. */
extern atomic_bool console_interrupted;

void console_start(void);
/* For commands that clean up after a signal. The process still exits within two seconds. */
void console_catch_signals(void);
/* Obeys -v, -stats and -nostats. */
int console_configure(Job *job, FlnError *error);
/* Reports how a command ended, and gives the exit status. */
int console_finish(int status, const FlnError *error);

/* Its messages go to standard error; `opaque` may be a file's name to put before them. */
extern const Log console_log;
enum { MAX_WORKERS = 64 };
/* Puts a file's name before what FFmpeg logs from this thread, and from those that it starts. */
void console_set_subject(int worker, const char *name);
/* Whether summaries and notices are wanted. */
bool console_is_chatty(void);
/* A line on standard error, above the status line. Any thread. */
PRINTF_LIKE(1) void console_say(const char *format, ...);
/* Replaces the status line, if there is a terminal to show one. "" removes it. */
PRINTF_LIKE(1) void console_status(const char *format, ...);
/* FFmpeg's summary of an input. */
void console_describe_input(AVFormatContext *container, int index, const char *name);

/* Takes the reference. */
int print_json(json_t *document, FlnError *error);
/* One line for each object of the array. */
int print_csv(const json_t *rows, FlnError *error);
