#include "encode/muxer.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "base/stream.h"
#include "base/text.h"
#include "encode/chapters.h"

enum { MOST_BYTES_INTERLEAVED = 16 << 20 };

bool muxer_is(const Muxer *muxer, const char *names)
{
    return container_is(muxer->container, names);
}

static int read_limits(Muxer *muxer, Flags *flags, FlnError *error)
{
    const char *size = flags_get(flags, "fs", NULL, NULL),
               *delay = flags_get(flags, "muxdelay", NULL, NULL),
               *preload = flags_get(flags, "muxpreload", NULL, NULL);
    muxer->ends_with_shortest = flags_get(flags, "shortest", NULL, NULL);
    TRY(size ? parse_amount("-fs", size, 1, INT64_C(1) << 53, &muxer->most_bytes, error) : 0);
    /* As FFmpeg's command line does; MPEG streams need their clock to run ahead of the data. */
    int64_t time = AV_TIME_BASE * 7 / 10;
    TRY(delay ? parse_time("-muxdelay", delay, &time, error) : 0);
    muxer->container->max_delay = (int)FFMIN(time, INT_MAX);
    if (!preload || !av_opt_find(muxer->container, "preload", NULL, 0, AV_OPT_SEARCH_CHILDREN))
        return 0;
    TRY(parse_time("-muxpreload", preload, &time, error));
    return check(error, av_opt_set_int(muxer->container, "preload", time, AV_OPT_SEARCH_CHILDREN),
                 "set -muxpreload");
}

int muxer_open(Muxer *muxer, const char *name, Flags *flags, FlnError *error)
{
    *muxer = (Muxer){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .setup = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                     .end = ENDLESS,
                     .most_bytes = INT64_MAX,
                     .unready = 1,
                     .horizon = ENDLESS};
    TRY(destination_check(&muxer->destination, &muxer->container, name, flags, error));
    muxer->container->max_streams = MAX_TRACKS;

    if (muxer->destination.is_one_picture)
        TRY(check(error, av_opt_set(muxer->container, "update", "1", AV_OPT_SEARCH_CHILDREN),
                  "set the output up"));
    /* Deep Y4M is "unofficial", and the alternative would be to lose depth. */
    if (muxer_is(muxer, "yuv4mpegpipe"))
        muxer->container->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    TRY(read_limits(muxer, flags, error));
    return flags_apply_to_muxer(flags, muxer->container, error);
}

static int check_written(const Muxer *muxer, int status, FlnError *error)
{
    TRY(destination_status(&muxer->destination, error));
    const AVIOContext *file = muxer->container->pb;
    return check_file(error, file && file->error < 0 ? file->error : status, "write",
                      muxer->destination.name);
}

/* A muxer refuses a time that does not rise; an input's mistake should not end the job. */
static void keep_rising(Muxer *muxer, AVPacket *packet)
{
    int64_t *last = &muxer->last_dts[packet->stream_index];
    if (packet->dts == AV_NOPTS_VALUE)
        return;
    if (packet->pts != AV_NOPTS_VALUE)
        packet->dts = FFMIN(packet->dts, packet->pts);
    const int step = !(muxer->container->oformat->flags & AVFMT_TS_NONSTRICT);
    if (*last != AV_NOPTS_VALUE && packet->dts < *last + step) {
        packet->dts = *last + step;
        if (packet->pts != AV_NOPTS_VALUE)
            packet->pts = FFMAX(packet->pts, packet->dts);
    }
    *last = packet->dts;
}

static int64_t time_of(const AVPacket *packet)
{
    const int64_t ticks = packet_time(packet);
    return ticks == AV_NOPTS_VALUE ? 0 : to_microseconds(ticks, packet->time_base);
}

static int check_wanted(const Muxer *muxer, FlnError *error)
{
    return muxer->is_abandoned ? fail(error, AVERROR_EXIT, "interrupted.") : 0;
}

static bool has_vpx(const AVFormatContext *container)
{
    for (unsigned i = 0; i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_id == AV_CODEC_ID_VP8 ||
            container->streams[i]->codecpar->codec_id == AV_CODEC_ID_VP9)
            return true;
    return false;
}

static int write_now(Muxer *muxer, AVPacket *packet, FlnError *error)
{
    TRY(check_wanted(muxer, error));
    AVFormatContext *container = muxer->container;
    if (muxer->destination.is_one_picture && muxer->packets)
        return fail_usage(error,
                          "%s can hold one picture, and there are more. Add -frames:v 1, or number "
                          "them, as in frame%%04d.png.",
                          muxer->destination.name);
    const int64_t written = FFMAX(muxer->bytes, container->pb ? avio_tell(container->pb) : 0);
    muxer->is_full |= muxer->packets && written >= muxer->most_bytes;
    if (muxer->is_full) {
        muxer_end_at(muxer, muxer->position);
        return 0;
    }
    muxer->packets++;
    muxer->position = FFMAX(muxer->position, time_of(packet));
    const AVRational base = container->streams[packet->stream_index]->time_base;
    av_packet_rescale_ts(packet, packet->time_base, base);
    packet->time_base = base;
    packet->pos = -1;
    keep_rising(muxer, packet);
    muxer->bytes += packet->size;
    const bool is_picture = is_moving_picture(container->streams[packet->stream_index]);
    muxer->bytes_since_picture = is_picture ? 0 : muxer->bytes_since_picture + packet->size;
    TRY(check_written(muxer, av_interleaved_write_frame(container, packet), error));
    /* For other codecs libavformat waits ten seconds for the next picture, but for VP8 and VP9 it
     * would hold all the sound until one came. */
    if (muxer->bytes_since_picture < MOST_BYTES_INTERLEAVED || !has_vpx(container))
        return 0;
    muxer->bytes_since_picture = 0;
    return check_written(muxer, av_interleaved_write_frame(container, NULL), error);
}

/* How far every continuous track has come. */
static int64_t shortest_reach(const Muxer *muxer)
{
    int64_t reach = ENDLESS;
    for (unsigned i = 0; i < muxer->container->nb_streams; i++)
        if (is_continuous(muxer->container->streams[i]))
            reach = FFMIN(reach, muxer->reached[i]);
    return reach;
}

/* -shortest mostly stops tracks before they are encoded. This is for one that is only known to have
 * ended once its input has. Video is cut in decoding order, so that what is left can be decoded. */
static bool outlasts_others(const Muxer *muxer, const AVPacket *packet)
{
    return muxer->ends_with_shortest && packet->dts != AV_NOPTS_VALUE &&
           to_microseconds(packet->dts, packet->time_base) >= shortest_reach(muxer);
}

static bool must_wait(const Muxer *muxer, const AVPacket *packet)
{
    const AVStream *stream = muxer->container->streams[packet->stream_index];
    return !muxer->has_started ||
           (time_of(packet) >= muxer->horizon && !is_moving_picture(stream)) ||
           outlasts_others(muxer, packet);
}

static int write_or_hold(Muxer *muxer, AVPacket *packet, FlnError *error)
{
    int64_t *waiting = &muxer->waiting_count[packet->stream_index];
    if (!*waiting && !must_wait(muxer, packet))
        return write_now(muxer, packet, error);
    ++*waiting;
    return packet_fifo_put(&muxer->waiting, packet, error);
}

/* Up to the first packet that must still wait; at the end, such packets are dropped instead. */
static int release_waiting(Muxer *muxer, bool is_end, FlnError *error)
{
    AVPacket *packet;
    int status;
    while ((status = packet_fifo_first(&muxer->waiting, &packet, error)) > 0) {
        const bool waits = must_wait(muxer, packet);
        if (waits && !is_end)
            return 0;
        muxer->waiting_count[packet->stream_index]--;
        status = waits ? 0 : write_now(muxer, packet, error);
        packet_fifo_drop(&muxer->waiting);
        TRY(status);
    }
    return status;
}

static bool is_unset(AVFormatContext *container, const char *option)
{
    int64_t value;
    return av_opt_get_int(container, option, AV_OPT_SEARCH_CHILDREN, &value) >= 0 && !value;
}

/* Matroska, and MP4 that is not in fragments, can write chapters with the trailer. */
static bool takes_late_chapters(const Muxer *muxer)
{
    static const char *const fragmenting[] = {"frag_keyframe", "frag_custom", "frag_every_frame",
                                              "empty_moov",    "delay_moov",  "dash",
                                              "cmaf",          "isml"};
    AVFormatContext *container = muxer->container;
    if (!container->pb || !container->pb->seekable)
        return false;
    if (!muxer_is(muxer, "mp4,mov,ipod"))
        return muxer_is(muxer, "matroska,webm") && is_unset(container, "live");
    for (int i = 0; i < COUNT_OF(fragmenting); i++)
        if (av_opt_flag_is_set(container->priv_data, "movflags", fragmenting[i]))
            return false;
    return is_unset(container, "frag_duration") && is_unset(container, "frag_size");
}

/* Where -frames or -shortest will end the output is not known yet, so the header is shown no
 * chapters. */
static int write_header_before_chapters(AVFormatContext *container)
{
    const unsigned count = container->nb_chapters;
    container->nb_chapters = 0;
    const int status = avformat_write_header(container, NULL);
    container->nb_chapters = count;
    return status;
}

static int check_header(const Muxer *muxer, int status, FlnError *error)
{
    const AVStream *misfit = status == AVERROR(EINVAL) ? find_misfit(muxer->container) : NULL;
    if (!misfit)
        return check_written(muxer, status, error);
    return fail(error, status,
                "cannot write %s: %s cannot hold this %s track. Choose another format, such as %s, "
                "or make the track with another encoder.",
                muxer->destination.name, muxer->container->oformat->name,
                avcodec_get_name(misfit->codecpar->codec_id),
                muxer_is(muxer, "matroska") ? ".nut" : ".mkv");
}

static int write_header(Muxer *muxer, FlnError *error)
{
    TRY(check_wanted(muxer, error));
    AVFormatContext *container = muxer->container;
    if (!(muxer->last_dts = av_malloc_array(container->nb_streams, sizeof *muxer->last_dts)))
        return fail_memory(error);
    for (unsigned i = 0; i < container->nb_streams; i++)
        muxer->last_dts[i] = AV_NOPTS_VALUE;
    if (muxer_is(muxer, MP4_FAMILY) && !container->pb->seekable)
        TRY(check(
            error,
            av_opt_set(container, "movflags", "+frag_keyframe+delay_moov", AV_OPT_SEARCH_CHILDREN),
            "fragment the output"));
    muxer->has_late_chapters =
        (muxer->ends_with_frames || muxer->ends_with_shortest) && takes_late_chapters(muxer);
    const int status = muxer->has_late_chapters ? write_header_before_chapters(container)
                                                : avformat_write_header(container, NULL);
    TRY(check_header(muxer, status, error));
    muxer->has_started = true;
    return release_waiting(muxer, false, error);
}

void muxer_expect_start(Muxer *muxer)
{
    muxer->unready++;
}

void muxer_end_at(Muxer *muxer, int64_t time)
{
    for (int64_t end = muxer->end;
         time < end && !atomic_compare_exchange_weak(&muxer->end, &end, time);)
        continue;
}

int muxer_start(Muxer *muxer, FlnError *error)
{
    pthread_mutex_lock(&muxer->lock);
    const int status = --muxer->unready ? 0 : write_header(muxer, error);
    pthread_mutex_unlock(&muxer->lock);
    return status;
}

int muxer_write(Muxer *muxer, AVPacket *packet, FlnError *error)
{
    pthread_mutex_lock(&muxer->lock);
    int64_t *reached = &muxer->reached[packet->stream_index];
    *reached = FFMAX(*reached, time_of(packet) +
                                   to_microseconds(FFMAX(packet->duration, 1), packet->time_base));
    int status = write_or_hold(muxer, packet, error);
    if (status >= 0 && muxer->ends_with_shortest)
        status = release_waiting(muxer, false, error);
    pthread_mutex_unlock(&muxer->lock);
    av_packet_unref(packet);
    return status;
}

int muxer_set_horizon(Muxer *muxer, int64_t time, FlnError *error)
{
    pthread_mutex_lock(&muxer->lock);
    muxer->horizon = time;
    const int status = release_waiting(muxer, false, error);
    pthread_mutex_unlock(&muxer->lock);
    return status;
}

static int write_trailer(Muxer *muxer, FlnError *error)
{
    if (muxer->has_late_chapters)
        chapters_end_at(muxer->container, FFMIN(muxer->horizon, muxer->end));
    TRY(check_written(muxer, av_write_trailer(muxer->container), error));
    return destination_finish(&muxer->destination, muxer->container, error);
}

int muxer_finish(Muxer *muxer, FlnError *error)
{
    TRY(release_waiting(muxer, true, error));
    return write_trailer(muxer, error);
}

int muxer_commit(Muxer *muxer, FlnError *error)
{
    return destination_commit(&muxer->destination, false, error);
}

static int end_early(Muxer *muxer, bool keeps_partial, FlnError *error)
{
    Destination *destination = &muxer->destination;
    if (!keeps_partial || !muxer->packets) {
        destination_close(destination, NULL);
        return fail(error, AVERROR_EXIT, "interrupted; no output was kept.");
    }
    TRY(write_trailer(muxer, error));
    TRY(destination_commit(destination, true, error));
    if (!destination->path[0])
        return fail(error, AVERROR_EXIT, "interrupted.");
    return fail(error, AVERROR_EXIT, "interrupted; what was done is in %s.", destination->path);
}

int muxer_abandon(Muxer *muxer, bool keeps_partial, FlnError *error)
{
    pthread_mutex_lock(&muxer->lock);
    muxer->is_abandoned = true;
    const int status = end_early(muxer, keeps_partial, error);
    pthread_mutex_unlock(&muxer->lock);
    return status;
}

void muxer_close(Muxer *muxer)
{
    packet_fifo_clear(&muxer->waiting);
    av_freep(&muxer->last_dts);
    destination_close(&muxer->destination, muxer->container);
    avformat_free_context(muxer->container);
    muxer->container = NULL;
}
