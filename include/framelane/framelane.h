/* libframelane: a video filter chain that gives the same bytes on the CPU and on the GPU.
 *
 * The library has no global state, and never prints or exits. FFmpeg's libraries still log through
 * av_log(), which is the program's to direct.
 *
 * A function that can fail returns 0, or a negative AVERROR code and a message in `error`.
 * Objects are independent of each other; each takes one caller at a time. */
#ifndef FRAMELANE_H
#define FRAMELANE_H

#ifdef __cplusplus
extern "C" {
#endif

#include <libavutil/dict.h>
#include <libavutil/error.h>
#include <libavutil/frame.h>

#define FLN_API __attribute__((visibility("default")))

/* The request itself is wrong: an unknown filter or option, or a value out of range. */
#define FLN_ERROR_USAGE FFERRTAG('F', 'L', 'N', 'U')

typedef struct FlnError {
    char message[1024]; /* the cause and, where there is one, the cure */
} FlnError;

typedef enum FlnLevel {
    FLN_LEVEL_LOSS,    /* data was lost or damaged */
    FLN_LEVEL_WARNING, /* the result is probably not what was meant */
    FLN_LEVEL_NOTICE,  /* framelane made a choice that is worth knowing */
} FlnLevel;

/* Later versions may add members at the end. */
typedef struct FlnProgress {
    int64_t frames;  /* written so far */
    double position; /* seconds of output so far */
    double duration; /* seconds expected in all, or 0 if that is unknown */
    double elapsed;  /* seconds since the start */
    int64_t bytes;   /* written so far */
    /* Of the first video: frames that --like-ffmpeg has fitted to a rate, and the latest quantiser,
     * or 0 if the encoder says none. */
    int64_t repeated, dropped;
    double quantiser;
} FlnProgress;

/* Any member may be NULL. Both functions may be called from the library's own threads. */
typedef struct FlnCallbacks {
    void *opaque;
    void (*message)(void *opaque, FlnLevel level, const char *text);
    /* Called about ten times a second by fln_transcode(). Return nonzero to cancel. */
    int (*progress)(void *opaque, const FlnProgress *progress);
} FlnCallbacks;

FLN_API const char *fln_version(void);

/* ---- A chain of stages ---- */

typedef struct FlnChain FlnChain;

/* Builds a chain from text such as "bwdif=0,hqdn3d@gpu,scale=1280:720". `options` may be NULL:
 *
 *   place, gpu, gpu-api, threads, isa, without   as on the command line
 *   time_base    of the frames' pts, such as "1/90000"; the default is 1/frame_rate
 *   frame_rate   the default is 25
 *   duration     seconds of video to expect, which says whether starting a GPU can pay; by default
 *                the clip counts as long
 *
 * Whatever depends on the frames' format is checked when the first one arrives. */
FLN_API int fln_chain_open(FlnChain **chain, const char *text, const AVDictionary *options,
                           const FlnCallbacks *callbacks, FlnError *error);

/* Takes the frame's references on success; otherwise they stay the caller's. NULL marks the end of
 * the stream. AVERROR(EAGAIN) means that frames must be received first. Size and format may change
 * between frames; the output keeps its first ones. */
FLN_API int fln_chain_send(FlnChain *chain, AVFrame *frame, FlnError *error);

/* Moves the next frame into `frame`, with its time_base set. Returns AVERROR(EAGAIN) when the chain
 * has room for more input, and AVERROR_EOF after the last frame; otherwise it waits. The frame may
 * share memory with the input, and may outlive the chain. */
FLN_API int fln_chain_receive(FlnChain *chain, AVFrame *frame, FlnError *error);

/* Moves the stages before the next frame that is sent, and changes no byte. `place` is cpu, gpu, or
 * a c or g for each stage, and ends any placing by trial. After a failure the chain goes on where
 * it was. AVERROR(EAGAIN) means that an earlier switch is waiting for frames to be received. */
FLN_API int fln_chain_switch(FlnChain *chain, const char *place, FlnError *error);

/* What runs where, and where the time has gone so far, as JSON documents to be released with
 * av_free(). Both need a frame to have been sent. */
FLN_API int fln_chain_plan(FlnChain *chain, char **json, FlnError *error);
FLN_API int fln_chain_timings(FlnChain *chain, char **json, FlnError *error);

/* Drops any frames that are still inside, and sets *chain to NULL. */
FLN_API void fln_chain_close(FlnChain **chain);

/* ---- A whole transcode ---- */

/* Runs the job that `arguments` describe: the command line's words, without the program's name.
 * Returns AVERROR_EXIT if it was cancelled. On success, `report` (which may be NULL) receives the
 * document of --report, to be released with av_free(). A program that writes to a pipe should
 * ignore SIGPIPE. */
FLN_API int fln_transcode(int count, const char *const *arguments, const FlnCallbacks *callbacks,
                          char **report, FlnError *error);

#ifdef __cplusplus
}
#endif

#endif
