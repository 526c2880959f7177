#include "base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

#include "base/temporary.h"
#include "base/text.h"

int file_read(const char *path, size_t limit, char **text, size_t *size, FlnError *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_file(error, "read", path);
    int status = 0;
    if (!(*text = av_malloc(limit + 1)))
        status = fail_memory(error);
    else if ((*size = fread(*text, 1, limit + 1, file)) > limit)
        status = fail(error, AVERROR(EFBIG), "%s is over the limit of %zu MiB.", path, limit >> 20);
    else if (ferror(file))
        status = fail_file(error, "read", path);
    (void)fclose(file);
    if (status < 0)
        av_freep(text);
    return status;
}

void file_append_first_line(char *text, size_t size, const char *path)
{
    char line[256];
    FILE *file = fopen(path, "re");
    if (file && fgets(line, sizeof line, file))
        av_strlcat(text, line, size);
    if (file)
        (void)fclose(file);
}

int file_open_stream(FILE **file, const char *path, FlnError *error)
{
    const int inherited = path_output_descriptor(path);
    /* Opening /dev/stdout by name would empty a file that the shell opened for appending. */
    const int descriptor = inherited >= 0
                               ? fcntl(inherited, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor >= 0 && (*file = fdopen(descriptor, "w")))
        return 0;
    const int status = fail_file(error, "write", path);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

int file_close_stream(FILE **file, const char *name, FlnError *error)
{
    errno = 0;
    const bool has_failed = ferror(*file) | fclose(*file);
    *file = NULL;
    return has_failed ? fail_file(error, "write", name) : 0;
}

static int fill(const char *path, const char *name, FileContents *contents, const void *opaque,
                FlnError *error)
{
    FILE *file = NULL;
    TRY(file_open_stream(&file, path, error));
    const int status = contents(file, opaque, error);
    if (status >= 0)
        return file_close_stream(&file, name, error);
    (void)fclose(file);
    return status;
}

int file_write_contents(const char *path, FileContents *contents, const void *opaque,
                        FlnError *error)
{
    if (file_is_special(path))
        return fill(path, path, contents, opaque, error);
    Temporary temporary;
    TRY(file_check_replaceable(path, error));
    TRY(temporary_create(&temporary, path, error));
    int status = fill(temporary.path, path, contents, opaque, error);
    if (status >= 0)
        status = temporary_commit(&temporary, true, error);
    temporary_discard(&temporary);
    return status;
}

typedef struct Bytes {
    const char *path;
    const void *data;
    size_t size;
} Bytes;

static int put_bytes(FILE *file, const void *opaque, FlnError *error)
{
    const Bytes *bytes = opaque;
    return fwrite(bytes->data, 1, bytes->size, file) == bytes->size
               ? 0
               : fail_file(error, "write", bytes->path);
}

int file_write(const char *path, const void *data, size_t size, FlnError *error)
{
    return file_write_contents(path, put_bytes, &(Bytes){path, data, size}, error);
}

int file_check_replaceable(const char *path, FlnError *error)
{
    if (!*path)
        return fail_usage(error, "the name of a file to write is empty.");
    const int descriptor = path_output_descriptor(path);
    if (descriptor >= 0) {
        const int mode = fcntl(descriptor, F_GETFL);
        if (mode >= 0 && (mode & O_ACCMODE) != O_RDONLY)
            return 0;
        return fail(error, AVERROR(EBADF),
                    "cannot write %s: descriptor %d is not open for writing.",
                    descriptor == STDOUT_FILENO ? "to standard output" : path, descriptor);
    }
    struct stat info;
    if (stat(path, &info))
        return errno == ENOENT ? 0 : fail_file(error, "write", path);
    if (S_ISDIR(info.st_mode))
        return fail(error, AVERROR(EISDIR), "%s is a folder. Give a file's name.", path);
    /* A rename asks only the folder, and would replace a write-protected file. */
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) ? fail_file(error, "write", path) : 0;
}

int file_check_writable(const char *path, FlnError *error)
{
    TRY(file_check_replaceable(path, error));
    if (file_is_special(path))
        return 0;
    Temporary temporary;
    TRY(temporary_create(&temporary, path, error));
    temporary_discard(&temporary);
    return 0;
}

int file_check_absent(const char *path, FlnError *error)
{
    struct stat info;
    /* A link that leads nowhere is in the way too. */
    return lstat(path, &info) || file_is_special(path) ? 0 : fail_exists(error, path);
}

bool file_is_binary(const char *path)
{
    char start[4096];
    FILE *file = file_is_special(path) ? NULL : fopen(path, "rbe");
    if (!file)
        return false;
    const size_t size = fread(start, 1, sizeof start, file);
    (void)fclose(file);
    return memchr(start, 0, size);
}

static const char *scratch_parent(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

int folder_create_scratch(char path[PATH_MAX], FlnError *error)
{
    TRY(path_join(path, scratch_parent(), "framelane-XXXXXX", error));
    return mkdtemp(path) ? 0 : fail_file(error, "create a temporary folder in", scratch_parent());
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int file_create_scratch(FILE **file, FlnError *error)
{
    const char *folder = scratch_parent();
    char path[PATH_MAX];
    TRY(path_join(path, folder, "framelane-XXXXXX", error));
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0 && !unlink(path) && (*file = fdopen(descriptor, "w+")))
        return 0;
    const int status = fail_file(error, "create a temporary file in", folder);
    if (descriptor >= 0)
        close(descriptor);
    return status;
}

int reserve_standard_descriptors(FlnError *error)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 &&
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return fail_file(error, "open", "/dev/null");
    return 0;
}

bool file_is_special(const char *path)
{
    struct stat info;
    /* Nothing can be renamed onto these, even where they lead to a regular file. */
    if (path_output_descriptor(path) >= 0 || av_strstart(path, "/proc/", NULL))
        return true;
    return !stat(path, &info) && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat one, other;
    return !stat(a, &one) && !stat(b, &other) && S_ISREG(one.st_mode) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool is_standard_stream(const char *path, int descriptor)
{
    return !strcmp(path, "-") || !strcmp(path, "pipe:") ||
           !strcmp(path, descriptor == STDOUT_FILENO ? "pipe:1" : "pipe:0");
}

int path_output_descriptor(const char *path)
{
    static const char *const prefixes[] = {"pipe:", "/dev/fd/", "/proc/self/fd/"};
    if (is_standard_stream(path, STDOUT_FILENO) || !strcmp(path, "/dev/stdout"))
        return STDOUT_FILENO;
    if (!strcmp(path, "/dev/stderr"))
        return STDERR_FILENO;
    for (int i = 0; i < COUNT_OF(prefixes); i++) {
        const char *number;
        int descriptor;
        FlnError ignored;
        if (av_strstart(path, prefixes[i], &number) &&
            parse_int("", number, 0, INT_MAX, &descriptor, &ignored) >= 0)
            return descriptor;
    }
    return -1;
}

int folder_create(const char *path, FlnError *error)
{
    char partial[PATH_MAX];
    TRY(path_join(partial, path, "", error));
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        struct stat info;
        if (mkdir(partial, 0777) &&
            (errno != EEXIST || stat(partial, &info) || !S_ISDIR(info.st_mode)))
            return fail_file(error, "create the folder", partial);
    }
    return 0;
}
