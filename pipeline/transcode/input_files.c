#include "pipeline/transcode/input_files.h"

#include <string.h>
#include <sys/stat.h>

#include <libavutil/avstring.h>
#include <libavutil/fifo.h>

#include "base/file.h"
#include "base/sequence.h"

enum { HEAD_BYTES = 4096, MAX_PLAYLIST_BYTES = 64 << 20 };

typedef struct Listing {
    FileSet *files;
    AVFifo *unread;       /* paths of files that may be playlists themselves */
    const char *playlist; /* whose entries are being added */
} Listing;

/* Changes the text as it goes. */
typedef int PlaylistParser(Listing *listing, char *text, FlnError *error);

static int add_picture(void *files, const char *path, FlnError *error)
{
    return file_set_add(files, &(FileUse){path, FILE_INPUT, "the input itself"}, error);
}

static int add_file(void *opaque, const char *path, FlnError *error)
{
    Listing *listing = opaque;
    const int is_known = file_set_add(
        listing->files, &(FileUse){path, FILE_INPUT, "a file that the input refers to"}, error);
    if (is_known)
        return is_known;
    char *copy = av_strdup(path);
    if (copy && av_fifo_write(listing->unread, &copy, 1) >= 0)
        return 0;
    av_free(copy);
    return fail_memory(error);
}

static int add_entry(Listing *listing, const char *url, FlnError *error)
{
    char path[PATH_MAX];
    FlnError too_long;
    (void)(av_strstart(url, "crypto+", &url) || av_strstart(url, "crypto:", &url));
    const char *base = av_strstart(url, "file:", &url) ? "" : listing->playlist;
    return path_beside(path, base, url, &too_long) < 0 ? 0 : add_file(listing, path, error);
}

static char *trim(char *text)
{
    for (char *end = strchr(text, 0); end > text && av_isspace(end[-1]);)
        *--end = 0;
    return text + strspn(text, " \t\r\n");
}

static int parse_hls(Listing *listing, char *text, FlnError *error)
{
    for (char *line; (line = strsep(&text, "\r\n"));) {
        char *uri = strstr(line, "URI=\"");
        if (*line == '#' && uri) {
            uri += strlen("URI=\"");
            TRY(add_entry(listing, strsep(&uri, "\""), error));
        } else if (*line && *line != '#') {
            TRY(add_entry(listing, trim(line), error));
        }
    }
    return 0;
}

static int parse_concat(Listing *listing, char *text, FlnError *error)
{
    for (char *line; (line = strsep(&text, "\r\n"));) {
        const char *rest;
        if (!av_strstart(trim(line), "file", &rest) || !av_isspace(*rest))
            continue;
        char *name = av_get_token(&rest, " \t");
        const int status = name ? add_entry(listing, name, error) : fail_memory(error);
        av_free(name);
        TRY(status);
    }
    return 0;
}

/* Adds the files that fit a DASH template, in which $Number$ and its like stand for anything. */
static int add_template(Listing *listing, const char *base, const char *template, FlnError *error)
{
    char folder[PATH_MAX];
    FlnError too_long;
    if (path_beside(folder, listing->playlist, base, &too_long) < 0)
        return 0;
    AVBPrint pattern;
    av_bprint_init(&pattern, 0, AV_BPRINT_SIZE_UNLIMITED);
    glob_add_literal(&pattern, folder, *template == '/' ? 0 : (size_t)(path_leaf(folder) - folder));
    for (bool is_variable = false; *template; is_variable = !is_variable) {
        const size_t length = strcspn(template, "$");
        if (is_variable)
            av_bprintf(&pattern, length ? "*" : "$");
        else
            glob_add_literal(&pattern, template, length);
        template += length + !!template[length];
    }
    const int status = av_bprint_is_complete(&pattern)
                           ? glob_each(pattern.str, add_file, listing, error)
                           : fail_memory(error);
    av_bprint_finalize(&pattern, NULL);
    return status;
}

/* Names are taken from the manifest's folder and from the latest BaseURL, whatever its scope. */
static int parse_dash(Listing *listing, char *text, FlnError *error)
{
    const char *base = "";
    for (char *element; (element = strsep(&text, "<"));) {
        if (av_strstart(element, "BaseURL", NULL) && strchr(element, '>')) {
            const char *url = trim(strchr(element, '>') + 1);
            TRY(add_template(listing, base, url, error));
            TRY(add_entry(listing, base = url, error));
            continue;
        }
        for (char *key; (key = strsep(&element, "\"'")) && element;) {
            const char *value = strsep(&element, "\"'");
            if (strstr(key, "media") || strstr(key, "initialization") || strstr(key, "sourceURL")) {
                TRY(add_template(listing, "", value, error));
                TRY(add_template(listing, base, value, error));
            }
        }
    }
    return 0;
}

/* NULL if no playlist starts like this. */
static PlaylistParser *parser_for(const char *head)
{
    if (av_strstart(head, "#EXTM3U", NULL))
        return parse_hls;
    if (av_strstart(head, "ffconcat version", NULL))
        return parse_concat;
    return av_stristr(head, "<MPD") ? parse_dash : NULL;
}

/* A file that cannot be read is for the demuxer to report. */
static int add_entries_of(Listing *listing, const char *path, bool is_concat, FlnError *error)
{
    struct stat info;
    FILE *file = !stat(path, &info) && S_ISREG(info.st_mode) && info.st_size <= MAX_PLAYLIST_BYTES
                     ? fopen(path, "rbe")
                     : NULL;
    if (!file)
        return 0;
    char head[HEAD_BYTES], *text;
    head[fread(head, 1, sizeof head - 1, file)] = 0;
    (void)fclose(file);
    PlaylistParser *parse = is_concat ? parse_concat : parser_for(head);
    if (!parse)
        return 0;
    size_t size;
    TRY(file_read(path, (size_t)info.st_size + HEAD_BYTES, &text, &size, error));
    text[size] = 0;
    listing->playlist = path;
    const int status = parse(listing, text, error);
    av_free(text);
    return status;
}

static int listing_open(Listing *listing, FileSet *files, FlnError *error)
{
    *listing = (Listing){files, av_fifo_alloc2(16, sizeof(char *), AV_FIFO_FLAG_AUTO_GROW), ""};
    if (!listing->unread)
        return fail_memory(error);
    av_fifo_auto_grow_limit(listing->unread, SIZE_MAX);
    return 0;
}

/* Follows playlists within playlists, unless `status` is a failure already. */
static int listing_finish(Listing *listing, int status, FlnError *error)
{
    for (char *path; av_fifo_read(listing->unread, &path, 1) >= 0; av_free(path))
        status = status < 0 ? status : add_entries_of(listing, path, false, error);
    av_fifo_freep2(&listing->unread);
    return FFMIN(status, 0);
}

/* Of "a|b|c". */
static int add_concatenated(FileSet *files, const char *list, const char *owner, FlnError *error)
{
    for (size_t length; *list; list += length + !!list[length]) {
        char path[PATH_MAX];
        av_strstart(list, "file:", &list);
        length = strcspn(list, "|");
        av_strlcpy(path, list, FFMIN(sizeof path, length + 1));
        TRY(file_set_add(files, &(FileUse){path, FILE_INPUT, owner}, error));
    }
    return 0;
}

int input_files_add(FileSet *files, const char *name, const char *owner, Flags *flags,
                    FlnError *error)
{
    if (flags->defaults.takes_protocol_names && access(name, F_OK) &&
        av_strstart(name, "concat:", &name))
        return add_concatenated(files, name, owner, error);
    TRY(file_set_add(files, &(FileUse){name, FILE_INPUT, owner}, error));
    if (is_standard_stream(name, STDIN_FILENO))
        return 0;
    const char *type = flags_get(flags, "pattern_type", NULL, NULL);
    if (access(name, F_OK))
        return type && av_match_name(type, "glob,2")
                   ? glob_each(name, add_picture, files, error)
                   : sequence_each(name, 0, add_picture, files, error);
    const char *format = flags_get(flags, "f", NULL, NULL);
    Listing listing;
    TRY(listing_open(&listing, files, error));
    return listing_finish(
        &listing, add_entries_of(&listing, name, format && !strcmp(format, "concat"), error),
        error);
}

static int add_opened(Listing *listing, const Demuxer *demuxer, FlnError *error)
{
    for (const AVDictionaryEntry *url = NULL; (url = next_entry(demuxer->opened, url));)
        TRY(add_entry(listing, url->key, error));
    if (!demuxer->piped_list)
        return 0;
    PlaylistParser *parse = parser_for(demuxer->piped_list);
    char *text = av_strdup(demuxer->piped_list);
    if (!text)
        return fail_memory(error);
    av_strstart(demuxer->container->url, "file:", &listing->playlist);
    const int status = (parse ? parse : parse_concat)(listing, text, error);
    av_free(text);
    return status;
}

int input_files_add_opened(FileSet *files, const Demuxer *demuxer, FlnError *error)
{
    Listing listing;
    TRY(listing_open(&listing, files, error));
    return listing_finish(&listing, add_opened(&listing, demuxer, error), error);
}
