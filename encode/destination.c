#include "encode/destination.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>

#include "encode/capacity.h"

/* How much of the name is a folder that exists, in which a percent sign is only a character. */
static size_t literal_length(const char *name)
{
    char folder[PATH_MAX];
    struct stat info;
    FlnError ignored;
    return path_beside(folder, name, ".", &ignored) >= 0 && !stat(folder, &info)
               ? (size_t)(path_leaf(name) - name)
               : 0;
}

static bool is_numbered(const char *name)
{
    return av_filename_number_test(name + literal_length(name));
}

static int choose_format(const char *name, Flags *flags, const AVOutputFormat **format,
                         FlnError *error)
{
    const char *forced = flags_get(flags, "f", NULL, NULL), *extension = path_extension(name);
    /* By the extension alone: the rest of the name may look like a protocol. */
    char plain[64];
    (void)snprintf(plain, sizeof plain, "out%s%s", is_numbered(name) ? "%d" : "", extension);
    /* libavformat does not count AVIF among the pictures that can be numbered. */
    if (!forced && is_numbered(name) && !av_strcasecmp(extension, ".avif"))
        forced = "image2";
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

/* Whether the muxer puts numbers into the name. */
static bool takes_pattern(const AVFormatContext *container, const char *name)
{
    return container_is(container, "image2,segment,ssegment") && is_numbered(name);
}

/* NULL if out of memory. */
static char *make_url(const char *name, bool is_pattern)
{
    const int descriptor = path_output_descriptor(name);
    /* /dev/stdout stays a file's name, since it may lead to one that can seek. */
    if (descriptor >= 0 && *name != '/')
        return av_asprintf("pipe:%d", descriptor);
    AVBPrint url;
    av_bprint_init(&url, 0, AV_BPRINT_SIZE_UNLIMITED);
    /* A folder keeps a colon from looking like a protocol. "file:" would too, but muxers take it
     * for part of the path when they create folders. */
    av_bprintf(&url, "%s", *name == '/' ? "" : "./");
    const size_t literal = is_pattern ? literal_length(name) : 0;
    for (size_t i = 0; name[i]; i++)
        av_bprint_chars(&url, name[i], i < literal && name[i] == '%' ? 2 : 1);
    char *text = av_bprint_is_complete(&url) ? av_strdup(url.str) : NULL;
    av_bprint_finalize(&url, NULL);
    return text;
}

int destination_check(Destination *destination, AVFormatContext **container, const char *name,
                      Flags *flags, FlnError *error)
{
    const char *first = flags_get(flags, "start_number", NULL, NULL);
    *destination = (Destination){is_standard_stream(name, STDOUT_FILENO) ? "standard output" : name,
                                 .may_replace = flags_get(flags, "y", NULL, NULL),
                                 .use = {name, FILE_OUTPUT, name},
                                 .first_number = first ? (int)strtol(first, NULL, 10) : 1};
    const AVOutputFormat *format;
    TRY(choose_format(name, flags, &format, error));
    TRY(check(error, avformat_alloc_output_context2(container, format, NULL, NULL),
              "set the output up"));
    const bool is_pattern = takes_pattern(*container, name);
    destination->is_one_picture = container_is(*container, "image2") && !is_pattern &&
                                  !flags_get(flags, "update", NULL, NULL) &&
                                  !flags_get(flags, "strftime", NULL, NULL);
    const bool is_direct =
        file_is_special(name) || (format->flags & AVFMT_NOFILE && !destination->is_one_picture);
    TRY(is_direct ? 0 : path_follow_links(destination->path, name, error));
    return ((*container)->url = make_url(name, is_pattern)) ? 0 : fail_memory(error);
}

static FileUse member_use(const Destination *destination, const char *path)
{
    return (FileUse){path, FILE_OUTPUT, destination->use.owner, !destination->may_replace};
}

static int check_later_picture(void *opaque, const char *path, FlnError *error)
{
    const Destination *destination = opaque;
    return file_set_check(destination->files, &(FileUse){path, FILE_OUTPUT, destination->use.owner},
                          error);
}

/* Each picture is checked again when its turn comes, but by then others have been written. */
static int check_pictures(Destination *destination, const char *url, FlnError *error)
{
    const char *pattern = url + (*url == '/' ? 0 : strlen("./"));
    TRY(sequence_each(pattern, destination->first_number, check_later_picture, destination, error));
    char first[PATH_MAX];
    if (av_get_frame_filename(first, sizeof first, pattern, destination->first_number) < 0)
        return 0;
    const FileUse use = member_use(destination, first);
    TRY(file_set_check(destination->files, &use, error));
    return file_check_replaceable(first, error);
}

int destination_claim(Destination *destination, const AVFormatContext *container, FileSet *files,
                      FlnError *error)
{
    const char *name = destination->use.path;
    destination->files = files;
    if (container_is(container, "null"))
        return 0;
    if (container_is(container, "image2") && is_numbered(name))
        return check_pictures(destination, container->url, error);
    TRY(file_set_add(files, &destination->use, error));
    TRY(file_check_replaceable(name, error));
    return destination->may_replace ? 0 : file_check_absent(name, error);
}

int destination_status(const Destination *destination, FlnError *error)
{
    if (destination->status < 0)
        *error = destination->failure;
    return destination->status;
}

static int claim_member(Destination *destination, const char *path, FlnError *error)
{
    const FileUse use = member_use(destination, path);
    const int is_known = file_set_add(destination->files, &use, error);
    TRY(is_known);
    TRY(file_check_replaceable(path, error));
    return destination->on_member.call && !is_known
               ? destination->on_member.call(destination->on_member.opaque, path, error)
               : 0;
}

/* The name of the local file or the descriptor that a muxer's URL means, or NULL. */
static const char *local_name(const char *url)
{
    av_strstart(url, "crypto:", &url);
    const char *protocol = avio_find_protocol_name(url);
    if (!protocol || !av_match_name(protocol, "file,pipe"))
        return NULL;
    av_strstart(url, "file:", &url);
    /* Without its folder, the name of a file could be taken for a descriptor's. */
    return av_strstart(url, "./", NULL) && path_output_descriptor(url + 2) < 0 ? url + 2 : url;
}

static int claim_url(Destination *destination, const char *url, FlnError *error)
{
    const char *path = local_name(url);
    if (!path || destination->temporary.path[0])
        return 0;
    /* Muxers rename NAME.tmp to NAME without telling anyone. */
    const char *extension = path_extension(path);
    if (!strcmp(extension, ".tmp") && strcmp(extension, path_extension(destination->name)) != 0) {
        char final[PATH_MAX];
        av_strlcpy(final, path, FFMIN(sizeof final, (size_t)(extension - path) + 1));
        TRY(claim_member(destination, final, error));
    }
    return claim_member(destination, path, error);
}

static int open_member(AVFormatContext *container, AVIOContext **file, const char *url, int flags,
                       AVDictionary **options)
{
    Destination *destination = container->opaque;
    if (!destination)
        return AVERROR(EPERM);
    if (!(flags & AVIO_FLAG_WRITE))
        return destination->open_file(container, file, url, flags, options);
    FlnError *error = &destination->failure;
    TRY(destination->status);
    TRY(destination->status = claim_url(destination, url, error));
    const int status = destination->open_file(container, file, url, flags, options);
    return destination->status =
               check_file(error, status, "write", local_name(url) ? local_name(url) : url);
}

static int close_member(AVFormatContext *container, AVIOContext *file)
{
    Destination *destination = container->opaque;
    if (!destination)
        return avio_close(file);
    const bool was_written = file && file->write_flag;
    const int status = destination->close_file(container, file);
    if (was_written && !destination->status)
        destination->status = check_file(&destination->failure, status, "write", destination->name);
    return status;
}

int destination_open(Destination *destination, AVFormatContext *container, FlnError *error)
{
    if (destination->path[0]) {
        TRY(temporary_create(&destination->temporary, destination->name, error));
        av_free(container->url);
        if (!(container->url = av_asprintf("file:%s", destination->temporary.path)))
            return fail_memory(error);
    }
    if (!(container->oformat->flags & AVFMT_NOFILE))
        return check_file(error, avio_open(&container->pb, container->url, AVIO_FLAG_WRITE),
                          "write", destination->name);
    container->opaque = destination;
    destination->open_file = container->io_open;
    destination->close_file = container->io_close2;
    container->io_open = open_member;
    container->io_close2 = close_member;
    return 0;
}

int destination_finish(Destination *destination, AVFormatContext *container, FlnError *error)
{
    TRY(destination_status(destination, error));
    return container->oformat->flags & AVFMT_NOFILE
               ? 0
               : check_file(error, avio_closep(&container->pb), "write", destination->name);
}

int destination_commit(Destination *destination, bool is_interrupted, FlnError *error)
{
    Temporary *temporary = &destination->temporary;
    if (!temporary->path[0])
        return 0;
    if (is_interrupted) {
        TRY(temporary_keep_partial(temporary, error));
        av_strlcpy(destination->path, temporary->target, PATH_MAX);
        return 0;
    }
    if (destination->before_commit.call)
        TRY(destination->before_commit.call(destination->before_commit.opaque, temporary, error));
    /* Again: where names ignore case, a clash shows only once one of the two files exists. */
    TRY(file_set_check(destination->files, &destination->use, error));
    TRY(file_check_replaceable(destination->name, error));
    return temporary_commit(temporary, destination->may_replace, error);
}

void destination_close(Destination *destination, AVFormatContext *container)
{
    if (container && !(container->oformat->flags & AVFMT_NOFILE))
        avio_closep(&container->pb);
    temporary_discard(&destination->temporary);
}
