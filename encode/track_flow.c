/* A track's packets on their way to the muxer: bitstream filters, keeping pace, and the end. */
#include "encode/track.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/stream.h"
#include "base/text.h"

/* "default", "+forced-default" or "0". Without a sign in front it replaces the input's. */
static int set_disposition(AVStream *stream, const char *given, FlnError *error)
{
    if (*given != '+' && *given != '-')
        stream->disposition = 0;
    for (const char *text = given; *text;) {
        char word[32];
        const bool removes = *text == '-';
        text += *text == '+' || removes;
        const size_t length = strcspn(text, "+-");
        av_strlcpy(word, text, FFMIN(sizeof word, length + 1));
        text += length;
        const int bit = av_match_name(word, "0,none") ? 0 : av_disposition_from_string(word);
        if (bit < 0)
            return fail_usage(error,
                              "-disposition takes flags such as default, forced or attached_pic, "
                              "or 0; not \"%s\".",
                              given);
        stream->disposition = removes ? stream->disposition & ~bit : stream->disposition | bit;
    }
    return 0;
}

int track_begin(Track *track, FlnError *error)
{
    const char *disposition = track_flag(track, "disposition"), *filters = track_flag(track, "bsf");
    const char *id = track_flag(track, "streamid");
    if (!(track->outlet = av_mallocz(sizeof *track->outlet)))
        return fail_memory(error);
    TRY(id ? parse_int("-streamid", id, 0, INT_MAX, &track->out->id, error) : 0);
    TRY(disposition ? set_disposition(track->out, disposition, error) : 0);
    const int status =
        filters && track->in ? av_bsf_list_parse_str(filters, &track->outlet->bsf) : 0;
    if (status == AVERROR(ENOMEM))
        return fail_memory(error);
    return status < 0
               ? fail_usage(error, "-bsf cannot take \"%s\": %s.", filters, av_err2str(status))
               : 0;
}

int track_ready(const Track *track, FlnError *error)
{
    AVBSFContext *bsf = track->outlet->bsf;
    if (!bsf)
        return 0;
    AVStream *out = track->out;
    TRY(check(error, avcodec_parameters_copy(bsf->par_in, out->codecpar), "describe a track"));
    bsf->time_base_in = out->time_base;
    const int status = av_bsf_init(bsf);
    if (status < 0)
        return fail(error, status == AVERROR(EINVAL) ? FLN_ERROR_USAGE : status,
                    "-bsf %s cannot be used on this %s track: %s.", track_flag(track, "bsf"),
                    avcodec_get_name(out->codecpar->codec_id), av_err2str(status));
    out->time_base = bsf->time_base_out;
    return check(error, avcodec_parameters_copy(out->codecpar, bsf->par_out), "describe a track");
}

static int write_filtered(const Track *track, AVPacket *packet, FlnError *error)
{
    packet->stream_index = track->out->index;
    return muxer_write(track->muxer, packet, error);
}

/* An empty packet is the end. */
static int filter_packet(const Track *track, AVPacket *packet, FlnError *error)
{
    AVBSFContext *bsf = track->outlet->bsf;
    int status = av_bsf_send_packet(bsf, packet);
    while (status >= 0 && (status = av_bsf_receive_packet(bsf, packet)) >= 0) {
        packet->time_base = bsf->time_base_out;
        TRY(write_filtered(track, packet, error));
    }
    av_packet_unref(packet);
    return status == AVERROR(EAGAIN) || status == AVERROR_EOF ? 0
                                                              : check(error, status, "apply -bsf");
}

int track_write(const Track *track, AVPacket *packet, FlnError *error)
{
    if (!track->outlet->bsf)
        return write_filtered(track, packet, error);
    av_packet_rescale_ts(packet, packet->time_base, track->outlet->bsf->time_base_in);
    return filter_packet(track, packet, error);
}

int track_put_packet(Track *track, const AVPacket *packet, FlnError *error)
{
    AVPacket *own = av_packet_clone(packet);
    const int status = own ? track->put(track, own, error) : fail_memory(error);
    av_packet_free(&own);
    return status;
}

bool track_admits(const Track *track, int64_t start, int64_t end)
{
    TrackOutlet *outlet = track->outlet;
    /* A long frame stays only if most of it is within the shortest track. */
    const int64_t time =
        track->muxer->ends_with_shortest && outlet->reached ? start + (end - start) / 2 : start;
    if (outlet->paced.pacing)
        pacing_wait(&outlet->paced, time);
    if (time >= track->muxer->end)
        return false;
    outlet->reached = FFMAX(outlet->reached, end);
    return true;
}

int track_flush(Track *track, FlnError *error)
{
    if (track->outlet->is_flushed)
        return 0;
    track->outlet->is_flushed = true;
    TRY(track->put ? track->put(track, NULL, error) : 0);
    if (!track->outlet->bsf)
        return 0;
    AVPacket *end = av_packet_alloc();
    const int status = end ? filter_packet(track, end, error) : fail_memory(error);
    av_packet_free(&end);
    return status;
}

int track_end(Track *track, FlnError *error)
{
    Muxer *muxer = track->muxer;
    TrackOutlet *outlet = track->outlet;
    /* Sound with no end of its own, as from apad, must first know where -frames ends the video. */
    if (track->video || !muxer->ends_with_frames || muxer->ends_with_shortest)
        TRY(track_flush(track, error));
    pthread_mutex_lock(&muxer->setup);
    if (muxer->ends_with_shortest && is_continuous(track->out))
        muxer_end_at(muxer, outlet->reached);
    pthread_mutex_unlock(&muxer->setup);
    if (outlet->paced.pacing)
        pacing_end(&outlet->paced);
    return 0;
}

void track_close(Track *track)
{
    if (track->close)
        track->close(track);
    av_freep(&track->state);
    if (track->outlet)
        av_bsf_free(&track->outlet->bsf);
    av_freep(&track->outlet);
}
