/* A transcode that has been set up and checked, with nothing written yet. */
#pragma once

#include "pipeline/transcode/session_state.h"

/* Opens what needs no input. Close the session even after a failure. */
int session_create(Session **session, const SessionRequest *request, FlnError *error);
/* May wait on a pipe, until set.stop. Returns 1 if this is a part that is finished already. */
int session_open_inputs(Session *session, FlnError *error);
void session_close(Session **session);

/* Seconds of the first output to expect, or 0. */
double session_duration(const Session *session);
/* Whether it has one input, one output and at most one chain. */
bool session_is_linear(const Session *session);
/* That of the first output which has one, or NULL. */
const VideoEncoder *session_first_video(const Session *session);
