/* Keys on standard input, as FFmpeg reads them. */
#pragma once

#include "pipeline/transcode/job.h"

/* Does nothing unless the job reads keys. A terminal then gives them without waiting for Enter. */
void keys_open(Job *job);
/* Whether q has come. It does not wait. */
bool keys_ask_to_finish(void);
/* Puts the terminal back. A signal handler may call it. */
void keys_close(void);
