#include "pipeline/transcode/forecast.h"

#include "pipeline/transcode/mixer.h"

static int foresee_input(Input *input, FlnError *error)
{
    Source *source = &input->source;
    AVFrame *frame = av_frame_alloc();
    int status = frame ? source_read_frame(source, frame, error) : fail_memory(error);
    if (status == AVERROR_EOF)
        status = fail_no_frame(source, error);
    if (status >= 0)
        input->reader->wires->foreseen.video =
            format_of_frame(frame, source->video.time_base, source->video.frame_rate);
    av_frame_free(&frame);
    return status;
}

static int foresee_chain(ChainNode *node, FlnError *error)
{
    const VideoFormat *in = &node->node.ports->wire->foreseen.video;
    Route *route;
    if (!node->input)
        chain_config(node->chain)->workload.frames *= av_q2d(in->frame_rate);
    TRY(chain_resolve(node->chain, in, false, &route, error));
    node->node.wires->foreseen.video = route->out;
    route_close(&route);
    return 0;
}

int session_forecast(Session *session, FlnError *error)
{
    for (int i = 0; i < session->input_count; i++)
        TRY(session->inputs[i]->source.video.codec ? foresee_input(session->inputs[i], error) : 0);
    for (int i = 0; i < session->set.count; i++) {
        Node *node = session->set.nodes[i];
        TRY(as_chain_node(node)   ? foresee_chain(as_chain_node(node), error)
            : node_is_mixer(node) ? mixer_foresee(node, error)
                                  : 0);
    }
    return 0;
}
