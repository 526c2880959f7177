#include "pipeline/join.h"

#include <string.h>

#include "pipeline/part.h"

/* More than any codec reorders. */
enum { REORDER = 32 };

typedef struct Piece {
    const char *path;
    PartLabel label;
    int64_t shift; /* ticks by which its container moved its times */
} Piece;

typedef struct Join {
    Piece *pieces; /* by index */
    int count;
    const atomic_bool *stop;
    Flags no_flags;
    Demuxer rest;     /* the first part, for all but its video */
    Demuxer video;    /* each part in turn */
    AVStream *stream; /* the video's, in `rest` */
    Output output;
    AVPacket *packet, *other;
    bool has_other;
    /* Matroska keeps no dts, so it is made again: the pts in rising order, `delay` packets late. */
    int64_t unsent[REORDER + 1];
    int unsent_count, delay;
    int64_t sent;
} Join;

static AVStream *video_of(const Demuxer *demuxer)
{
    for (unsigned i = 0; i < demuxer->container->nb_streams; i++)
        if (is_moving_picture(demuxer->container->streams[i]))
            return demuxer->container->streams[i];
    return NULL;
}

static int open_part(Join *join, Demuxer *demuxer, const char *path, FlnError *error)
{
    demuxer_close(demuxer);
    TRY(demuxer_open(demuxer, path, &join->no_flags, join->stop, error));
    return video_of(demuxer) ? 0 : fail(error, AVERROR_INVALIDDATA, "%s has no video.", path);
}

static int enlist(Join *join, const char *path, const Piece **first, FlnError *error)
{
    PartLabel label;
    TRY(open_part(join, &join->video, path, error));
    const int status = part_read_label(join->video.container, &label, error);
    if (status < 0) {
        error_prefix(error, "%s", path);
        return status;
    }
    if (*first && (strcmp(label.job, (*first)->label.job) != 0 || label.count != join->count))
        return fail(
            error, AVERROR_INVALIDDATA,
            "%s is from another job than %s: the input, the options or the number of parts differ.",
            path, (*first)->path);
    if (!*first &&
        !(join->pieces = av_calloc((size_t)(join->count = label.count), sizeof *join->pieces)))
        return fail_memory(error);
    Piece *piece = &join->pieces[label.index - 1];
    if (piece->path)
        return fail(error, AVERROR_INVALIDDATA, "%s and %s are both part %d.", piece->path, path,
                    label.index);
    *piece = (Piece){path, label};
    *first = *first ? *first : piece;
    if (file_is_same(path, join->output.request.name))
        return fail(error, AVERROR(EEXIST),
                    "%s is one of the parts. Choose another name for the output.", path);
    return 0;
}

static int check_complete(const Join *join, FlnError *error)
{
    int missing = 0;
    error_set(error, "of %d parts, these are missing:", join->count);
    for (int i = 0; i < join->count; i++)
        if (!join->pieces[i].path && missing++ < 40)
            error_append(error, " %d", i + 1);
    error_append(error, "%s. Run them again with --part K/%d.", missing > 40 ? " and more" : "",
                 join->count);
    return missing ? AVERROR(ENOENT) : 0;
}

/* Returns whether there was one. */
static int next_packet(const Demuxer *demuxer, bool wants_video, AVPacket *packet, FlnError *error)
{
    int status;
    while ((status = av_read_frame(demuxer->container, packet)) >= 0) {
        const AVStream *stream = demuxer->container->streams[packet->stream_index];
        packet->time_base = stream->time_base;
        if (packet->flags & AV_PKT_FLAG_CORRUPT)
            break;
        if ((stream == video_of(demuxer)) == wants_video)
            return 1;
        av_packet_unref(packet);
    }
    if (status == AVERROR_EOF)
        return 0;
    if (status == AVERROR_EXIT)
        return fail(error, status, "interrupted; no output was kept.");
    return fail(error, AVERROR_INVALIDDATA, "%s is damaged. Delete it, and run that part again.",
                demuxer->name);
}

static int write_others_until(Join *join, int64_t time, FlnError *error)
{
    for (;;) {
        int status = join->has_other ? 1 : next_packet(&join->rest, false, join->other, error);
        if (status <= 0)
            return status;
        const AVPacket *other = join->other;
        join->has_other =
            other->dts != AV_NOPTS_VALUE && to_microseconds(other->dts, other->time_base) > time;
        if (join->has_other)
            return 0;
        status = output_put_packet(&join->output, other, error);
        av_packet_unref(join->other);
        TRY(status);
    }
}

static void renew_dts(Join *join, AVPacket *packet)
{
    int at = join->unsent_count++;
    for (; at && join->unsent[at - 1] > packet->pts; at--)
        join->unsent[at] = join->unsent[at - 1];
    join->unsent[at] = packet->pts;
    const int64_t early = FFMAX(0, join->delay - join->sent++);
    packet->dts = join->unsent[0] - early * FFMAX(packet->duration, 1);
    if (!early)
        memmove(join->unsent, join->unsent + 1,
                (size_t)--join->unsent_count * sizeof *join->unsent);
}

static int check_same_codec(const Join *join, FlnError *error)
{
    const AVCodecParameters *a = join->stream->codecpar, *b = video_of(&join->video)->codecpar;
    if (a->codec_id != b->codec_id || a->width != b->width || a->height != b->height ||
        a->format != b->format || a->extradata_size != b->extradata_size ||
        (a->extradata_size && memcmp(a->extradata, b->extradata, (size_t)a->extradata_size) != 0))
        return fail(error, AVERROR_INVALIDDATA,
                    "%s was encoded with other parameters than %s, so they cannot share a track. "
                    "Use the same encoder "
                    "on every machine; if the input's format changes on the way, end the chain "
                    "with a fixed size and -pix_fmt.",
                    join->video.name, join->rest.name);
    return 0;
}

/* A file that was cut short in copying still opens, so its end is checked against its header. */
static int check_length(const Join *join, int64_t end, FlnError *error)
{
    const AVFormatContext *container = join->video.container;
    if (container->nb_streams == 1 && end + AV_TIME_BASE / 4 < container->duration)
        return fail(error, AVERROR_INVALIDDATA,
                    "%s is truncated. Delete it, and run that part again.", join->video.name);
    return 0;
}

static int copy_piece(Join *join, Piece *piece, FlnError *error)
{
    TRY(open_part(join, &join->video, piece->path, error));
    TRY(check_same_codec(join, error));
    AVPacket *packet = join->packet;
    const AVRational base = join->stream->time_base;
    int64_t offset = AV_NOPTS_VALUE, end = 0;
    int status;
    while ((status = next_packet(&join->video, true, packet, error)) > 0) {
        end = FFMAX(end, to_microseconds(packet->pts + packet->duration, packet->time_base));
        av_packet_rescale_ts(packet, packet->time_base, base);
        /* A part opens with its first frame, and the first part's shift holds for the sound. */
        if (offset == AV_NOPTS_VALUE) {
            piece->shift =
                packet->pts - av_rescale_q(piece->label.first_pts, piece->label.time_base, base);
            offset = join->pieces[0].shift - piece->shift;
        }
        packet->pts += offset;
        packet->time_base = base;
        packet->stream_index = join->stream->index;
        packet->flags &= ~AV_PKT_FLAG_DISCARD;
        renew_dts(join, packet);
        TRY(write_others_until(join, to_microseconds(packet->dts, base), error));
        TRY(output_put_packet(&join->output, packet, error));
        av_packet_unref(packet);
    }
    return status < 0 ? status : check_length(join, end, error);
}

static int run(Join *join, const char *const *parts, int count, FlnError *error)
{
    Output *output = &join->output;
    const Piece *first = NULL;
    for (int i = 0; i < count; i++)
        TRY(enlist(join, parts[i], &first, error));
    TRY(check_complete(join, error));
    TRY(output_open(output, error));
    TRY(open_part(join, &join->rest, join->pieces[0].path, error));
    join->stream = video_of(&join->rest);
    join->delay = FFMIN(join->stream->codecpar->video_delay + 1, REORDER) *
                  !!join->stream->codecpar->video_delay;
    if (!(join->packet = av_packet_alloc()) || !(join->other = av_packet_alloc()))
        return fail_memory(error);
    TRY(output_plan(output, join->rest.container, (Cut){0, ENDLESS}, error));
    TRY(output_start(output, error));
    for (int i = 0; i < join->count; i++)
        TRY(copy_piece(join, &join->pieces[i], error));
    TRY(write_others_until(join, ENDLESS, error));
    TRY(output_put_packet(output, NULL, error));
    return muxer_finish(&output->muxer, false, error);
}

int join_parts(const char *const *parts, int count, const char *output, Flags *flags,
               const Log *log, const atomic_bool *stop, FlnError *error)
{
    TRY(flags_add(flags, &(Flag){"c", "v", "copy", .is_ours = true}, error));
    Join *join = av_mallocz(sizeof *join);
    if (!join)
        return fail_memory(error);
    join->stop = stop;
    join->output.request = (OutputRequest){output, parts[0], flags, log};
    const int status = run(join, parts, count, error);
    output_close(&join->output);
    demuxer_close(&join->rest);
    demuxer_close(&join->video);
    av_packet_free(&join->packet);
    av_packet_free(&join->other);
    av_free(join->pieces);
    av_free(join);
    return status;
}
