/* An input's packets in file order. It reads on past what cannot be read, and can look ahead. */
#pragma once

#include <libavutil/fifo.h>

#include "decode/loop.h"
#include "decode/pids.h"
#include "decode/sound_rate.h"

typedef struct PacketReader {
    Demuxer *demuxer;
    unsigned stream_count; /* when it was opened; later streams are not delivered as such */
    PidMap pids;
    Loop loop;
    AVFifo *ahead; /* AVPacket pointers */
    int64_t ahead_bytes;
    SoundPace *paces; /* by stream */
    AVPacket *scratch;
    bool has_ended, has_counted_lost;
    int64_t lost_samples; /* that the index places beyond the end of the file */

    int64_t bad_packets;
    int failure;          /* why reading stopped before the end, or 0 */
    int64_t late_packets; /* of streams that began after it was opened */
} PacketReader;

/* Close it even after a failure. */
int reader_open(PacketReader *reader, Demuxer *demuxer, FlnError *error);
void reader_close(PacketReader *reader);
/* Sets the packet's time_base. AVERROR_EOF at the end. */
int reader_next(PacketReader *reader, AVPacket *packet, FlnError *error);
/* Finds the next packet of `stream` at or after place `*at` among those to come, and moves `*at`
 * past it. The packet stays the reader's, and its times may be changed. Returns 0 if there is none,
 * or it is too far ahead. */
int reader_peek(PacketReader *reader, const AVStream *stream, size_t *at, AVPacket **packet,
                FlnError *error);
/* After a seek: forgets what was read ahead. */
void reader_flush(PacketReader *reader);
