/* A running job is nodes, each with a thread, that send frames to each other along wires. */
#pragma once

#include "base/dry_run.h"
#include "base/flow.h"
#include "base/format.h"
#include "encode/sound_graph.h"
#include "pipeline/engine/gpu/starter.h"
#include "pipeline/engine/trace.h"
#include "pipeline/transcode/job.h"

typedef struct Node Node;
typedef struct Port Port;

/* What all of a job's nodes share. */
typedef struct NodeSet {
    Job *job;
    Log log;
    GpuStarter *starter;
    DryRun dry_run;
    bool is_only_planned; /* it will not run, so it opens no GPU */
    atomic_bool stop;
    const atomic_bool *finishes; /* the inputs are to end now, as if that were all; or NULL */
    Texts texts;
    Flow flow;
    Node **nodes;
    int count;
} NodeSet;

typedef enum Role { ROLE_DECODE, ROLE_CHAIN, ROLE_ENCODE, ROLE_TRACKS, ROLE_COUNT } Role;

typedef struct WireFormat {
    VideoFormat video;
    SoundFormat sound;
} WireFormat;

/* One stream of frames, to any number of ports. Each frame has its time_base set. */
typedef struct Wire {
    Node *producer;
    enum AVMediaType type;
    Port *ports;
    size_t capacity;       /* of each port's queue */
    double likely_seconds; /* or 0 */
    bool is_drained;       /* its frames are wanted, though it has no port */
    /* Of video. The producer sets these before its first frame. */
    AVRational frame_rate;
    VideoFormat source;  /* of the frames before any filter */
    bool is_on_gpu;      /* as our own planar frames */
    WireFormat foreseen; /* for a plan: see forecast.h */
} Wire;

struct Port {
    Wire *wire;
    Port *next;
    Node *consumer;
    Queue queue;
};

/* The first member of each kind of node. */
struct Node {
    Role role;
    int (*run)(Node *node, FlnError *error);
    /* Both are optional. finish() follows run() on its thread, once any failure has stopped the
     * job. */
    void (*finish)(Node *node);
    void (*close)(Node *node);

    NodeSet *set;
    Actor actor;
    Port *ports;
    Wire *wires;
    int port_count, wire_count;
    Trace *trace; /* or NULL */
    int64_t busy_ns;
};

/* A zeroed node of `size` bytes that begins with `model`, with as many ports and wires as that
 * says. The set owns it. NULL if out of memory. */
void *node_add(NodeSet *set, Node model, size_t size);
int port_connect(Port *port, Wire *wire, FlnError *error);
/* Shuts its ports and ends its wires. */
void node_finish(Node *node);
void nodes_close(NodeSet *set);

/* Owns the frame. Returns whether any port wants more. */
int wire_put(Wire *wire, AVFrame *frame, FlnError *error);
void wire_end(Wire *wire);

static inline bool nodes_should_finish(const NodeSet *set)
{
    return set->finishes && *set->finishes;
}
