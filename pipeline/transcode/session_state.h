/* What a transcode consists of. */
#pragma once

#include "pipeline/transcode/part.h"
#include "pipeline/transcode/wiring.h"

typedef struct SessionRequest {
    Job *job;
    /* In place of the job's own names, for one input and one output that get all its options. */
    const char *input, *output;
    const char *part; /* "K/N", or NULL */
    const FlnCallbacks *callbacks;
    GpuStarter *starter; /* to share with other sessions, or NULL */
    DryRun dry_run;
    bool drops_partial;          /* after an interruption */
    MemberHook on_member;        /* as in Destination */
    bool is_only_planned;        /* as in NodeSet; the video is decoded in software */
    bool has_company;            /* other jobs run in this process at the same time */
    const char *folder;          /* if set, the outputs go there under their own names */
    const atomic_bool *finishes; /* as in NodeSet */
    /* Is shown each input once it is open; or NULL. */
    void (*on_input)(AVFormatContext *container, int index, const char *name);
    FILE **stats; /* as in RunReport, or NULL */
} SessionRequest;

typedef struct SessionOutput {
    Output output;
    Flags flags;
    Pacing pacing;
} SessionOutput;

typedef struct Session {
    SessionRequest request;
    NodeSet set;
    GpuStarter own_starter;
    Switch *switches;
    int switch_count;
    Input **inputs; /* the job's, and then one more for each second video that is decoded */
    int input_count;
    SessionOutput *outputs;
    int output_count;
    Wiring wiring;
    ChainNode **chains; /* in the order in which frames flow */
    int chain_count;
    Part part;
    pthread_mutex_t stats_lock; /* for request.stats */
} Session;
