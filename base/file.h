/* Reading, writing and checking files. */
#pragma once

#include <stdio.h>
#include <unistd.h>

#include "base/path.h"

/* Release the text with av_free(). A file over `limit` bytes is refused. */
int file_read(const char *path, size_t limit, char **text, size_t *size, FlnError *error);
/* Adds to a string. A file that cannot be read adds nothing. */
void file_append_first_line(char *text, size_t size, const char *path);

/* These write under a temporary name and then rename, so the file is whole or absent. A device, a
 * FIFO or an inherited descriptor is written directly. */
int file_write(const char *path, const void *data, size_t size, FlnError *error);
typedef int FileContents(FILE *file, const void *opaque, FlnError *error);
int file_write_contents(const char *path, FileContents *contents, const void *opaque,
                        FlnError *error);

/* For a file that is written in place, as things happen. */
int file_open_stream(FILE **file, const char *path, FlnError *error);
/* Fails if any write to it has failed. */
int file_close_stream(FILE **file, const char *name, FlnError *error);
/* A file with no name in $TMPDIR, to write and read back. */
int file_create_scratch(FILE **file, FlnError *error);

/* Refuses a folder, a write-protected file, a closed descriptor and a name that is too long. */
int file_check_replaceable(const char *path, FlnError *error);
/* The same, and tries the folder too: for a file that is written at the end of long work. */
int file_check_writable(const char *path, FlnError *error);
/* Refuses a name that needs -y. */
int file_check_absent(const char *path, FlnError *error);

/* Whether it is a regular file with a zero byte near its start, as no text has. */
bool file_is_binary(const char *path);
/* Whether it is an inherited descriptor, or exists and is neither a regular file nor a folder. */
bool file_is_special(const char *path);
/* Whether both exist and are one regular file, under whatever names. */
bool file_is_same(const char *a, const char *b);

/* Occupies each of descriptors 0 to 2 that is closed, so that no file of ours gets its number and
 * receives messages. Reading or writing it still fails. */
int reserve_standard_descriptors(FlnError *error);
/* Whether the name means STDIN_FILENO or STDOUT_FILENO: "-", or FFmpeg's "pipe:". */
bool is_standard_stream(const char *path, int descriptor);
/* The descriptor that a name such as "-", "pipe:2" or "/dev/fd/3" writes to, or -1. */
int path_output_descriptor(const char *path);

/* A new one in $TMPDIR. */
int folder_create_scratch(char path[PATH_MAX], FlnError *error);
/* With all that it holds, as far as it can. */
void folder_remove(const char *path);
/* With its parents. */
int folder_create(const char *path, FlnError *error);
