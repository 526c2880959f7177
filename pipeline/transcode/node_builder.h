#pragma once

#include "pipeline/transcode/session_state.h"

/* Cuts the session's settled graph into nodes: its longest linear runs of video filters become
 * chains, and the rest mixers. The chains are left to be opened. */
int session_build_nodes(Session *session, FlnError *error);
