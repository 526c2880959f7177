#include "pipeline/transcode/input.h"

#include <libavutil/eval.h>
#include <libavutil/time.h>

#include "base/clock.h"
#include "encode/audio.h"
#include "pipeline/transcode/input_files.h"

enum {
    DECODED_FRAMES = 4,
    DECODED_SOUNDS = 32,
    QUEUED_PACKETS = 256,
    INTERLEAVING = 5 * AV_TIME_BASE, /* how late in the file a packet may be */
    CUE_MARGIN = 30 * AV_TIME_BASE,
    SOUND_MARGIN = AV_TIME_BASE,
    FIRST_BURST = AV_TIME_BASE / 2, /* what -re reads at once */
    LONGEST_NAP = AV_TIME_BASE / 20,
};

struct Tap {
    Track track;
    Wire wire;
    Muxer no_muxer;
};

typedef struct InputNode {
    Node node;
    Input *input;
} InputNode;

int input_open(Input *input, NodeSet *set, FlnError *error)
{
    const char *rate = flags_get(&input->flags, "readrate", NULL, NULL);
    input->read_rate = rate ? av_strtod(rate, NULL) : !!flags_get(&input->flags, "re", NULL, NULL);
    if (rate && !(input->read_rate >= 0))
        return fail_usage(error, "-readrate takes a speed such as 1.5, not \"%s\".", rate);
    if (input->is_generated)
        return 0;
    TRY(source_open(&input->source, input->name, &input->flags, &set->log, &set->stop, error));
    return input_files_add_opened(set->job->files, &input->source.demuxer, error);
}

void input_close(Input *input)
{
    queue_close(&input->packets);
    for (int i = 0; i < input->tap_count; i++) {
        track_close(&input->taps[i]->track);
        av_free(input->taps[i]);
    }
    av_free(input->taps);
    av_free(input->tracks);
}

/* ---- The reader ---- */

/* A subtitle track never shows that it has passed the cut, so reading goes a little further. */
static bool wants_packets(const Input *input)
{
    const int64_t passed =
        FFMAX(input->source.timeline.latest, -ENDLESS) + input->source.shift - INTERLEAVING;
    for (int i = 0; i < input->track_count; i++) {
        const Track *track = input->tracks[i];
        if (passed - track->after.start <= track->muxer->end &&
            (is_continuous(track->in) ? !track->is_done : passed <= track_cut(track).end))
            return true;
    }
    return false;
}

static void keep_to_rate(Node *node, const Input *input, int64_t start)
{
    const int64_t begun = now_ns();
    const double due = (double)(input->source.timeline.latest - FIRST_BURST) / input->read_rate;
    for (double left; !node->set->stop && (left = due - (double)(now_ns() - start) / 1000) > 0;)
        av_usleep((unsigned)FFMIN(left + 1, LONGEST_NAP));
    node->actor.waited_ns += now_ns() - begun;
}

static void shift_time(int64_t *time, const Source *source, AVRational base)
{
    if (*time != AV_NOPTS_VALUE)
        *time += to_ticks(source->shift, base);
}

static int read_item(Node *node, Input *input, AVFrame **frame, AVPacket **packet, FlnError *error)
{
    Source *source = &input->source;
    if ((!*frame && !(*frame = av_frame_alloc())) || (!*packet && !(*packet = av_packet_alloc())))
        return fail_memory(error);
    const int64_t start = now_ns();
    int status = source_read(source, *frame, *packet, error);
    TRY(status);
    if (status == ITEM_FRAME) {
        trace_span(node->trace, TRACK_DECODE, "decode", start, now_ns());
        (*frame)->time_base = source->video.time_base;
        shift_time(&(*frame)->pts, source, (*frame)->time_base);
        status = wire_put(node->wires, *frame, error);
        source->video_ended |= !status;
        *frame = NULL;
    } else if ((*packet)->data) {
        shift_time(&(*packet)->pts, source, (*packet)->time_base);
        shift_time(&(*packet)->dts, source, (*packet)->time_base);
        status = queue_put(&input->packets, *packet, error);
        *packet = NULL;
    } else {
        av_packet_unref(*packet);
    }
    return status;
}

static int read_input(Node *node, FlnError *error)
{
    Input *input = ((InputNode *)node)->input;
    Source *source = &input->source;
    /* As when the video is mapped twice. */
    for (int i = 0; i < input->track_count; i++)
        source->gives_video_packets |= input->tracks[i]->in == source->video.stream;
    AVFrame *frame = NULL;
    AVPacket *packet = NULL;
    int status = 0;
    for (const int64_t start = now_ns();
         status >= 0 && !node->set->stop && !nodes_should_finish(node->set);) {
        if (!source->video.codec || source->video_ended) {
            wire_end(node->wires);
            if (!wants_packets(input))
                break;
        }
        status = read_item(node, input, &frame, &packet, error);
        if (input->read_rate > 0 && source->timeline.latest > 0)
            keep_to_rate(node, input, start);
    }
    av_frame_free(&frame);
    av_packet_free(&packet);
    return status == AVERROR_EOF ? 0 : status;
}

static void end_packets(Node *node)
{
    queue_end(&((InputNode *)node)->input->packets);
}

/* ---- The carrier ---- */

static int end_track(const Input *input, Track *track, FlnError *error)
{
    for (int i = 0; i < input->tap_count; i++) {
        if (track != &input->taps[i]->track)
            continue;
        TRY(track_flush(track, error));
        wire_end(&input->taps[i]->wire);
        return 0;
    }
    return track_end(track, error);
}

static int carry_packets(Node *node, FlnError *error)
{
    Input *input = ((InputNode *)node)->input;
    int status = 0;
    for (AVPacket *packet; status >= 0 && (packet = queue_get(&input->packets));
         av_packet_free(&packet)) {
        for (int i = 0; status >= 0 && i < input->track_count; i++) {
            Track *track = input->tracks[i];
            if (packet->stream_index != track->in->index || track->is_done)
                continue;
            status = track_put_packet(track, packet, error);
            if (status >= 0 && track->is_done)
                status = end_track(input, track, error);
        }
    }
    /* Filtered sound may go on until another track's end stops it, so it comes last. */
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; status >= 0 && !node->set->stop && i < input->track_count; i++)
            if (pass == (input->tracks[i]->encoder && track_flag(input->tracks[i], "filter")))
                status = end_track(input, input->tracks[i], error);
    return status;
}

static void shut_packets(Node *node)
{
    queue_shut(&((InputNode *)node)->input->packets);
}

/* ---- What is taken ---- */

static void release_packet(void *packet)
{
    av_packet_free(packet);
}

static int add_nodes(Input *input, NodeSet *set, FlnError *error)
{
    if (input->reader)
        return 0;
    InputNode *reader = node_add(set, (Node){ROLE_DECODE, read_input, end_packets, .wire_count = 1},
                                 sizeof *reader),
              *carrier =
                  node_add(set, (Node){ROLE_TRACKS, carry_packets, shut_packets}, sizeof *carrier);
    if (!reader || !carrier)
        return fail_memory(error);
    reader->input = carrier->input = input;
    input->reader = &reader->node;
    input->carrier = &carrier->node;
    input->packets =
        (Queue){&reader->node.actor, &carrier->node.actor, QUEUED_PACKETS, release_packet};
    return queue_open(&input->packets, error);
}

int input_decode_video(Input *input, NodeSet *set, AVStream *stream, bool uses_nvdec, Wire **wire,
                       FlnError *error)
{
    TRY(add_nodes(input, set, error));
    AVBufferRef *device = NULL;
    Gpu *gpu;
    if (uses_nvdec && (starter_get(set->starter, &gpu, error) < 0 ||
                       gpu_share_with_ffmpeg(gpu, &device, error) < 0))
        log_notice(&set->log,
                   "-hwaccel: the video is decoded in software, since NVDEC is out of reach: %s",
                   error->message);
    const int status = source_decode(&input->source, stream, device, error);
    av_buffer_unref(&device);
    *wire = input->reader->wires;
    (*wire)->capacity = DECODED_FRAMES;
    (*wire)->frame_rate = input->source.video.frame_rate;
    (*wire)->likely_seconds = (double)source_likely_duration(&input->source) / AV_TIME_BASE;
    return status;
}

int input_feed_track(Input *input, NodeSet *set, Track *track, FlnError *error)
{
    TRY(add_nodes(input, set, error));
    track->outlet->writer = &input->carrier->actor;
    return av_dynarray_add_nofree(&input->tracks, &input->track_count, track) < 0
               ? fail_memory(error)
               : 0;
}

static int send_sound(Track *track, AVFrame *frame, FlnError *error)
{
    AVFrame *own = av_frame_clone(frame);
    const int is_wanted = own ? wire_put(&((Tap *)track)->wire, own, error) : fail_memory(error);
    if (!is_wanted)
        track->is_done = true;
    return is_wanted;
}

int input_decode_sound(Input *input, NodeSet *set, AVStream *stream, Wire **wire, FlnError *error)
{
    Tap *tap = av_mallocz(sizeof *tap);
    if (!tap || av_dynarray_add_nofree(&input->taps, &input->tap_count, tap) < 0) {
        av_free(tap);
        return fail_memory(error);
    }
    const Source *source = &input->source;
    tap->no_muxer.end = ENDLESS;
    tap->track = (Track){&tap->no_muxer,
                         &input->flags,
                         &set->log,
                         &set->stop,
                         stream,
                         .before = cut_shifted(source->cut, source->shift),
                         .after = {0, ENDLESS},
                         .is_cut_at_start = source->cut.start};
    if (!(tap->track.outlet = av_mallocz(sizeof *tap->track.outlet)))
        return fail_memory(error);
    TRY(input_feed_track(input, set, &tap->track, error));
    tap->wire = (Wire){input->carrier, AVMEDIA_TYPE_AUDIO, .capacity = DECODED_SOUNDS};
    *wire = &tap->wire;
    return audio_tap_open(&tap->track, send_sound, &tap->wire.foreseen.sound, error);
}

/* Goes back far enough for any sound or cue that is still running at the cut. */
int input_seek(Input *input, int64_t time, FlnError *error)
{
    int64_t margin = 0;
    for (int i = 0; i < input->track_count; i++)
        margin = FFMAX(margin, input->tracks[i]->in->codecpar->codec_type == AVMEDIA_TYPE_AUDIO
                                   ? SOUND_MARGIN
                                   : CUE_MARGIN);
    return input->reader && (time || input->source.cut.start)
               ? source_seek(&input->source, time, margin, error)
               : 0;
}

int64_t input_damage(const Input *input)
{
    int64_t damaged = 0;
    for (int i = 0; i < input->track_count; i++)
        damaged += input->tracks[i]->damaged;
    return damaged;
}
