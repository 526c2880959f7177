/* Time on the GPU. Events between the stages cost time and rule out a graph, so by default only a
 * sample of the batches is timed, and the others are charged at the latest sample's rates. */
#pragma once

#include "pipeline/engine/gpu/batch.h"

typedef struct Meter {
    Account *accounts[MAX_STEPS];
    double upload_ns, download_ns, stage_ns[MAX_STEPS]; /* for one frame */
    GpuEvent *origin;                                   /* ties the GPU's clock to the host's */
    int64_t origin_ns;
    int64_t last_end_ns[3]; /* of the latest span of upload, compute and download */
} Meter;

int meter_open(Meter *meter, const Streams *streams, FlnError *error);
/* On the engine's thread, before the first batch. */
void meter_find_accounts(Meter *meter, const Streams *streams);
void meter_close(Meter *meter, const Streams *streams);
/* Whether the batch with this number should be timed. */
bool meter_samples(const Streams *streams, int64_t number);
/* For a batch that is done and not yet retired. */
int meter_charge(Meter *meter, const Streams *streams, const FrameBatch *batch, FlnError *error);
