/* Files that are whole or absent. */
#pragma once

#include <limits.h>
#include <stddef.h>

#include "base/error.h"

/* Release the text with av_free(). A file over `limit` bytes is refused. */
int file_read(const char *path, size_t limit, char **text, size_t *size, FlnError *error);
/* Under a temporary name, then renamed; a device or FIFO is written directly. */
int file_write(const char *path, const void *data, size_t size, FlnError *error);
/* For a file that is written at the end of long work. */
int file_check_writable(const char *path, FlnError *error);

/* Creates an empty file in the folder of `path`, named as unfinished. Returns its descriptor. */
int file_create_temporary(const char *path, char temporary[PATH_MAX], FlnError *error);
/* Whether it exists as something other than a regular file or a folder. */
bool file_is_special(const char *path);
/* Whether both exist and are one regular file, under whatever names. */
bool file_is_same(const char *a, const char *b);
/* Whether the name means standard input (0) or output (1): "-", or FFmpeg's "pipe:". */
bool is_standard_stream(const char *path, int descriptor);
/* With its parents. */
int folder_create(const char *path, FlnError *error);
int path_join(char path[PATH_MAX], const char *folder, const char *name, FlnError *error);
/* Where the extension's dot is, or the end. */
const char *path_extension(const char *path);

/* Describes errno as "cannot <action> <path>: <reason>", and returns it as an AVERROR. */
int fail_file(FlnError *error, const char *action, const char *path);
