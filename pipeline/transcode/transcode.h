/* Runs a session: each node has a thread, and the caller's watches over them. */
#pragma once

#include "pipeline/transcode/session.h"

/* AVERROR_EXIT if it was cancelled. `report` may be NULL. */
int transcode_run(const SessionRequest *request, json_t **report, FlnError *error);
