/* Runs a network over a plane on the CPU, a row at a time, through rings that stay in the cache. */
#pragma once

#include "filters/network/launches.h"
#include "filters/stage.h"

/* The layers of one network, the head last. */
typedef struct Network {
    const Layer *layers[MAX_LAYERS];
    int count;
} Network;

/* A weights file is this, and then its networks one after another. */
typedef struct WeightsHeader {
    char magic[4]; /* "flnw" */
    int32_t format;
    int32_t networks;
    int32_t unused;
} WeightsHeader;

/* A stage's networks at one quality: for luma and alpha, and for chroma. A file has the fast pair
 * and then the best. */
typedef struct NetworkPair {
    Network of[2];
    size_t offsets[2]; /* of their copies within the stage's tables */
} NetworkPair;

/* Allocates the stage's tables: `size` bytes for its own use, and then copies of the pair for the
 * GPU. NULL if out of memory. */
void *network_load_pair(NetworkPair *pair, const WeightsHeader *header, int quality, Stage *stage,
                        size_t size);
/* For one position. */
int network_multiplications(const Network *network);
/* How many rows of features past a row of output have been asked for when it is ready. */
int network_lookahead(const Network *network);

/* Buffers for these planes, from word `first` of a frame's scratch on the GPU. */
NetworkBuffers network_buffers(int64_t first, int width, int height, int planes);
/* From the features in buffer 0 to the head's outputs in buffer network->count % 2. `offset` is
 * that of the network's copy within the tables. */
void network_describe_launches(const Network *network, size_t offset, NetworkBuffers buffers,
                               LaunchList *list);

/* Positions are computed in runs of this many, so rows are padded to it. */
enum { POSITION_RUN = 48 };

/* One row of a layer's output from three of its input, or from rows[0] alone in the head. Each row
 * is its quads' planes, `pitch` apart, and reaches MAX_DILATION positions past either end. */
typedef void LayerFunction(const Layer *layer, uint32_t *out, const uint32_t *const rows[3],
                           ptrdiff_t pitch, int width);

/* For the planner: this many of a network's multiplications take as long as another operation. */
enum { MULTIPLICATIONS_AN_OPERATION = 8 };

LayerFunction network_layer_c, network_layer_avx2, network_layer_avx512;

/* Writes row y of the first layer's input, in `quads` planes. Rows are asked for in order. */
typedef void MakeFeatures(void *opaque, int y, int quads, uint32_t *row, ptrdiff_t pitch);

/* It lies at the start of network_run_size() bytes, which are aligned to 64. */
typedef struct NetworkRun {
    const Network *network;
    LayerFunction *compute;
    int width, height;
    ptrdiff_t pitch;
    int rows_done[MAX_LAYERS]; /* of each layer's input */
    uint32_t *rings[MAX_LAYERS + 1];
} NetworkRun;

size_t network_run_size(const Network *network, int width);
void network_start(NetworkRun *run, const Network *network, LayerFunction *compute, int width,
                   int height);
/* The head's row y, for rising y. Each pair of channels is a row of words, 2 * run->pitch after the
 * last; it lasts until the next call. */
const int16_t *network_row(NetworkRun *run, int y, MakeFeatures *make, void *opaque);
