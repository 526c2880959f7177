#include "pipeline/transcode/join.h"

#include <string.h>

#include <libavutil/intreadwrite.h>

#include "base/stream.h"
#include "decode/demux.h"
#include "decode/holes.h"
#include "encode/output.h"
#include "pipeline/transcode/part_label.h"

/* More frames than any codec reorders. */
enum { REORDER = 32 };

typedef struct PartFile {
    const char *path;
    PartLabel label;
} PartFile;

typedef struct Join {
    Job *job;
    PartFile *files; /* by index */
    int count;
    const atomic_bool *stop;
    Flags no_flags;
    Demuxer rest;     /* the first part, for all but its video */
    Demuxer video;    /* each part in turn */
    PartSum sum;      /* of what has been read from that */
    HoleFinder holes; /* for a part that has no checksum */
    AVStream *stream; /* the video's, in `rest` */
    Output output;
    AVPacket *packet, *other;
    bool has_other;
    int64_t rest_shift; /* ticks of the video by which the first part's container moved its times */
    /* Matroska keeps no dts, so it is made again: the pts in rising order, `delay` packets late. */
    int64_t unsent[REORDER + 1];
    int unsent_count, delay;
    int64_t sent;
} Join;

static int open_part(Join *join, Demuxer *demuxer, const char *path, FlnError *error)
{
    demuxer_close(demuxer);
    TRY(demuxer_open(demuxer, path, &join->no_flags, join->stop, error));
    return first_video(demuxer->container)
               ? 0
               : fail(error, AVERROR_INVALIDDATA, "%s has no video.", path);
}

static int add_part(Join *join, const char *path, const PartFile **first, FlnError *error)
{
    PartLabel label;
    TRY(open_part(join, &join->video, path, error));
    const int status = part_label_read(join->video.container, &label, error);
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
        !(join->files = av_calloc((size_t)(join->count = label.count), sizeof *join->files)))
        return fail_memory(error);
    PartFile *file = &join->files[label.index - 1];
    if (file->path)
        return fail(error, AVERROR_INVALIDDATA, "%s and %s are both part %d.", file->path, path,
                    label.index);
    *file = (PartFile){path, label};
    *first = *first ? *first : file;
    return file_set_add(join->job->files, &(FileUse){path, FILE_INPUT, "one of the parts"}, error);
}

static int check_complete(const Join *join, FlnError *error)
{
    enum { MOST_LISTED = 40 };
    int missing = 0;
    error_set(error, "of %d parts, these are missing:", join->count);
    for (int i = 0; i < join->count; i++)
        if (!join->files[i].path && missing++ < MOST_LISTED)
            error_append(error, " %d", i + 1);
    error_append(error, "%s. Run them again with --part K/%d.",
                 missing > MOST_LISTED ? " and more" : "", join->count);
    return missing ? AVERROR(ENOENT) : 0;
}

static int fail_damaged(const Demuxer *part, FlnError *error)
{
    return fail(error, AVERROR_INVALIDDATA, "%s is damaged. Delete it, and run that part again.",
                part->name);
}

/* The next packet of the current part's video, or of the other tracks. Returns 0 at the end. */
static int next_packet(Join *join, bool wants_video, AVPacket *packet, FlnError *error)
{
    const Demuxer *demuxer = wants_video ? &join->video : &join->rest;
    int status;
    while ((status = av_read_frame(demuxer->container, packet)) >= 0) {
        AVStream *stream = demuxer->container->streams[packet->stream_index];
        packet->time_base = stream->time_base;
        if (packet->flags & AV_PKT_FLAG_CORRUPT ||
            (wants_video && holes_check(&join->holes, stream, packet)))
            break;
        if (wants_video)
            part_sum_add(&join->sum, demuxer->container, packet);
        if ((stream == first_video(demuxer->container)) == wants_video)
            return 1;
        av_packet_unref(packet);
    }
    if (status == AVERROR_EOF)
        return 0;
    if (status == AVERROR_EXIT)
        return fail(error, status, "interrupted; no output was kept.");
    return fail_damaged(demuxer, error);
}

/* Reads join->other, in the whole job's time. Returns 0 at the end. */
static int next_other(Join *join, FlnError *error)
{
    AVPacket *other = join->other;
    const int status = next_packet(join, false, other, error);
    if (status <= 0)
        return status;
    const int64_t shift = av_rescale_q(join->rest_shift, join->stream->time_base, other->time_base);
    other->pts -= other->pts == AV_NOPTS_VALUE ? 0 : shift;
    other->dts -= other->dts == AV_NOPTS_VALUE ? 0 : shift;
    return 1;
}

static int write_packet(Output *output, const AVPacket *packet, FlnError *error)
{
    for (Track *track = output->tracks; track < output->tracks + output->count; track++)
        if (track->put && packet->stream_index == track->in->index && !track->is_done)
            TRY(track_put_packet(track, packet, error));
    return 0;
}

static int write_others_until(Join *join, int64_t time, FlnError *error)
{
    for (;;) {
        int status = join->has_other ? 1 : next_other(join, error);
        if (status <= 0)
            return status;
        const AVPacket *other = join->other;
        join->has_other =
            other->dts != AV_NOPTS_VALUE && to_microseconds(other->dts, other->time_base) > time;
        if (join->has_other)
            return 0;
        status = write_packet(&join->output, other, error);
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
    const int64_t early = FFMAX(0, join->delay - join->sent);
    join->sent++;
    packet->dts = join->unsent[0] - early * packet->duration;
    if (!early)
        memmove(join->unsent, join->unsent + 1,
                (size_t)--join->unsent_count * sizeof *join->unsent);
}

/* How many bytes of the codec's header a decoder needs. After HEVC's parameter sets, x265 adds a
 * note of its processor and threads. */
static int essential_size(const AVCodecParameters *video)
{
    enum { FIRST_LIST = 23, LAST_PARAMETER_SET = 34 };
    const uint8_t *header = video->extradata;
    const int size = video->extradata_size;
    if (video->codec_id != AV_CODEC_ID_HEVC || size < FIRST_LIST || header[0] != 1)
        return size;
    int at = FIRST_LIST;
    while (at + 3 <= size && (header[at] & 63) <= LAST_PARAMETER_SET) {
        int units = AV_RB16(header + at + 1);
        for (at += 3; units && at + 2 <= size; units--)
            at += 2 + AV_RB16(header + at);
    }
    return FFMIN(at, size);
}

static int check_same_codec(const Join *join, FlnError *error)
{
    const AVCodecParameters *a = join->stream->codecpar,
                            *b = first_video(join->video.container)->codecpar;
    const int size = essential_size(a);
    if (a->codec_id != b->codec_id || a->width != b->width || a->height != b->height ||
        a->format != b->format || size != essential_size(b) ||
        (size && memcmp(a->extradata, b->extradata, (size_t)size) != 0))
        return fail(error, AVERROR_INVALIDDATA,
                    "%s was encoded with other parameters than %s, so they cannot share a track. "
                    "Use the same encoder on every machine; if the input's format changes on the "
                    "way, end the chain with a fixed size and -pix_fmt.",
                    join->video.name, join->rest.name);
    return 0;
}

static int copy_part(Join *join, const PartFile *file, FlnError *error)
{
    TRY(open_part(join, &join->video, file->path, error));
    TRY(check_same_codec(join, error));
    AVPacket *packet = join->packet;
    const AVRational base = join->stream->time_base;
    const AVRational rate = av_guess_frame_rate(join->rest.container, join->stream, NULL);
    int64_t shift = AV_NOPTS_VALUE;
    join->sum = (PartSum){0};
    holes_close(&join->holes);
    TRY(file->label.has_checksum ? 0 : holes_open(&join->holes, join->video.container, error));
    int status;
    while ((status = next_packet(join, true, packet, error)) > 0) {
        if (packet->pts == AV_NOPTS_VALUE)
            return fail_damaged(&join->video, error);
        av_packet_rescale_ts(packet, packet->time_base, base);
        /* A part opens with its first frame, whose true time is in the tag. */
        if (shift == AV_NOPTS_VALUE)
            shift = packet->pts - av_rescale_q(file->label.first_pts, file->label.time_base, base);
        if (file == join->files)
            join->rest_shift = shift;
        packet->pts -= shift;
        packet->time_base = base;
        packet->stream_index = join->stream->index;
        packet->flags &= ~AV_PKT_FLAG_DISCARD;
        /* FFmpeg 5.1 reads none from an MP4 with B-frames. */
        if (packet->duration <= 0)
            packet->duration = ticks_per_frame(rate, base);
        renew_dts(join, packet);
        TRY(write_others_until(join, to_microseconds(packet->dts, base), error));
        TRY(write_packet(&join->output, packet, error));
        av_packet_unref(packet);
    }
    TRY(status);
    if ((status = part_sum_check(&join->sum, &file->label, error)) < 0)
        error_prefix(error, "%s", file->path);
    return status;
}

static int run(Join *join, FlnError *error)
{
    Output *output = &join->output;
    Job *job = join->job;
    const PartFile *first = NULL;
    for (int i = 0; i < job->name_count; i++)
        TRY(add_part(join, job_name(job, i), &first, error));
    TRY(check_complete(join, error));
    TRY(output_open(output, error));
    TRY(destination_claim(&output->muxer.destination, output->muxer.container, job->files, error));
    TRY(open_part(join, &join->rest, join->files[0].path, error));
    join->stream = first_video(join->rest.container);
    const int reordered = join->stream->codecpar->video_delay;
    join->delay = reordered ? FFMIN(reordered + 1, REORDER) : 0;
    if (!(join->packet = av_packet_alloc()) || !(join->other = av_packet_alloc()))
        return fail_memory(error);
    /* The chapters' times already count from zero, and must not be moved by the start time. */
    join->rest.container->start_time = 0;
    TRY(output_plan(output, &(Feeds){&(Feed){join->rest.container, {0, ENDLESS}}, 1}, error));
    TRY(output_start(output, error));
    for (int i = 0; i < join->count; i++)
        TRY(copy_part(join, &join->files[i], error));
    TRY(write_others_until(join, ENDLESS, error));
    TRY(output_flush(output, error));
    TRY(muxer_finish(&output->muxer, error));
    return muxer_commit(&output->muxer, error);
}

int join_parts(Job *job, const char *output, const Log *log, const atomic_bool *stop,
               FlnError *error)
{
    Flags *flags = &job->output_flags;
    TRY(flags_add(flags, &(Flag){"c", "v", "copy", .is_ours = true}, error));
    Join *join = av_mallocz(sizeof *join);
    if (!join)
        return fail_memory(error);
    join->job = job;
    join->stop = stop;
    join->output.request = (OutputRequest){output, flags, log, stop};
    const int status = run(join, error);
    output_close(&join->output);
    demuxer_close(&join->rest);
    demuxer_close(&join->video);
    holes_close(&join->holes);
    av_packet_free(&join->packet);
    av_packet_free(&join->other);
    av_free(join->files);
    av_free(join);
    return status;
}
