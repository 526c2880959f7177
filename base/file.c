#include "base/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/avstring.h>
#include <libavutil/mem.h>

#include "base/clock.h"

int check_file(FlnError *error, int status, const char *action, const char *path)
{
    return status < 0 ? fail(error, status, "cannot %s %s: %s.", action, path, av_err2str(status))
                      : 0;
}

int fail_file(FlnError *error, const char *action, const char *path)
{
    return check_file(error, AVERROR(errno > 0 ? errno : EIO), action, path);
}

int fail_exists(FlnError *error, const char *path)
{
    return fail(error, AVERROR(EEXIST),
                "%s already exists. Add -y to replace it, or choose another name.", path);
}

int fail_is_input(FlnError *error, const char *path)
{
    return fail(error, AVERROR(EEXIST),
                "%s is the input itself. Choose another name for the output.", path);
}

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

int file_create_temporary(const char *path, char temporary[PATH_MAX], FlnError *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    /* Leave room in a name for the ending, and cut between characters. */
    size_t kept = FFMIN(strlen(name), NAME_MAX - strlen(".12345678.unfinished"));
    while (kept && (name[kept] & 0xC0) == 0x80)
        kept--;
    for (int attempt = 0; attempt < 100; attempt++) {
        const unsigned tag = (unsigned)now_ns() * 2654435761U + (unsigned)getpid();
        errno = ENAMETOOLONG;
        if (snprintf(temporary, PATH_MAX, "%.*s.%08x.unfinished", (int)(name + kept - path), path,
                     tag) >= PATH_MAX)
            break;
        const int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0)
            return file;
        if (errno != EEXIST)
            break;
    }
    temporary[0] = 0;
    return fail_file(error, "write", path);
}

static bool write_and_close(int file, const char *data, size_t size)
{
    for (ssize_t written; size && (written = write(file, data, size)) > 0; data += written)
        size -= (size_t)written;
    return !close(file) && !size;
}

int file_write(const char *path, const void *data, size_t size, FlnError *error)
{
    if (file_is_special(path)) {
        const int file = open(path, O_WRONLY | O_CLOEXEC);
        return file >= 0 && write_and_close(file, data, size) ? 0 : fail_file(error, "write", path);
    }
    char temporary[PATH_MAX];
    const int file = file_create_temporary(path, temporary, error);
    TRY(file);
    if (write_and_close(file, data, size) && !rename(temporary, path))
        return 0;
    const int status = fail_file(error, "write", path);
    unlink(temporary);
    return status;
}

int file_check_writable(const char *path, FlnError *error)
{
    if (file_is_special(path))
        return 0;
    char temporary[PATH_MAX];
    const int file = file_create_temporary(path, temporary, error);
    TRY(file);
    close(file);
    unlink(temporary);
    return 0;
}

int file_check_output(const char *path, const char *input, bool may_replace, FlnError *error)
{
    struct stat info;
    /* A link that leads nowhere is in the way too. */
    if ((stat(path, &info) && lstat(path, &info)) || file_is_special(path))
        return 0;
    if (S_ISDIR(info.st_mode))
        return fail(error, AVERROR(EISDIR), "%s is a folder. Give the output a file's name.", path);
    if (file_is_same(path, is_standard_stream(input, STDIN_FILENO) ? "/dev/stdin" : input))
        return fail_is_input(error, path);
    return may_replace ? 0 : fail_exists(error, path);
}

int file_check_aside(const char *option, const char *path, const char *input, const char *output,
                     FlnError *error)
{
    if (file_is_same(path, input) || file_is_same(path, output) || !strcmp(path, output))
        return fail_usage(error,
                          "%s %s would overwrite the input or the output. Choose another name.",
                          option, path);
    return 0;
}

bool file_is_special(const char *path)
{
    struct stat info;
    /* These lead to whatever the shell opened, even a regular file, and cannot be renamed onto. */
    if (av_strstart(path, "/dev/std", NULL) || av_strstart(path, "/dev/fd/", NULL) ||
        av_strstart(path, "/proc/", NULL))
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

int path_join(char path[PATH_MAX], const char *folder, const char *name, FlnError *error)
{
    const size_t length = strlen(folder);
    const char *separator = !length ? "./" : folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, separator, name) >= PATH_MAX)
        return fail(error, AVERROR(ENAMETOOLONG), "the path of %s is too long.", name);
    return 0;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && dot > path && dot[-1] != '/' && !strchr(dot, '/') ? dot : strchr(path, 0);
}
