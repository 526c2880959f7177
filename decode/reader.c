#include "decode/reader.h"

enum {
    MOST_BAD_READS_IN_A_ROW = 100,
    MOST_PACKETS_AHEAD = 2048,
    MOST_BYTES_AHEAD = 64 << 20,
};

static void forget_times(PacketReader *reader)
{
    for (unsigned i = 0; reader->paces && i < reader->stream_count; i++)
        reader->paces[i] = (SoundPace){AV_NOPTS_VALUE};
}

int reader_open(PacketReader *reader, Demuxer *demuxer, FlnError *error)
{
    *reader = (PacketReader){demuxer, demuxer->container->nb_streams};
    if (!(reader->ahead = av_fifo_alloc2(16, sizeof(AVPacket *), AV_FIFO_FLAG_AUTO_GROW)) ||
        !(reader->scratch = av_packet_alloc()) ||
        !(reader->paces = av_calloc(reader->stream_count + 1, sizeof *reader->paces)))
        return fail_memory(error);
    forget_times(reader);
    return pid_map_open(&reader->pids, demuxer, error);
}

void reader_flush(PacketReader *reader)
{
    for (AVPacket *packet; av_fifo_read(reader->ahead, &packet, 1) >= 0;)
        av_packet_free(&packet);
    reader->ahead_bytes = 0;
    reader->has_ended = false;
    forget_times(reader);
    pid_map_reset(&reader->pids);
}

void reader_close(PacketReader *reader)
{
    if (reader->ahead)
        reader_flush(reader);
    av_fifo_freep2(&reader->ahead);
    av_packet_free(&reader->scratch);
    av_freep(&reader->paces);
    pid_map_close(&reader->pids);
}

/* Samples that the index places beyond the end of a truncated file. */
static int64_t count_lost_samples(const AVFormatContext *container)
{
    const int64_t size = container->pb && container->pb->seekable ? avio_size(container->pb) : -1;
    int64_t lost = 0;
    for (unsigned i = 0; size >= 0 && i < container->nb_streams; i++) {
        AVStream *stream = container->streams[i];
        for (int entry = avformat_index_get_entries_count(stream); entry--;) {
            const AVIndexEntry *sample = avformat_index_get_entry(stream, entry);
            lost += sample->size && sample->pos + sample->size > size;
        }
    }
    return lost;
}

/* A demuxer also says so when a damaged header gives a packet an absurd size. */
static bool is_out_of_memory(int status)
{
    if (status != AVERROR(ENOMEM))
        return false;
    void *probe = av_malloc(MOST_BYTES_AHEAD);
    const bool has_failed = !probe;
    av_free(probe);
    return has_failed;
}

/* A demuxer that follows an index reports each lost sample as an error or as the end, and goes on
 * to the next sample when asked again. An error that persists counts as the end, so that all before
 * it is kept. */
static int read_next_readable(PacketReader *reader, AVPacket *packet, FlnError *error)
{
    AVFormatContext *container = reader->demuxer->container;
    int failure = 0;
    for (int64_t failures = 0;;) {
        int status = av_read_frame(container, packet);
        if (status >= 0) {
            reader->bad_packets += failures || packet->flags & AV_PKT_FLAG_CORRUPT;
            return 0;
        }
        if (is_out_of_memory(status) || status == AVERROR_EXIT)
            return check(error, status, "read the input");
        if (status == AVERROR(ENOMEM))
            status = AVERROR_INVALIDDATA;
        if (status == AVERROR(EAGAIN))
            continue;
        if (!reader->has_counted_lost)
            reader->lost_samples = count_lost_samples(container);
        reader->has_counted_lost = true;
        failure = status == AVERROR_EOF ? failure : status;
        if (failures++ >=
            reader->lost_samples + (status == AVERROR_EOF ? 0 : MOST_BAD_READS_IN_A_ROW))
            break;
    }
    const int file_error = container->pb ? container->pb->error : 0;
    reader->failure = file_error < 0 && file_error != AVERROR_EOF ? file_error : failure;
    return AVERROR_EOF;
}

/* Small enough that arithmetic on it cannot overflow. */
static bool is_sane(int64_t ticks, AVRational time_base)
{
    return ticks != AV_NOPTS_VALUE &&
           FFABS((double)ticks) * FFMAX(av_q2d(time_base) * AV_TIME_BASE, 1) < 1e16;
}

static void drop_absurd_times(AVPacket *packet)
{
    if (!is_sane(packet->pts, packet->time_base))
        packet->pts = AV_NOPTS_VALUE;
    if (!is_sane(packet->dts, packet->time_base))
        packet->dts = AV_NOPTS_VALUE;
    if (!is_sane(packet->duration, packet->time_base) || packet->duration < 0)
        packet->duration = 0;
}

/* Takes the packet's reference. */
static int append(void *opaque, AVPacket *packet, FlnError *error)
{
    PacketReader *reader = opaque;
    AVPacket *own = av_packet_alloc();
    if (!own || av_fifo_write(reader->ahead, &own, 1) < 0) {
        av_packet_free(&own);
        return fail_memory(error);
    }
    av_packet_move_ref(own, packet);
    own->time_base = reader->demuxer->container->streams[own->stream_index]->time_base;
    reader->ahead_bytes += own->size;
    drop_absurd_times(own);
    loop_place(&reader->loop, reader->demuxer->container, own);
    const int status =
        follow_sample_rate(reader->demuxer->container, own, &reader->paces[own->stream_index]);
    return status < 0 ? fail_memory(error) : 0;
}

static int deliver(PacketReader *reader, AVPacket *packet, FlnError *error)
{
    if (reader->pids.tracks)
        return pid_map_deliver(&reader->pids, packet, append, reader, error);
    if ((unsigned)packet->stream_index < reader->stream_count)
        return append(reader, packet, error);
    reader->late_packets++;
    return 0;
}

/* Reads until there is a packet at place `at`. Returns whether there is. */
static int read_ahead(PacketReader *reader, size_t at, FlnError *error)
{
    while (av_fifo_can_read(reader->ahead) <= at) {
        if (reader->has_ended || at >= MOST_PACKETS_AHEAD ||
            reader->ahead_bytes >= MOST_BYTES_AHEAD)
            return 0;
        int status = read_next_readable(reader, reader->scratch, error);
        if (status == AVERROR_EOF && !reader->failure && loop_has_more(&reader->loop)) {
            TRY(loop_rewind(&reader->loop, reader->demuxer, error));
            pid_map_reset(&reader->pids);
            continue;
        }
        reader->has_ended = status == AVERROR_EOF;
        if (status >= 0)
            status = deliver(reader, reader->scratch, error);
        av_packet_unref(reader->scratch);
        TRY(reader->has_ended ? 0 : status);
    }
    return 1;
}

int reader_next(PacketReader *reader, AVPacket *packet, FlnError *error)
{
    TRY(read_ahead(reader, 0, error));
    AVPacket *next;
    if (av_fifo_read(reader->ahead, &next, 1) < 0)
        return AVERROR_EOF;
    reader->ahead_bytes -= next->size;
    av_packet_move_ref(packet, next);
    av_packet_free(&next);
    return 0;
}

int reader_peek(PacketReader *reader, const AVStream *stream, size_t *at, AVPacket **packet,
                FlnError *error)
{
    int status;
    while ((status = read_ahead(reader, *at, error)) > 0) {
        av_fifo_peek(reader->ahead, packet, 1, (*at)++);
        if ((*packet)->stream_index == stream->index)
            return 1;
    }
    return status;
}
