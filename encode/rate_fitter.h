/* Drops and repeats frames so that they fall on a grid of slots, by the rules that FFmpeg's command
 * line follows. Only Defaults.fits_frame_rate uses it; otherwise -r is the fps filter. */
#pragma once

#include "encode/track.h"

typedef enum RateMode { RATE_PASSTHROUGH, RATE_CONSTANT, RATE_VARIABLE, RATE_AUTO } RateMode;

/* All zeros passes frames through. */
typedef struct RateFitter {
    RateMode mode;
    AVRational asked, highest; /* from -r and -fpsmax, or 0 */
    bool may_start_late;       /* the slots before the first frame stay empty */
    AVRational rate;           /* set before the first frame */
    int64_t next;              /* slot */
    AVFrame *last;
    int gaps[3]; /* how often the latest frames had to be repeated to fill the time after them */
    _Atomic int64_t repeated, dropped;
} RateFitter;

/* Stays the caller's, who may change it. */
typedef int FrameTaker(void *opaque, AVFrame *frame, FlnError *error);

/* From -fps_mode; RATE_AUTO if it was not given. */
int track_rate_mode(const Track *track, FlnError *error);

int rate_fitter_open(RateFitter *fitter, const Track *track, FlnError *error);
/* The output's rate, for frames that come at this one. */
AVRational rate_fitter_rate(const RateFitter *fitter, AVRational given);
/* NULL is the end. `take` returns AVERROR_EOF when it wants no more, which is no failure here. */
int rate_fitter_put(RateFitter *fitter, const AVFrame *frame, FrameTaker *take, void *opaque,
                    FlnError *error);
void rate_fitter_close(RateFitter *fitter);
