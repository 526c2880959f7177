#include "encode/output.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/stream.h"
#include "encode/attachment.h"
#include "encode/copy_options.h"
#include "encode/fate.h"
#include "encode/tags.h"

int output_open(Output *output, FlnError *error)
{
    const OutputRequest *request = &output->request;
    TRY(flags_cut(request->flags, &output->cut, error));
    return muxer_open(&output->muxer, request->name, request->flags, error);
}

/* Only the output's tracks can tell what a specifier such as 1 is aimed at. */
static int check_filters(const Track *track, FlnError *error)
{
    if (track->encoder && track->encoder->type != AVMEDIA_TYPE_SUBTITLE)
        return 0;
    const Flags *flags = track->flags;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        if (!strcmp(flag->name, "filter") && !flag_is_chain(flag) &&
            avformat_match_stream_specifier(track->muxer->container, track->out, flag->specifier) >
                0)
            return fail_usage(error,
                              "-filter:%s: only video and sound that are encoded can be filtered.",
                              flag->specifier);
    return 0;
}

/* The next, which is not counted yet. */
static Track *next_track(Output *output)
{
    const OutputRequest *request = &output->request;
    Track *track = &output->tracks[output->count];
    *track = (Track){&output->muxer,
                     request->flags,
                     request->log,
                     request->stop,
                     .after = output->cut,
                     .number = request->first_track_number + output->count,
                     .dry_run = request->dry_run};
    return track;
}

static int add_stream(Output *output, Track *track, enum AVMediaType type, FlnError *error)
{
    if (!(track->out = avformat_new_stream(output->muxer.container, NULL)))
        return fail_memory(error);
    output->count++;
    track->out->codecpar->codec_type = type;
    track->out->disposition = track->in ? track->in->disposition : 0;
    return track_begin(track, error);
}

static int open_codec(Track *track, FlnError *error)
{
    const enum AVMediaType type = track->in->codecpar->codec_type;
    if (is_cover(track->in))
        return cover_track_open(track, error);
    if (track->encoder && type != AVMEDIA_TYPE_SUBTITLE)
        return type == AVMEDIA_TYPE_VIDEO ? video_track_open(track, error)
                                          : audio_track_open(track, error);
    TRY(track->encoder ? subtitle_track_open(track, error) : copy_track_open(track, error));
    return track_ready(track, error);
}

/* Returns whether the track is kept. */
static int add_track(Output *output, Selected item, FlnError *error)
{
    const Feed *feed = item.feed;
    const enum AVMediaType type = item.stream->codecpar->codec_type;
    Track *track = next_track(output);
    track->in = item.stream;
    track->before = cut_shifted(feed->cut, feed->shift);
    track->is_cut_at_start = feed->cut.start || output->cut.start;
    track->is_alone_in_input = feed->container->nb_streams == 1;
    track->takes_sound = feed->gives_frames && type == AVMEDIA_TYPE_AUDIO;
    const int is_kept =
        track_decide_fate(output->tracks, output->count, feed, output->request.name, error);
    if (is_kept <= 0)
        return is_kept;
    TRY(add_stream(output, track, type, error));
    TRY(tags_carry_track(track, error));
    TRY(check_filters(track, error));
    TRY(open_codec(track, error));
    output->video = output->video ? output->video : track->video;
    return true;
}

static int add_attachment(Output *output, const char *path, FlnError *error)
{
    Track *track = next_track(output);
    TRY(add_stream(output, track, AVMEDIA_TYPE_ATTACHMENT, error));
    TRY(attachment_track_open(track, path, error));
    return tags_carry_track(track, error);
}

/* A muxer makes a new timecode track from the video's tag. */
static bool is_spare_timecode(const Output *output, const Selection *selection,
                              const AVStream *stream)
{
    const AVFormatContext *container = output->muxer.container;
    for (int i = 0; container->oformat->video_codec && i < selection->count; i++) {
        const AVStream *video = selection->items[i].stream;
        if (is_moving_picture(video) && has_room_for(container, video) &&
            timecode_is_repeated_by(stream, video))
            return true;
    }
    return false;
}

/* The encoder does the same once it has its first frame. */
static int describe_video(const Track *track, const Feed *feed, FlnError *error)
{
    const Timecode timecode = timecode_find(track, feed->container, feed->cut.start - feed->shift);
    if (track->video) {
        track->video->timecode = timecode;
        return 0;
    }
    const AVStream *in = track->in;
    const AVRational rate = in->avg_frame_rate.num ? in->avg_frame_rate : in->r_frame_rate;
    TRY(timecode_write(&timecode, track, NULL, rate, rate, 0, error));
    return side_data_describe_copy(track, error);
}

static int add_selected(Output *output, const Selection *selection, FlnError *error)
{
    const Feed *feeds[MAX_TRACKS] = {0};
    for (const Selected *item = selection->items; item < selection->items + selection->count;
         item++) {
        const bool is_wanted =
            !output->request.is_video_only || (!output->count && is_moving_picture(item->stream));
        feeds[output->count] = item->feed;
        if (is_wanted && !is_spare_timecode(output, selection, item->stream))
            TRY(add_track(output, *item, error));
    }
    for (int i = 0; i < output->count; i++)
        TRY(feeds[i] && is_moving_picture(output->tracks[i].out)
                ? describe_video(&output->tracks[i], feeds[i], error)
                : 0);
    return 0;
}

static int check_flags(const Output *output, FlnError *error)
{
    Flags *flags = output->request.flags;
    TRY(check_options_of_copies(output->tracks, output->count, error));
    for (Flag *flag = flags->items; flag < flags->items + flags->count; flag++) {
        if (flag_is_chain(flag) && *flag->value && !output->video) {
            error_set(error, "-vf was given, but no video goes into the output.");
            TRY(flags_refuse_or_warn(flags, output->request.log, error));
        }
        /* -b:a and its like are harmless on a file that happens to have no such track. */
        bool has_match = !*flag->specifier;
        for (int i = 0; i < output->count; i++)
            has_match |= avformat_match_stream_specifier(
                             output->muxer.container, output->tracks[i].out, flag->specifier) > 0;
        flag->is_used |= !has_match;
        if (!has_match && !strcmp(flag->name, "filter") && av_tolower(*flag->specifier) == 'v' &&
            !flag_is_chain(flag)) {
            error_set(error, "-filter:%s: the output has no such track.", flag->specifier);
            TRY(flags_refuse_or_warn(flags, output->request.log, error));
        }
    }
    return flags_check_used(flags, "the encoders or the muxer of this output", output->request.log,
                            error);
}

int output_plan(Output *output, const Feeds *feeds, FlnError *error)
{
    const OutputRequest *request = &output->request;
    Flags *flags = request->flags;
    Selection selection;
    TRY(select_streams(&selection, feeds, output->muxer.container, flags, error));
    if (!(output->tracks =
              av_calloc((size_t)(selection.count + flags->count) + 1, sizeof *output->tracks)))
        return fail_memory(error);
    TRY(add_selected(output, &selection, error));
    if (!output->count && !muxer_is(&output->muxer, "ffmetadata"))
        return fail(
            error, AVERROR_STREAM_NOT_FOUND, "no track of the input is left for the output.%s",
            feeds->graphs.container ? " One that a graph gives needs -map \"[LABEL]\"." : "");
    if (request->is_video_only)
        return 0;
    for (const Flag *flag = flags->items; flag < flags->items + flags->count; flag++)
        TRY(!strcmp(flag->name, "attach") ? add_attachment(output, flag->value, error) : 0);
    TRY(tags_carry_file(&output->muxer, feeds, output->cut, flags, request->log, error));
    return check_flags(output, error);
}

int output_start(Output *output, FlnError *error)
{
    TRY(destination_open(&output->muxer.destination, output->muxer.container, error));
    return muxer_start(&output->muxer, error);
}

int output_flush(Output *output, FlnError *error)
{
    for (int i = 0; i < output->count; i++)
        TRY(track_flush(&output->tracks[i], error));
    return 0;
}

void output_close(Output *output)
{
    while (output->count)
        track_close(&output->tracks[--output->count]);
    av_freep(&output->tracks);
    output->video = NULL;
    muxer_close(&output->muxer);
}
