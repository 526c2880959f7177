/* FFmpeg's options that stand for others. Each function turns them into those. */
#pragma once

#include "pipeline/transcode/job.h"

/* -timecode, -bitexact, scripts, the choice of a GPU, the cuvid decoders, and file: before a name.
 */
int job_respell(Job *job, FlnError *error);
/* -target, in the flags of one output. `rate` is the input's, for a target that names no standard.
 */
int flags_expand_target(Flags *flags, AVRational rate, FlnError *error);
