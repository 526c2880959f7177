#include "decode/loop.h"

#include <libavutil/avstring.h>

#include "base/path.h"
#include "decode/timeline.h"

static int64_t start_of(const AVFormatContext *container)
{
    return container->start_time == AV_NOPTS_VALUE || FFABS(container->start_time) > ENDLESS / 16
               ? 0
               : container->start_time;
}

void loop_place(Loop *loop, const AVFormatContext *container, AVPacket *packet)
{
    const AVStream *stream = container->streams[packet->stream_index];
    loop->has_read = true;
    if (!loop->done && is_continuous(stream) && packet_time(packet) != AV_NOPTS_VALUE) {
        const int64_t length = packet->duration || !is_moving_picture(stream)
                                   ? packet->duration
                                   : ticks_per_frame(stream->r_frame_rate, packet->time_base);
        const int64_t end = to_microseconds(packet_time(packet) + length, packet->time_base);
        if (loop->repeats_priming)
            loop->priming =
                FFMAX(loop->priming, start_of(container) -
                                         to_microseconds(packet_time(packet), packet->time_base));
        loop->length = FFMAX(loop->length, loop->priming + end - start_of(container));
    }
    const int64_t offset = to_ticks(loop->done * loop->length, packet->time_base);
    packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : offset;
    packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : offset;
}

bool loop_has_more(const Loop *loop)
{
    return (loop->count < 0 || loop->done < loop->count) && loop->has_read &&
           loop->done * loop->length < ENDLESS / 1024;
}

int loop_rewind(Loop *loop, const Demuxer *demuxer, FlnError *error)
{
    AVFormatContext *container = demuxer->container;
    const int64_t start = start_of(container);
    loop->done++;
    loop->has_read = false;
    /* A search by time can land after a broadcast's first packets. */
    const bool by_bytes = clock_may_jump(container) &&
                          !(container->iformat->flags & AVFMT_NO_BYTE_SEEK) &&
                          !av_match_name(container->iformat->name, "ogg");
    const int status = by_bytes ? av_seek_frame(container, -1, 0, AVSEEK_FLAG_BYTE)
                                : avformat_seek_file(container, -1, INT64_MIN, start, INT64_MAX, 0);
    return check_file(error, FFMIN(status, 0), "go back to the start of", demuxer->name);
}
