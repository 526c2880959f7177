#pragma once

#include "pipeline/transcode/session.h"

/* For a session that will not run: reads each video's first frame, and sets `foreseen` on every
 * wire. */
int session_forecast(Session *session, FlnError *error);
