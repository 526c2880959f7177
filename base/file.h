/* Files that are whole or absent. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <unistd.h>

#include "base/error.h"

/* Release the text with av_free(). A file over `limit` bytes is refused. */
int file_read(const char *path, size_t limit, char **text, size_t *size, FlnError *error);
/* Under a temporary name, then renamed; a device or FIFO is written directly. */
int file_write(const char *path, const void *data, size_t size, FlnError *error);
/* For a file that is written at the end of long work. */
int file_check_writable(const char *path, FlnError *error);

/* Refuses an output that is a folder, or is the input, or exists and may not be replaced. */
int file_check_output(const char *path, const char *input, bool may_replace, FlnError *error);
/* Refuses a report or the like, named by `option`, that would land on the input or the output. */
int file_check_aside(const char *option, const char *path, const char *input, const char *output,
                     FlnError *error);

/* Creates an empty file in the folder of `path`, named as unfinished. Returns its descriptor. */
int file_create_temporary(const char *path, char temporary[PATH_MAX], FlnError *error);
/* Whether it exists as something other than a regular file or a folder. */
bool file_is_special(const char *path);
/* Whether both exist and are one regular file, under whatever names. */
bool file_is_same(const char *a, const char *b);
/* Whether the name means STDIN_FILENO or STDOUT_FILENO: "-", or FFmpeg's "pipe:". */
bool is_standard_stream(const char *path, int descriptor);
/* With its parents. */
int folder_create(const char *path, FlnError *error);
int path_join(char path[PATH_MAX], const char *folder, const char *name, FlnError *error);
/* Where the extension's dot is, or the end. */
const char *path_extension(const char *path);

/* Passes a status on; a failure is described as "cannot <action> <path>: <reason>". */
int check_file(FlnError *error, int status, const char *action, const char *path);
/* The same for errno. */
int fail_file(FlnError *error, const char *action, const char *path);
int fail_exists(FlnError *error, const char *path);
int fail_is_input(FlnError *error, const char *path);
