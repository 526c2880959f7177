#include "decode/seek.h"

#include "base/stream.h"
#include "base/ticks.h"

enum { CLOCK_SAMPLES = 24, PATIENCE = 20000 /* packets */ };

static int64_t start_of(const AVFormatContext *container)
{
    return container->start_time == AV_NOPTS_VALUE ? 0 : container->start_time;
}

/* The time of the video's next packet, or next keyframe; AV_NOPTS_VALUE if there is none. */
static int64_t next_time(AVFormatContext *container, const AVStream *video, bool wants_key,
                         AVPacket *packet)
{
    for (int i = 0; i < PATIENCE && av_read_frame(container, packet) >= 0; i++) {
        const bool fits =
            packet->stream_index == video->index && (!wants_key || packet->flags & AV_PKT_FLAG_KEY);
        const int64_t time = packet_time(packet);
        av_packet_unref(packet);
        if (fits && time != AV_NOPTS_VALUE)
            return time;
    }
    return AV_NOPTS_VALUE;
}

/* A clock that resets makes a time mean several places, or none. */
static bool clock_is_steady(AVFormatContext *container, const AVStream *video, AVPacket *packet)
{
    const int64_t size = avio_size(container->pb), start = start_of(container);
    const int64_t longest_step =
        4 * container->duration / CLOCK_SAMPLES + INT64_C(10) * AV_TIME_BASE;
    int64_t before = start;
    for (int i = 1; i < CLOCK_SAMPLES; i++) {
        if (av_seek_frame(container, -1, size / CLOCK_SAMPLES * i, AVSEEK_FLAG_BYTE) < 0)
            return false;
        const int64_t ticks = next_time(container, video, false, packet);
        if (ticks == AV_NOPTS_VALUE)
            continue;
        const int64_t time = to_microseconds(ticks, video->time_base);
        if (time < before - AV_TIME_BASE / 2 || time > before + longest_step)
            return false;
        before = time;
    }
    return before <= start + container->duration + AV_TIME_BASE;
}

static bool clock_may_jump(const AVFormatContext *container)
{
    return container->iformat->flags & AVFMT_TS_DISCONT && container->pb;
}

static int rewind_input(AVFormatContext *container)
{
    if (clock_may_jump(container) && av_seek_frame(container, -1, 0, AVSEEK_FLAG_BYTE) >= 0)
        return 0;
    return avformat_seek_file(container, -1, INT64_MIN, start_of(container) - AV_TIME_BASE,
                              INT64_MAX, 0);
}

static int seek_to(AVFormatContext *container, int64_t time)
{
    return time <= start_of(container)
               ? rewind_input(container)
               : avformat_seek_file(container, -1, INT64_MIN, time, time, 0);
}

/* Many demuxers land near the time but not on a keyframe, so look, and go back if need be. */
static int search(AVFormatContext *container, const AVStream *video, int64_t target, int64_t margin,
                  int64_t *keyframe, AVPacket *packet)
{
    if (clock_may_jump(container) && !clock_is_steady(container, video, packet))
        return rewind_input(container);
    for (int64_t back = 0; target - back > start_of(container);
         back = 2 * back + AV_TIME_BASE / 2) {
        if (seek_to(container, target - back) < 0)
            continue;
        const int64_t found = next_time(container, video, true, packet);
        if (found != AV_NOPTS_VALUE && to_microseconds(found, video->time_base) <= target) {
            *keyframe = found;
            return seek_to(container, target - back - margin);
        }
    }
    return rewind_input(container);
}

int seek_before(AVFormatContext *container, const AVStream *video, int64_t target, int64_t margin,
                int64_t *keyframe, FlnError *error)
{
    *keyframe = AV_NOPTS_VALUE;
    if (has_only_decoding_times(container) && video->codecpar->video_delay)
        target -= AV_TIME_BASE;
    const bool has_times =
        !(container->iformat->flags & AVFMT_NOTIMESTAMPS) && container->duration > 0;
    if (!has_times || (container->pb && !(container->pb->seekable & AVIO_SEEKABLE_NORMAL)) ||
        target - margin <= start_of(container) + AV_TIME_BASE / 2)
        return 0;
    AVPacket *packet = av_packet_alloc();
    if (!packet)
        return fail_memory(error);
    const int status = search(container, video, target, margin, keyframe, packet);
    av_packet_free(&packet);
    return check(error, status, "seek in the input");
}
