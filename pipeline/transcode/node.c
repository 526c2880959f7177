#include "pipeline/transcode/node.h"

/* The GPU hands over a batch at a time. */
enum { USUAL_CAPACITY = 8 };

void *node_add(NodeSet *set, Node model, size_t size)
{
    Node *node = av_mallocz(size);
    model.ports = av_calloc((size_t)model.port_count + 1, sizeof *model.ports);
    model.wires = av_calloc((size_t)model.wire_count + 1, sizeof *model.wires);
    if (!node || !model.ports || !model.wires ||
        av_dynarray_add_nofree(&set->nodes, &set->count, node) < 0) {
        av_free(model.ports);
        av_free(model.wires);
        av_free(node);
        return NULL;
    }
    *node = model;
    node->set = set;
    flow_add(&set->flow, &node->actor);
    for (int i = 0; i < node->port_count; i++)
        node->ports[i].consumer = node;
    for (int i = 0; i < node->wire_count; i++)
        node->wires[i] = (Wire){node, AVMEDIA_TYPE_VIDEO, .capacity = USUAL_CAPACITY};
    return node;
}

int port_connect(Port *port, Wire *wire, FlnError *error)
{
    *port = (Port){
        wire,
        wire->ports,
        port->consumer,
        {&wire->producer->actor, &port->consumer->actor, wire->capacity, queue_release_frame}};
    wire->ports = port;
    return queue_open(&port->queue, error);
}

int wire_put(Wire *wire, AVFrame *frame, FlnError *error)
{
    int is_wanted = wire->is_drained;
    for (Port *port = wire->ports; port && is_wanted >= 0; port = port->next) {
        AVFrame *own = port->next ? av_frame_clone(frame) : frame;
        frame = port->next ? frame : NULL;
        const int status = own ? queue_put(&port->queue, own, error) : fail_memory(error);
        is_wanted = status < 0 ? status : is_wanted | status;
    }
    av_frame_free(&frame);
    return is_wanted;
}

void wire_end(Wire *wire)
{
    for (Port *port = wire->ports; port; port = port->next)
        queue_end(&port->queue);
}

void node_finish(Node *node)
{
    for (int i = 0; i < node->port_count; i++)
        queue_shut(&node->ports[i].queue);
    for (int i = 0; i < node->wire_count; i++)
        wire_end(&node->wires[i]);
    if (node->finish)
        node->finish(node);
}

void nodes_close(NodeSet *set)
{
    for (int i = 0; i < set->count; i++) {
        Node *node = set->nodes[i];
        for (int port = 0; port < node->port_count; port++)
            queue_close(&node->ports[port].queue);
        if (node->close)
            node->close(node);
        av_free(node->ports);
        av_free(node->wires);
        av_free(node);
    }
    av_freep(&set->nodes);
    set->count = 0;
    texts_free(&set->texts);
}
