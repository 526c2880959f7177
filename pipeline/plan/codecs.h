/* Rough guesses at what codecs cost, in seconds of one present-day core for a pixel. They depend on
 * the content by a factor of two or more, and stand until a job has measured them. */
#pragma once

#include <libavcodec/avcodec.h>

#include "base/flags.h"
#include "pipeline/plan/workload.h"

/* Sets the workload's costs, and its hash of the codecs. `flags` are the output's; without an
 * encoder, they are not read. */
void codecs_describe(Workload *workload, enum AVCodecID decoder, bool is_nvdec,
                     const AVCodecContext *encoder, const Flags *flags);
/* Any other is priced as the default. */
bool codecs_know_preset(const char *name);
/* For a machine that lacks the encoder that was asked for. */
void codecs_assume_x264(Workload *workload);
