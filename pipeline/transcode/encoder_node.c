#include "pipeline/transcode/encoder_node.h"

#include "base/clock.h"
#include "encode/audio.h"
#include "encode/video.h"

enum { FLUSH_NS = 900000000 }; /* what the encoder gets after a cancel */

typedef struct EncoderNode {
    Node node;
    Track *track;
    const char *why_empty;
} EncoderNode;

static int put_video(const EncoderNode *self, AVFrame *frame, FlnError *error)
{
    VideoEncoder *encoder = self->track->video;
    const Wire *wire = self->node.ports->wire;
    const int64_t start = now_ns();
    if (!encoder->frames) {
        encoder->source = wire->source;
        encoder->frame_rate = wire->frame_rate;
    }
    TRY(video_encoder_put(encoder, frame, error));
    trace_span(self->node.trace, TRACK_ENCODE, "encode", start, now_ns());
    return 0;
}

static int finish_video(const EncoderNode *self, FlnError *error)
{
    VideoEncoder *encoder = self->track->video;
    const NodeSet *set = self->node.set;
    if (!encoder->frames && !set->stop)
        return fail(error, AVERROR_INVALIDDATA, "there is no video frame to write: %s.",
                    self->why_empty                        ? self->why_empty
                    : self->node.ports->wire->source.width ? "the cut or the filters leave none"
                                                           : "none could be decoded");
    return video_encoder_finish(encoder, &set->stop, FLUSH_NS, error);
}

static int encode(Node *node, FlnError *error)
{
    const EncoderNode *self = (EncoderNode *)node;
    Track *track = self->track;
    for (AVFrame *frame; !track->is_done && (frame = queue_get(&node->ports->queue));) {
        const int status = track->video ? put_video(self, frame, error)
                                        : audio_track_put_frame(track, frame, error);
        av_frame_free(&frame);
        TRY(status);
    }
    queue_shut(&node->ports->queue);
    TRY(track->video ? finish_video(self, error) : 0);
    return node->set->stop ? 0 : track_end(track, error);
}

int encoder_node_add(NodeSet *set, Track *track, Wire *wire, const char *why_empty, Node **node,
                     FlnError *error)
{
    EncoderNode *self =
        node_add(set, (Node){track->video ? ROLE_ENCODE : ROLE_TRACKS, encode, .port_count = 1},
                 sizeof *self);
    if (!self)
        return fail_memory(error);
    self->track = track;
    self->why_empty = why_empty;
    *node = &self->node;
    return port_connect(self->node.ports, wire, error);
}
