/* What `plan` and `bench` are asked about: a job on its clips, or on one that is not at hand.
 * Nothing is written. */
#pragma once

#include "pipeline/transcode/session.h"

typedef struct Subject {
    Job *job;
    Session *session; /* with -i */
    /* Otherwise: */
    AVFormatContext *imagined;
    Output own_output;
    char implied[32];

    /* The chain at hand. */
    const ChainNode *node; /* in a graph; or NULL */
    FlnChain *chain;
    VideoEncoder *encoder; /* or NULL */
    VideoFormat format;
    enum AVCodecID decoder;
    bool wants_nvdec, suits_nvdec;
} Subject;

/* `size` stands in for the input if there is none. Its first chain is then at hand. Close it even
 * after a failure. */
int subject_open(Subject *subject, Job *job, const char *size, GpuStarter *starter,
                 FlnError *error);
int subject_chain_count(const Subject *subject);
int subject_select(Subject *subject, int chain, FlnError *error);
/* At another size, unless that is "". */
int subject_resolve(const Subject *subject, const char *size, bool uses_nvdec, Route **route,
                    Workload *workload, FlnError *error);
void subject_close(Subject *subject);

int parse_size(const char *text, VideoFormat *format, FlnError *error);
/* From -pix_fmt and -r. It is interlaced if the chain has a deinterlacer. */
int imagine_format(Job *job, const char *size, VideoFormat *format, FlnError *error);
