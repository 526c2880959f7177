#include "decode/source.h"

#include <libavutil/avstring.h>
#include <libavutil/display.h>

#include "base/stream.h"
#include "base/text.h"
#include "decode/codec_change.h"
#include "decode/seek.h"
#include "decode/survey.h"
#include "decode/whole_file.h"

static int cut_from_end(Source *source, FlnError *error)
{
    const char *text = flags_get(source->flags, "sseof", NULL, NULL);
    const int64_t length = source->demuxer.container->duration;
    int64_t offset;
    if (!text)
        return 0;
    TRY(parse_offset("-sseof", text, &offset, error));
    if (offset >= 0 || flags_get(source->flags, "ss", NULL, NULL))
        return fail_usage(error, "-sseof takes a negative time such as -10, and no -ss beside it.");
    if (length <= 0 || length >= ENDLESS / 16)
        return fail_usage(error, "-sseof: %s does not say how long it is.", source->demuxer.name);
    source->cut.start = FFMAX(length + offset, 0);
    if (flags_get(source->flags, "t", NULL, NULL))
        source->cut.end += source->cut.start;
    return source->cut.end > source->cut.start ? 0
                                               : fail_usage(error, "-to must come after -sseof.");
}

/* On a demuxer of its own, since the search moves it. Returns whether there is one. */
static int find_keyframe(const Source *source, int64_t *time, FlnError *error)
{
    const AVStream *video = source_first_video(source);
    if (!video || source->demuxer.pipe)
        return false;
    const int64_t origin = timeline_origin(&source->timeline, video);
    Seek seek = {.origin = origin, origin + source->cut.start, .keyframe = AV_NOPTS_VALUE};
    Demuxer again;
    int status =
        demuxer_open(&again, source->demuxer.name, source->flags, source->demuxer.stop, error);
    if (status >= 0 && (seek.video = first_video(seek.container = again.container)))
        status = seek_before(&seek, error);
    demuxer_close(&again);
    TRY(status);
    if (seek.keyframe == AV_NOPTS_VALUE)
        return false;
    *time = FFMAX(to_microseconds(seek.keyframe, video->time_base) - origin, 0);
    return true;
}

/* For -noaccurate_seek. FFmpeg still counts time from -ss, and drops the frames before it. */
static int start_at_keyframe(Source *source, FlnError *error)
{
    int64_t time = 0;
    const int has_keyframe = find_keyframe(source, &time, error);
    TRY(has_keyframe);
    if (!has_keyframe) {
        log_notice(source->log, "-noaccurate_seek: no keyframe was found, so the cut is exact.");
        return 0;
    }
    if (source->flags->defaults.fits_frame_rate && time < source->cut.start &&
        !flags_get(source->flags, "copyts", NULL, NULL)) {
        source->shift = time - source->cut.start;
        log_notice(source->log, "-noaccurate_seek: without -copyts, encoded sound starts at -ss.");
    }
    source->cut.start = time;
    timeline_close(&source->timeline);
    return timeline_open(&source->timeline, source->demuxer.container, time, error);
}

static int find_shift(Source *source, FlnError *error)
{
    const char *offset = flags_get(source->flags, "itsoffset", NULL, NULL);
    int64_t delay = 0;
    TRY(offset ? parse_offset("-itsoffset", offset, &delay, error) : 0);
    source->shift += delay;
    if (flags_get(source->flags, "copyts", NULL, NULL))
        source->shift += source->cut.start + (flags_get(source->flags, "start_at_zero", NULL, NULL)
                                                  ? 0
                                                  : source->timeline.programs->origin);
    return 0;
}

static int set_rotation(Source *source, FlnError *error)
{
    AVStream *video = source_first_video(source);
    const char *text =
        video ? flags_get(source->flags, "display_rotation", source->demuxer.container, video)
              : NULL;
    int degrees;
    int32_t matrix[9];
    if (!text)
        return 0;
    TRY(parse_int("-display_rotation", text, -360, 360, &degrees, error));
    av_display_rotation_set(matrix, -degrees);
    return check(error,
                 stream_add_side_data(video, AV_PKT_DATA_DISPLAYMATRIX, (const uint8_t *)matrix,
                                      sizeof matrix),
                 "set the rotation");
}

static int read_loops(Source *source, FlnError *error)
{
    const char *count = flags_get(source->flags, "stream_loop", NULL, NULL);
    source->reader.loop.repeats_priming = source->flags->defaults.copies_as_stamped;
    TRY(count ? parse_int("-stream_loop", count, -1, INT_MAX, &source->reader.loop.count, error)
              : 0);
    return source->reader.loop.count && source->demuxer.pipe
               ? fail_usage(error, "-stream_loop cannot read %s again, since it is no file.",
                            source->demuxer.name)
               : 0;
}

int source_open(Source *source, const char *path, Flags *flags, const Log *log,
                const atomic_bool *stop, FlnError *error)
{
    *source = (Source){.flags = flags,
                       .log = log,
                       .first_keyframe = AV_NOPTS_VALUE,
                       .turns_upright = !flags_get(flags, "noautorotate", NULL, NULL)};
    TRY(flags_cut(flags, &source->cut, error));
    TRY(demuxer_open(&source->demuxer, path, flags, stop, error));
    const AVFormatContext *container = source->demuxer.container;
    TRY(survey_late_streams(&source->demuxer, error));
    TRY(reader_open(&source->reader, &source->demuxer, error));
    TRY(outliers_open(&source->outliers, &source->reader, error));
    TRY(holes_open(&source->holes, container, error));
    TRY(cut_from_end(source, error));
    TRY(read_loops(source, error));
    TRY(set_rotation(source, error));
    TRY(timeline_open(&source->timeline, container, source->cut.start, error));
    if (source->cut.start && flags_get(flags, "noaccurate_seek", NULL, NULL))
        TRY(start_at_keyframe(source, error));
    return find_shift(source, error);
}

void source_close(Source *source)
{
    video_decoder_close(&source->video);
    timeline_close(&source->timeline);
    holes_close(&source->holes);
    outliers_close(&source->outliers);
    reader_close(&source->reader);
    demuxer_close(&source->demuxer);
}

AVStream *source_first_video(const Source *source)
{
    return first_video(source->demuxer.container);
}

int source_decode(Source *source, AVStream *stream, AVBufferRef *device, FlnError *error)
{
    if (!stream)
        return fail(error, AVERROR_STREAM_NOT_FOUND, "%s has no video.", source->demuxer.name);
    VideoDecoder *video = &source->video;
    TRY(video_decoder_open(video, source->demuxer.container, stream, source->flags, device,
                           source->log, error));
    frame_clock_start(&video->clock, timeline_origin(&source->timeline, stream), source->cut.start);
    return 0;
}

int source_check_flags(const Source *source, FlnError *error)
{
    return flags_check_used(source->flags, "the demuxer or the video decoder of this input",
                            source->log, error);
}

int source_seek(Source *source, int64_t time, int64_t margin, FlnError *error)
{
    const AVStream *video = source->video.codec ? source->video.stream : source_first_video(source);
    /* A loop must see the whole first pass to learn its length. */
    if (!video || source->video.clock.rate_is_forced || source->reader.loop.count)
        return 0;
    const int64_t origin = timeline_origin(&source->timeline, video);
    Seek seek = {source->demuxer.container, video, origin, origin + source->cut.start + time,
                 margin};
    const int has_moved = seek_before(&seek, error);
    if (has_moved > 0)
        reader_flush(&source->reader);
    source->first_keyframe = seek.keyframe;
    return FFMIN(has_moved, 0);
}

/* Returns whether the frame is within the cut. */
static bool admit(Source *source, AVFrame *frame)
{
    const int64_t end = to_ticks(source->cut.end - source->cut.start, source->video.time_base);
    source->video_ended = frame->pts >= end;
    if (source->video_ended || (frame->pts < 0 && source->cut.start))
        return false;
    /* At a variable rate, the last frame may last long past the cut. */
    const int64_t nominal = ticks_per_frame(source->video.frame_rate, source->video.time_base);
    FRAME_DURATION(frame) = FFMIN(FRAME_DURATION(frame), FFMAX(end - frame->pts, nominal));
    if (!source->frames)
        orientation_filters(source->video.stream, frame, source->turns_upright,
                            source->orientation);
    if (source->turns_upright)
        av_frame_remove_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    source->frames++;
    return true;
}

static int next_frame(Source *source, AVFrame *frame, FlnError *error)
{
    while (source->video.codec && !source->video_ended) {
        const int status = video_decoder_receive(&source->video, frame, error);
        source->video_ended = status == AVERROR_EOF;
        if (status < 0 || admit(source, frame))
            return source->video_ended ? AVERROR(EAGAIN) : status;
        av_frame_unref(frame);
    }
    return AVERROR(EAGAIN);
}

static bool is_worth_decoding(Source *source, const AVPacket *packet)
{
    const int64_t time = packet_time(packet);
    if (time == source->first_keyframe ||
        (packet->flags & AV_PKT_FLAG_KEY && time > source->first_keyframe))
        source->first_keyframe = AV_NOPTS_VALUE;
    return source->first_keyframe == AV_NOPTS_VALUE && !source->video_ended;
}

/* A hole outside the cut takes nothing from the output. */
static void count_hole(Source *source, int64_t end, int64_t length)
{
    if (!length || end <= 0 || end - length >= source->cut.end - source->cut.start)
        return;
    if (!source->hole_count++)
        source->first_hole = source->cut.start + FFMAX(end - length, -source->cut.start);
    source->hole_time += length;
}

/* Puts the packet on the timeline. Returns whether the video decoder needs it. */
static int place_packet(Source *source, AVPacket *packet, FlnError *error)
{
    AVStream *stream = source->demuxer.container->streams[packet->stream_index];
    const StreamClock *clock = &source->timeline.streams[stream->index];
    TRY(outliers_repair(&source->outliers, packet, error));
    const int64_t missing = holes_check(&source->holes, stream, packet);
    count_hole(source, clock->next + missing, missing);
    const bool decodes = stream == source->video.stream && is_worth_decoding(source, packet);
    timeline_place(&source->timeline, stream, packet);
    return decodes;
}

int source_read(Source *source, AVFrame *frame, AVPacket *packet, FlnError *error)
{
    VideoDecoder *video = &source->video;
    for (;;) {
        int status = next_frame(source, frame, error);
        if (status != AVERROR(EAGAIN))
            return status < 0 ? status : ITEM_FRAME;
        if (source->input_ended)
            return AVERROR_EOF;
        if ((status = reader_next(&source->reader, packet, error)) == AVERROR_EOF) {
            source->input_ended = true;
            TRY(video->codec ? video_decoder_send(video, NULL, error) : 0);
            continue;
        }
        TRY(status);
        const int decodes = place_packet(source, packet, error);
        TRY(decodes);
        TRY(decodes ? video_decoder_send(video, packet, error) : 0);
        if (!video->codec || packet->stream_index != video->stream->index ||
            source->gives_video_packets)
            return ITEM_PACKET;
        av_packet_unref(packet);
        /* An empty item lets the caller see that the video has ended, and stop. */
        if (source->video_ended)
            return ITEM_PACKET;
    }
}

int source_read_frame(Source *source, AVFrame *frame, FlnError *error)
{
    AVPacket *packet = av_packet_alloc();
    int status = packet ? ITEM_PACKET : fail_memory(error);
    while (status == ITEM_PACKET) {
        status = source->video_ended ? AVERROR_EOF : source_read(source, frame, packet, error);
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    return status;
}

static int64_t file_size(const Source *source)
{
    AVIOContext *file = source->demuxer.container->pb;
    return file && file->seekable ? FFMAX(avio_size(file), 0) : 0;
}

static int64_t cut_length(const Source *source, int64_t whole)
{
    return FFMAX(0, FFMIN(whole, source->cut.end) - source->cut.start);
}

int64_t source_duration(const Source *source)
{
    const AVFormatContext *container = source->demuxer.container;
    /* A clock that was reset reads as many hours, which a thousand bytes a second cannot fill. */
    const bool is_absurd = source->timeline.may_jump && file_size(source) &&
                           file_size(source) < container->duration / 1000;
    if (container->duration > 0 && container->duration < ENDLESS / 16 && !is_absurd)
        return cut_length(source, container->duration);
    return source->cut.end < ENDLESS ? cut_length(source, ENDLESS) : 0;
}

int64_t source_total_duration(const Source *source)
{
    const int64_t once = source->demuxer.container->duration;
    const int repeats = source->reader.loop.count;
    if (!repeats || !source_duration(source))
        return source_duration(source);
    if (repeats > 0 && once > 0 && once < ENDLESS / 16 / repeats)
        return cut_length(source, once * ((int64_t)repeats + 1));
    return source->cut.end < ENDLESS ? cut_length(source, ENDLESS) : 0;
}

int64_t source_likely_duration(const Source *source)
{
    const AVStream *video = source_first_video(source);
    const int64_t known = source_total_duration(source);
    if (known || !video || source->reader.loop.count)
        return known;
    const double usual_bits_a_pixel = 0.15, usual_rate = 25;
    const double pixels = FFMAX(1.0, (double)video->codecpar->width * video->codecpar->height);
    const double seconds =
        8.0 * (double)file_size(source) / (usual_bits_a_pixel * pixels * usual_rate);
    return file_size(source)
               ? FFMAX(1, cut_length(source, (int64_t)(FFMIN(seconds, 1e8) * AV_TIME_BASE)))
               : 0;
}

/* libavformat shortens the duration of an AVI file that is too small for its header. */
static int64_t duration_taken_off(const Source *source)
{
    enum { UNKNOWN_LENGTH = 1 << 30 }; /* as FFmpeg writes it to a pipe */
    const AVStream *video = source_first_video(source);
    if (!video || !has_only_decoding_times(source->demuxer.container) || video->duration < 0 ||
        video->nb_frames >= UNKNOWN_LENGTH || source->cut.end < ENDLESS)
        return 0;
    return to_microseconds(FFMAX(video->nb_frames - video->duration, 0), video->time_base);
}

/* How far before its declared end the input ran out. */
static int64_t missing_time(const Source *source)
{
    const AVFormatContext *container = source->demuxer.container;
    if (!source->input_ended || container->duration_estimation_method != AVFMT_DURATION_FROM_STREAM)
        return 0;
    int64_t end = 0;
    for (unsigned i = 0; i < source->timeline.count; i++)
        end = FFMAX(end, source->timeline.streams[i].end);
    /* Some containers count their duration from zero, wherever they start. */
    return source_duration(source) + duration_taken_off(source) -
           FFMAX(source->timeline.programs->origin, 0) - end;
}

int source_report_damage(const Source *source, int64_t other_damage, FlnError *error)
{
    const PacketReader *reader = &source->reader;
    const struct {
        int64_t count;
        const char *what;
    } faults[] = {
        {source->video.damaged, "errors in the video"},
        {other_damage, "audio or subtitle packets that could not be decoded"},
        {reader->bad_packets + reader->pids.lost_packets, "corrupt or incomplete packets"},
        {source->outliers.repaired + source->video.clock.repaired,
         "wild timestamps, which were repaired"},
        {source->input_ended && !reader->lost_samples
             ? bytes_after_broken_fragment(source->demuxer.container)
             : 0,
         "bytes from a broken fragment to the end, which could not be read"},
        {source->demuxer.refused, "parts on the network, which were not fetched"},
        {reader->late_packets + reader->pids.late_packets,
         "packets of tracks that begin mid-file and were left out (try a larger "
         "-probesize and -analyzeduration before -i, such as 1G each)"}};
    TRY(report_codec_change(&source->demuxer, source->log, error));
    if (source->timeline.programs->jumps && source->flags->defaults.fits_frame_rate)
        log_notice(source->log,
                   "the clock of %s jumps. Its tracks are joined there with no overlap, so later "
                   "frames may come a frame after FFmpeg's.",
                   source->demuxer.name);
    char text[512] = "";
    for (int i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].count)
            av_strlcatf(text, sizeof text, "; %s: %" PRId64, faults[i].what, faults[i].count);
    if (source->hole_count)
        av_strlcatf(text, sizeof text,
                    "; unreadable stretches: %" PRId64
                    ", the first at %.1f s, at least %.2f s in all",
                    source->hole_count, (double)source->first_hole / AV_TIME_BASE,
                    (double)source->hole_time / AV_TIME_BASE);
    if (reader->failure)
        av_strlcatf(text, sizeof text, "; reading stopped early (%s)", av_err2str(reader->failure));
    const int64_t missing = source->demuxer.container->duration > 0 ? missing_time(source) : 0;
    if (missing > AV_TIME_BASE / 2)
        av_strlcatf(text, sizeof text,
                    "; it ends %.1f s before its header says, so it is truncated",
                    (double)missing / AV_TIME_BASE);
    else if (source->input_ended && reader->lost_samples)
        av_strlcatf(text, sizeof text, "; it is truncated, and has lost samples: %" PRId64,
                    reader->lost_samples);
    return text[0]
               ? log_loss(source->log, error, "%s is damaged: %s.", source->demuxer.name, text + 2)
               : 0;
}

int source_open_again(Source *again, const Source *source, FlnError *error)
{
    TRY(source_open(again, source->demuxer.name, source->flags, NULL, source->demuxer.stop, error));
    again->reader.loop.count = 0;
    return source_decode(again, again->demuxer.container->streams[source->video.stream->index],
                         NULL, error);
}
