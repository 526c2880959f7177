#include "encode/destination.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/avstring.h>

static int choose_format(const char *name, Flags *flags, const AVOutputFormat **format,
                         FlnError *error)
{
    const char *forced = flags_get(flags, "f", NULL, NULL);
    /* By the extension alone: the rest of the name may look like a pattern or a protocol. */
    char plain[64];
    (void)snprintf(plain, sizeof plain, "out%s", path_extension(name));
    if ((*format = av_guess_format(forced, forced ? NULL : plain, NULL)))
        return 0;
    if (forced)
        return fail_usage(error, "there is no output format \"%s\". \"ffmpeg -muxers\" lists them.",
                          forced);
    return fail_usage(
        error,
        "cannot tell the format of \"%s\". Give it an extension such as .mkv, or add -f matroska.",
        name);
}

/* Whether the input, or one of its pictures, is also one of the pictures to be written. */
static bool sequence_has_input(const char *pattern, const char *input, int start)
{
    char ours[PATH_MAX], theirs[PATH_MAX];
    if (av_get_frame_filename(theirs, sizeof theirs, input, start) >= 0)
        input = theirs;
    for (const char *digits = input; *(digits += strcspn(digits, "0123456789")); digits++)
        if (av_get_frame_filename(ours, sizeof ours, pattern, (int)strtol(digits, NULL, 10)) >= 0 &&
            file_is_same(ours, input))
            return true;
    return false;
}

static int check_sequence(const Destination *destination, const char *input, Flags *flags,
                          FlnError *error)
{
    const char *given = flags_get(flags, "start_number", NULL, NULL);
    const int start = given ? (int)strtol(given, NULL, 10) : 1;
    if (!strcmp(destination->name, input) || sequence_has_input(destination->name, input, start))
        return fail_is_input(error, input);
    char first[PATH_MAX];
    if (av_get_frame_filename(first, sizeof first, destination->name, start) < 0)
        return 0;
    return file_check_output(first, input, destination->may_replace, error);
}

int destination_check(Destination *destination, AVFormatContext **container, const char *name,
                      const char *input, Flags *flags, FlnError *error)
{
    *destination = (Destination){name, .may_replace = flags_get(flags, "y", NULL, NULL)};
    const AVOutputFormat *format;
    TRY(choose_format(name, flags, &format, error));
    const bool is_pipe = is_standard_stream(name, STDOUT_FILENO);
    const bool is_pictures = !strcmp(format->name, "image2");
    destination->is_one_picture = is_pictures && !av_filename_number_test(name) &&
                                  !flags_get(flags, "update", NULL, NULL) &&
                                  !flags_get(flags, "strftime", NULL, NULL);
    if (is_pipe)
        destination->name = "standard output";
    else if (is_pictures && av_filename_number_test(name))
        TRY(check_sequence(destination, input, flags, error));
    else if (strcmp(format->name, "null") != 0)
        TRY(file_check_output(name, input, destination->may_replace, error));
    if (is_pipe && file_is_same("/dev/stdout", input))
        return fail(error, AVERROR(EEXIST), "standard output is the input itself.");

    const bool is_direct = is_pipe || file_is_special(name) ||
                           (format->flags & AVFMT_NOFILE && !destination->is_one_picture);
    if (!is_direct && !realpath(name, destination->path) &&
        av_strlcpy(destination->path, name, PATH_MAX) >= PATH_MAX)
        return fail(error, AVERROR(ENAMETOOLONG), "the output's name is too long.");
    TRY(check(error, avformat_alloc_output_context2(container, format, NULL, NULL),
              "set the output up"));
    /* A playlist names its segments after what follows the last slash. */
    (*container)->url = is_pipe ? av_strdup("pipe:1")
                                : av_asprintf("file:%s%s", strchr(name, '/') ? "" : "./", name);
    return (*container)->url ? 0 : fail_memory(error);
}

int destination_open(Destination *destination, AVFormatContext *container, FlnError *error)
{
    if (destination->path[0]) {
        const int file = file_create_temporary(destination->path, destination->temporary, error);
        TRY(file);
        struct stat replaced;
        /* Not every file system has modes to keep. */
        if (!stat(destination->path, &replaced))
            (void)fchmod(file, (replaced.st_mode & 0777) | S_IWUSR);
        close(file);
        av_free(container->url);
        if (!(container->url = av_asprintf("file:%s", destination->temporary)))
            return fail_memory(error);
    }
    if (container->oformat->flags & AVFMT_NOFILE)
        return 0;
    return check_file(error, avio_open(&container->pb, container->url, AVIO_FLAG_WRITE), "write",
                      destination->name);
}

static int rename_if_free(const char *from, const char *to)
{
    if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
        return 0;
    /* Not every file system has that. */
    if (errno == EINVAL || errno == ENOSYS) {
        if (access(to, F_OK))
            return rename(from, to);
        errno = EEXIST;
    }
    return -1;
}

static int rename_as_partial(Destination *destination, FlnError *error)
{
    const char *path = destination->path, *extension = path_extension(path);
    char partial[PATH_MAX];
    errno = EEXIST;
    for (int number = 1; number < 1000 && errno == EEXIST; number++) {
        (void)snprintf(partial, sizeof partial, "%.*s.partial%.0d%s", (int)(extension - path), path,
                       number > 1 ? number : 0, extension);
        if (!rename_if_free(destination->temporary, partial)) {
            av_strlcpy(destination->path, partial, PATH_MAX);
            return 0;
        }
    }
    return fail_file(error, "write", partial);
}

static int sync_to_disk(const Destination *destination, FlnError *error)
{
    const int file = open(destination->temporary, O_WRONLY | O_CLOEXEC);
    const int status = file < 0 || (fsync(file) && errno != EINVAL)
                           ? fail_file(error, "write", destination->name)
                           : 0;
    if (file >= 0)
        close(file);
    return status;
}

int destination_commit(Destination *destination, AVFormatContext *container, bool is_interrupted,
                       FlnError *error)
{
    if (!(container->oformat->flags & AVFMT_NOFILE))
        TRY(check_file(error, avio_closep(&container->pb), "write", destination->name));
    if (!destination->temporary[0])
        return 0;
    if (is_interrupted) {
        TRY(rename_as_partial(destination, error));
    } else {
        TRY(sync_to_disk(destination, error));
        if ((destination->may_replace ? rename : rename_if_free)(destination->temporary,
                                                                 destination->path))
            return errno == EEXIST ? fail_exists(error, destination->name)
                                   : fail_file(error, "write", destination->name);
    }
    destination->temporary[0] = 0;
    return 0;
}

void destination_close(Destination *destination, AVFormatContext *container)
{
    if (container && !(container->oformat->flags & AVFMT_NOFILE))
        avio_closep(&container->pb);
    if (destination->temporary[0])
        unlink(destination->temporary);
}
