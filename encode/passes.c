#include "encode/passes.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/text.h"

enum { LONGEST_NOTES = 1 << 30 };

static const int pass_flags[] = {0, AV_CODEC_FLAG_PASS1, AV_CODEC_FLAG_PASS2,
                                 AV_CODEC_FLAG_PASS1 | AV_CODEC_FLAG_PASS2};

static int claim(const Passes *passes, const Track *track, const char *suffix, FlnError *error)
{
    char path[PATH_MAX + 16];
    (void)snprintf(path, sizeof path, "%s%s", passes->path, suffix);
    const FileUse use = passes->pass & 1 ? (FileUse){path, FILE_SIDE, "-passlogfile"}
                                         : (FileUse){path, FILE_INPUT, "the first pass's notes"};
    FileSet *files = track->muxer->destination.files;
    return files ? file_set_add(files, &use, error) : 0;
}

int passes_open(Passes *passes, const Track *track, const AVCodecContext *codec, FlnError *error)
{
    static const char *const beside[] = {"",        ".temp",       ".mbtree", ".mbtree.temp",
                                         ".cutree", ".cutree.temp"};
    const char *number = track_flag(track, "pass"), *prefix = track_flag(track, "passlogfile");
    TRY(number ? parse_int("-pass", number, 1, 3, &passes->pass, error) : 0);
    passes->pass |= !!(codec->flags & pass_flags[1]) + 2 * !!(codec->flags & pass_flags[2]);
    if (!passes->pass)
        return 0;
    if (snprintf(passes->path, sizeof passes->path, "%s-%d.log", prefix ? prefix : "ffmpeg2pass",
                 track->number) >= (int)sizeof passes->path)
        return fail_usage(error, "the name of -passlogfile is too long.");
    for (int i = 0; i < COUNT_OF(beside); i++)
        TRY(claim(passes, track, beside[i], error));
    return 0;
}

static int prepare_x265(const Passes *passes, AVCodecContext *codec, FlnError *error)
{
    char *name = NULL;
    char *text = av_escape(&name, passes->path, ":=", AV_ESCAPE_MODE_BACKSLASH, 0) < 0
                     ? NULL
                     : av_asprintf("pass=%d:stats=%s", passes->pass, name);
    const int status =
        text ? encoder_prepend_parameters(codec, "x265-params", text) : AVERROR(ENOMEM);
    av_free(name);
    av_free(text);
    return check(error, status, "set the encoder up");
}

int passes_prepare(Passes *passes, const Track *track, AVCodecContext *codec, FlnError *error)
{
    if (track->dry_run)
        codec->flags &= ~pass_flags[3];
    if (!passes->pass || track->dry_run)
        return 0;
    if (passes->pass & 2 && access(passes->path, R_OK))
        return fail(error, AVERROR(ENOENT),
                    "-pass 2 needs %s. Run the same command with -pass 1 first.", passes->path);
    if (!strcmp(codec->codec->name, "libx265"))
        return prepare_x265(passes, codec, error);
    codec->flags |= pass_flags[passes->pass];
    if (av_strstart(codec->codec->name, "libx264", NULL))
        return check(error, av_opt_set(codec->priv_data, "stats", passes->path, 0),
                     "set the encoder up");
    size_t size;
    if (passes->pass & 2 && !passes->read) {
        char *text;
        TRY(file_read(passes->path, LONGEST_NOTES, &text, &size, error));
        text[size] = 0;
        passes->read = text;
    }
    codec->stats_in = passes->read;
    return passes->pass & 1 && !passes->file ? file_open_stream(&passes->file, passes->path, error)
                                             : 0;
}

int passes_note(Passes *passes, AVCodecContext *codec, bool is_end, FlnError *error)
{
    if (!passes->file)
        return 0;
    if (codec->stats_out) {
        (void)fputs(codec->stats_out, passes->file);
        codec->stats_out[0] = 0;
    }
    return is_end ? file_close_stream(&passes->file, passes->path, error) : 0;
}

void passes_close(Passes *passes)
{
    if (passes->file)
        (void)fclose(passes->file);
    av_freep(&passes->read);
}
