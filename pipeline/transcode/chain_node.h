/* A node that runs a chain: from a decoder, a mixer or another chain, to a track or to any number
 * of other nodes. */
#pragma once

#include "encode/video.h"
#include "pipeline/chain.h"
#include "pipeline/transcode/input.h"

typedef struct ChainNode {
    Node node;
    ChainSpec spec; /* borrows the graph's text */
    const char *sws_flags;
    Input *input; /* if its frames come straight from that one's decoder, or through empty chains */
    Track *track; /* if it ends in one */

    FlnChain *chain;
    int first_letter, letters; /* as in ChainShare */
    Switch *switches;
    char (*switch_places)[MAX_STAGES + 1];
    char implied[256]; /* the filters that -s, -r and their like mean, each with a comma */
    bool expects_gpu;  /* --place auto will want it from the start */
    bool may_use_gpu;  /* its frames may be there, if only because NVDEC's are */
} ChainNode;

/* Empty, and connected to the wire. */
int chain_node_add(NodeSet *set, Wire *wire, ChainNode **node, FlnError *error);
/* NULL if it is of another kind. */
ChainNode *as_chain_node(Node *node);

/* How one of a job's chains shares in the whole. */
typedef struct ChainShare {
    int first_letter, letters; /* of --place and --switch, and the number of them in all */
    const Switch *switches;
    int switch_count;
    int parts;       /* of which the job is one */
    bool runs_alone; /* as in Workload */
} ChainShare;

/* Once every node is there, and in the order in which frames flow. */
int chain_node_open(ChainNode *node, const ChainShare *share, FlnError *error);
/* Then: looks at the input, if the chain depends on what its footage is. */
int chain_node_inspect(ChainNode *node, bool is_part, FlnError *error);

/* Its own stretch of a job's letters. Any other place stays as it is. */
void chain_node_share_place(const ChainNode *node, const char *place, char own[MAX_STAGES + 1]);
/* Its filters. NULL if out of memory. */
json_t *chain_node_text(const ChainNode *node);
