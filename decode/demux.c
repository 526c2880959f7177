#include "decode/demux.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <libavutil/avstring.h>

#include "base/file.h"
#include "base/format.h"
#include "base/sequence.h"
#include "base/stream.h"

enum { PIPE_BUFFER = 1 << 18, POLL_MS = 100, MOST_STREAMS = 4096, LONGEST_PLAYLIST = 16 << 20 };

static const char local_only[] =
    "\nframelane opens only local files and pipes, unless -protocol_whitelist says otherwise.";

static int should_stop(void *opaque)
{
    const Demuxer *demuxer = opaque;
    return demuxer->stop && *demuxer->stop;
}

/* FFmpeg's own reader would block for good on a silent pipe, and never see a cancel. */
static int read_pipe(void *opaque, uint8_t *data, int size)
{
    Demuxer *demuxer = opaque;
    while (!should_stop(opaque)) {
        if (poll(&(struct pollfd){demuxer->descriptor, POLLIN}, 1, POLL_MS) <= 0)
            continue;
        const ssize_t count = read(demuxer->descriptor, data, (size_t)size);
        if (count > 0 && demuxer->header_text)
            av_bprint_append_data(demuxer->header_text, (const char *)data, (unsigned)count);
        if (count >= 0)
            return count ? (int)count : AVERROR_EOF;
        if (errno != EINTR && errno != EAGAIN)
            return AVERROR(errno);
    }
    return AVERROR_EXIT;
}

static int open_pipe(Demuxer *demuxer, int descriptor, FlnError *error)
{
    if (descriptor < 0)
        return fail_file(error, "read", demuxer->name);
    demuxer->descriptor = descriptor;
    uint8_t *buffer = av_malloc(PIPE_BUFFER);
    if (!buffer || !(demuxer->pipe = avio_alloc_context(buffer, PIPE_BUFFER, 0, demuxer, read_pipe,
                                                        NULL, NULL))) {
        av_free(buffer);
        return fail_memory(error);
    }
    demuxer->container->pb = demuxer->pipe;
    return 0;
}

/* Counts the addresses that the whitelist refuses, which a playlist's demuxer skips silently. */
static int open_and_count(AVFormatContext *container, AVIOContext **file, const char *url,
                          int flags, AVDictionary **options)
{
    Demuxer *demuxer = container->opaque;
    if (!demuxer)
        return AVERROR(EPERM);
    const int status = demuxer->open_file(container, file, url, flags, options);
    demuxer->refused += status == AVERROR(EINVAL) && strstr(url, "://");
    if (status >= 0 && demuxer->header_text &&
        av_dict_set(&demuxer->opened, url, "", AV_DICT_MATCH_CASE) < 0) {
        avio_closep(file);
        return AVERROR(ENOMEM);
    }
    return status;
}

/* libavformat guesses image2 only for a numbered name, so a glob is judged as one. */
static bool names_pictures(const char *path, Flags *flags)
{
    char numbered[64];
    (void)snprintf(numbered, sizeof numbered, "%%d%s", path_extension(path));
    const AVOutputFormat *guess = av_guess_format(NULL, numbered, NULL);
    const char *forced = flags_get(flags, "f", NULL, NULL);
    return (forced && !strcmp(forced, "image2")) || (guess && !strcmp(guess->name, "image2"));
}

static int note_match(void *has_match, const char *path, FlnError *error)
{
    (void)path, (void)error;
    *(bool *)has_match = true;
    return 0;
}

/* Chooses what libavformat is told to open. */
static int locate(Demuxer *demuxer, const char *path, Flags *flags, AVDictionary **options,
                  const char **prefix, FlnError *error)
{
    struct stat info;
    *prefix = "file:";
    if (is_standard_stream(path, STDIN_FILENO)) {
        demuxer->name = "standard input";
        return open_pipe(demuxer, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), error);
    }
    if (!stat(path, &info)) {
        if (S_ISDIR(info.st_mode))
            return fail(error, AVERROR(EISDIR), "%s is a folder. \"framelane batch\" takes those.",
                        path);
        if (S_ISFIFO(info.st_mode))
            return open_pipe(demuxer, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), error);
        /* A file that exists is not a pattern, whatever percent signs it has. */
        return av_dict_set(options, "pattern_type", "none", 0) < 0 ? fail_memory(error) : 0;
    }
    if (flags->defaults.takes_protocol_names && av_strstart(path, "concat:", NULL)) {
        *prefix = "";
        return av_dict_set(options, "protocol_whitelist", "concat,file", 0) < 0 ? fail_memory(error)
                                                                                : 0;
    }
    const int missing = fail_file(error, "read", path);
    if (strstr(path, "://")) {
        *prefix = "";
        if (flags_get(flags, "protocol_whitelist", NULL, NULL))
            return 0;
        error_append(error, "%s", local_only);
        return missing;
    }
    const char *type = flags_get(flags, "pattern_type", NULL, NULL);
    if (!(type || av_filename_number_test(path)) || !names_pictures(path, flags))
        return missing;
    if (!type || !av_match_name(type, "glob,2"))
        return 0;
    /* "file:" would be matched too. A folder also keeps a colon from looking like a protocol. */
    *prefix = *path == '/' ? "" : "./";
    bool has_match = false;
    TRY(glob_each(path, note_match, &has_match, error));
    return has_match ? 0 : fail(error, AVERROR(ENOENT), "no file matches %s.", path);
}

/* -r, -s and -pix_fmt describe a raw input by other names. */
static const char *demuxer_option_name(const Flag *flag)
{
    static const char *const names[][2] = {{"r", "framerate"},
                                           {"s", "video_size"},
                                           {"pix_fmt", "pixel_format"},
                                           {"ar", "sample_rate"}};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(flag->name, names[i][0]))
            return names[i][1];
    return flag->is_ours || *flag->specifier ? NULL : flag->name;
}

/* Notes which other files the input names, so that no output is written over them. */
static int read_header(Demuxer *demuxer, const char *url, const AVInputFormat *format,
                       AVDictionary **options)
{
    AVBPrint text;
    av_bprint_init(&text, 0, LONGEST_PLAYLIST);
    demuxer->header_text = &text;
    int status = avformat_open_input(&demuxer->container, url, format, options);
    demuxer->header_text = NULL;
    const bool is_piped_list = status >= 0 && demuxer->pipe &&
                               av_match_name(demuxer->container->iformat->name, "concat,hls,dash");
    if (av_bprint_finalize(&text, is_piped_list ? &demuxer->piped_list : NULL) < 0)
        status = AVERROR(ENOMEM);
    return status;
}

static int open_container(Demuxer *demuxer, const char *path, Flags *flags, AVDictionary **options,
                          FlnError *error)
{
    const char *forced = flags_get(flags, "f", NULL, NULL), *prefix;
    const AVInputFormat *format = forced ? av_find_input_format(forced) : NULL;
    if (forced && !format &&
        av_match_name(forced, "v4l2,video4linux2,x11grab,kmsgrab,fbdev,alsa,pulse,"
                              "decklink"))
        return fail_usage(error,
                          "-f %s is not supported: framelane reads files and pipes. Let ffmpeg "
                          "read it, as in: ffmpeg -f %s -i ... -c:v rawvideo -c:a pcm_s16le -f nut "
                          "- | framelane -i - OUT",
                          forced, forced);
    if (forced && !strcmp(forced, "lavfi"))
        return fail_usage(error, "-f lavfi is for a transcode. This command needs a file.");
    if (forced && !format)
        return fail_usage(
            error, "there is no input format \"%s\". \"ffmpeg -demuxers\" lists them.", forced);
    if (av_dict_set(options, "protocol_whitelist", "file,pipe,crypto,data", 0) < 0 ||
        av_dict_set(options, "scan_all_pmts", "1", 0) < 0)
        return fail_memory(error);
    TRY(locate(demuxer, path, flags, options, &prefix, error));
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (demuxer_option_name(flag) &&
            av_dict_set(options, demuxer_option_name(flag), flag->value, 0) < 0)
            return fail_memory(error);
    const char *channels = flags_get(flags, "ac", NULL, NULL);
    if (channels && (av_dict_set(options, "ch_layout", channels, 0) < 0 ||
                     av_dict_set(options, "ch_layout", "C", AV_DICT_APPEND) < 0))
        return fail_memory(error);

    char *url = av_asprintf("%s%s", prefix, path);
    const int status = url ? read_header(demuxer, url, format, options) : AVERROR(ENOMEM);
    av_free(url);
    if (status < 0 && demuxer->refused)
        return fail(error, AVERROR(EPERM), "cannot read %s: it names a place on the network.%s",
                    demuxer->name, local_only);
    if (status == AVERROR_INVALIDDATA || status == AVERROR_EOF)
        return fail(error, AVERROR_INVALIDDATA,
                    "cannot read %s: it is not a media file, or its header is damaged.",
                    demuxer->name);
    TRY(check_file(error, status, "read", demuxer->name));
    for (Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        flag->is_used |=
            demuxer_option_name(flag) && !av_dict_get(*options, demuxer_option_name(flag), NULL, 0);
    return 0;
}

static int check_sizes(const Demuxer *demuxer, FlnError *error)
{
    for (unsigned i = 0; i < demuxer->container->nb_streams; i++) {
        const AVStream *stream = demuxer->container->streams[i];
        if (is_moving_picture(stream) &&
            format_check_size(FFMAX(stream->codecpar->width, 1), FFMAX(stream->codecpar->height, 1),
                              error) < 0) {
            error_prefix(error, "%s", demuxer->name);
            return AVERROR(ERANGE);
        }
    }
    return 0;
}

/* Demuxers leave out a size that the codec fixes, such as AC-3's, and MP4's muxer asks for it. */
static void fill_frame_sizes(const AVFormatContext *container)
{
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVCodecParameters *sound = container->streams[i]->codecpar;
        if (sound->codec_type == AVMEDIA_TYPE_AUDIO && !sound->frame_size)
            sound->frame_size = av_get_audio_frame_duration2(sound, 0);
    }
}

int demuxer_open(Demuxer *demuxer, const char *path, Flags *flags, const atomic_bool *stop,
                 FlnError *error)
{
    *demuxer = (Demuxer){avformat_alloc_context(), .descriptor = -1, .stop = stop, .name = path};
    if (!demuxer->container)
        return fail_memory(error);
    demuxer->container->interrupt_callback = (AVIOInterruptCB){should_stop, demuxer};
    demuxer->container->opaque = demuxer;
    demuxer->container->max_streams = MOST_STREAMS;
    demuxer->open_file = demuxer->container->io_open;
    demuxer->container->io_open = open_and_count;
    AVDictionary *options = NULL;
    const int status = open_container(demuxer, path, flags, &options, error);
    av_dict_free(&options);
    TRY(status);
    /* Before as well as after, since looking at the streams decodes frames. */
    TRY(check_sizes(demuxer, error));
    TRY(check_file(error, avformat_find_stream_info(demuxer->container, NULL), "read",
                   demuxer->name));
    fill_frame_sizes(demuxer->container);
    return check_sizes(demuxer, error);
}

void demuxer_close(Demuxer *demuxer)
{
    avformat_close_input(&demuxer->container);
    if (demuxer->pipe)
        av_free(demuxer->pipe->buffer);
    avio_context_free(&demuxer->pipe);
    av_dict_free(&demuxer->opened);
    av_freep(&demuxer->piped_list);
    if (demuxer->name && demuxer->descriptor >= 0)
        close(demuxer->descriptor);
    demuxer->descriptor = -1;
}

bool demuxer_can_reopen(const Demuxer *demuxer)
{
    const AVFormatContext *container = demuxer->container;
    return container->pb && container->pb->seekable && av_strstart(container->url, "file:", NULL);
}

int demuxer_open_range(const Demuxer *demuxer, int64_t start, int64_t end, AVFormatContext **range,
                       FlnError *error)
{
    const AVFormatContext *whole = demuxer->container;
    char *url = av_asprintf("subfile,,start,%" PRId64 ",end,%" PRId64 ",,:%s", FFMAX(start, 0),
                            FFMIN(end, avio_size(whole->pb)), whole->url);
    AVDictionary *options = NULL;
    int status = AVERROR(ENOMEM);
    *range = NULL;
    if (url && av_dict_set(&options, "protocol_whitelist", "subfile,file", 0) >= 0 &&
        (*range = avformat_alloc_context())) {
        (*range)->interrupt_callback = whole->interrupt_callback;
        status = avformat_open_input(range, url, whole->iformat, &options);
    }
    av_free(url);
    av_dict_free(&options);
    return status == AVERROR(ENOMEM) ? fail_memory(error) : status >= 0;
}
