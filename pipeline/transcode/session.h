/* A transcode that has been set up and checked, with nothing written yet. */
#pragma once

#include "decode/source.h"
#include "encode/output.h"
#include "pipeline/chain.h"
#include "pipeline/transcode/job.h"
#include "pipeline/transcode/part.h"

typedef struct SessionRequest {
    Job *job;
    const char *input, *output;
    const char *part; /* "K/N", or NULL */
    const FlnCallbacks *callbacks;
    GpuStarter *starter; /* to share with other sessions, or NULL */
    DryRun dry_run;
    bool drops_partial;       /* after an interruption */
    MemberHook on_member;     /* as in Destination */
    bool decodes_in_software; /* whatever -hwaccel says */
    bool has_company;         /* other jobs run in this process at the same time */
    FILE **stats;             /* as in RunReport, or NULL */
} SessionRequest;

typedef struct Session {
    Job *job;
    SessionRequest request;
    Log log;
    atomic_bool stop;
    GpuStarter own_starter;
    Switch *switches;
    int switch_count;
    FlnChain *chain;
    Source source;
    Output output;
    Part part;
    Footage footage;   /* if the chain needs to know it */
    char implied[128]; /* the filters that -s and -r mean */
} Session;

/* Opens what needs no input. Close the session even after a failure. */
int session_create(Session **session, const SessionRequest *request, FlnError *error);
/* May wait on a pipe, until session->stop. Returns 1 if this is a part that is finished already. */
int session_open_input(Session *session, FlnError *error);
void session_close(Session **session);

/* Seconds of output to expect, or 0. */
double session_duration(const Session *session);
