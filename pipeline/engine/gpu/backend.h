/* All that the engine asks of a GPU's API. A back end holds no policy: batching, pooling and timing
 * are above it. An operation that returns an int gives an AVERROR and a message when it fails. */
#pragma once

#include <libavutil/hwcontext.h>

#include "base/error.h"
#include "filters/launch.h"
#include "filters/pixel.h"
#include "pipeline/route/settings.h"

/* Each back end gives these its own meaning. Closing a NULL one does nothing. */
typedef struct GpuDevice GpuDevice;
typedef struct GpuKernel GpuKernel;
typedef struct GpuStream GpuStream; /* a queue of work that runs in order */
typedef struct GpuEvent GpuEvent;   /* a moment in a stream */
typedef struct GpuGraph GpuGraph;   /* recorded work that can be queued again in one call */

enum { MAX_GPUS = 16 };

typedef struct GpuInfo {
    GpuApi api;
    int index;
    char name[96], driver[96];
    char bus[16];     /* its PCI address, or "" */
    int major, minor; /* CUDA's compute capability, or the version of Vulkan */
    int multiprocessors, threads_per_multiprocessor; /* 0 if the API does not say */
    int64_t memory;                                  /* bytes */
    bool is_software;
    bool shares_memory; /* kernels reach pinned memory about as fast as the GPU's own */
    uint32_t identity;  /* with is_untried: changes with the device, its driver and our kernels */
} GpuInfo;

/* What can be told without starting a driver. */
typedef enum Presence { PRESENCE_NONE, PRESENCE_SOFTWARE, PRESENCE_HARDWARE } Presence;

/* From find_kernel(), for a launch that exceeds the device's limits. */
#define ERROR_BEYOND_GPU FFERRTAG('F', 'L', 'N', 'G')

/* A stream that only copies may get an engine of its own. */
typedef enum StreamKind { STREAM_COMPUTE, STREAM_UPLOAD, STREAM_DOWNLOAD, STREAM_KINDS } StreamKind;

typedef struct KernelInfo {
    int registers;
    int resident_blocks; /* on one multiprocessor */
} KernelInfo;

/* A back end allocates only the first two. */
typedef enum Memory { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_PAGEABLE } Memory;

typedef enum CopyDirection { COPY_UP, COPY_DOWN, COPY_ON_GPU } CopyDirection;

/* `height` rows of `width` bytes. Only an upload may have two different pitches. */
typedef struct GpuCopy {
    CopyDirection direction;
    void *to;
    const void *from;
    size_t width, height, to_pitch, from_pitch;
} GpuCopy;

typedef enum EventKind {
    EVENT_ORDERING, /* a thread that waits for it may spin */
    EVENT_SLEEPING, /* a thread that waits for it leaves its core, and wakes later */
    EVENT_TIMING,
} EventKind;

typedef struct GpuBackend {
    bool
        is_untried; /* on most of its drivers, so each stage must be checked before its first use */
    /* As gpu_fingerprint() and gpu_list(). */
    Presence (*fingerprint)(char *text, size_t size);
    int (*list)(GpuInfo infos[MAX_GPUS], FlnError *error);
    /* Close it even after a failure. */
    int (*open)(GpuDevice **device, int index, GpuInfo *info, FlnError *error);
    void (*close)(GpuDevice *device);
    /* A thread calls enter() before the operations below, and leave() after them. The pairs nest.
     */
    int (*enter)(GpuDevice *device, FlnError *error);
    void (*leave)(GpuDevice *device);

    /* Aligned to 256. Device memory has an address that only kernels and copies may use. */
    int (*allocate)(GpuDevice *device, Memory memory, size_t size, uint8_t **data, FlnError *error);
    void (*release)(GpuDevice *device, Memory memory, uint8_t *data);
    /* Returns the Memory that an address lies in. */
    int (*locate)(GpuDevice *device, const void *data, FlnError *error);
    /* Optional: what kernels call an address in device or pinned memory, if that differs. */
    void *(*address)(GpuDevice *device, const void *data);
    int (*copy)(GpuDevice *device, GpuStream *stream, const GpuCopy *copy, FlnError *error);
    int (*zero)(GpuDevice *device, GpuStream *stream, void *data, size_t size, FlnError *error);

    /* A kernel serves launches with this block, and lives as long as the device. */
    int (*find_kernel)(GpuDevice *device, const Launch *launch, GpuKernel **kernel,
                       FlnError *error);
    /* Optional. */
    int (*describe_kernel)(GpuDevice *device, GpuKernel *kernel, int threads, KernelInfo *info,
                           FlnError *error);
    /* `layers` is the grid's third dimension. */
    int (*launch)(GpuDevice *device, GpuStream *stream, GpuKernel *kernel, const Launch *launch,
                  int layers, const GpuBatch *batch, FlnError *error);

    int (*open_stream)(GpuDevice *device, StreamKind kind, GpuStream **stream, FlnError *error);
    int (*finish_stream)(GpuDevice *device, GpuStream *stream, FlnError *error);
    /* Waits for its work first. */
    void (*close_stream)(GpuDevice *device, GpuStream *stream);

    int (*open_event)(GpuDevice *device, EventKind kind, GpuEvent **event, FlnError *error);
    void (*close_event)(GpuDevice *device, GpuEvent *event);
    int (*record)(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error);
    /* Holds the stream's later work back until the event. */
    int (*follow)(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error);
    /* Returns 1 if the event has happened. With `wait` it waits for that. */
    int (*poll)(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error);
    int (*elapsed)(GpuDevice *device, GpuEvent *from, GpuEvent *to, int64_t *ns, FlnError *error);

    /* Optional, all or none. Between the first two, the stream's launches are recorded and not run.
     * end_graph() must follow begin_graph(), even if a launch has failed. */
    int (*begin_graph)(GpuDevice *device, GpuStream *stream, FlnError *error);
    int (*end_graph)(GpuDevice *device, GpuStream *stream, GpuGraph **graph, FlnError *error);
    int (*launch_graph)(GpuDevice *device, GpuStream *stream, GpuGraph *graph, FlnError *error);
    void (*close_graph)(GpuDevice *device, GpuGraph *graph);

    /* Optional, both or neither, for NVDEC and NVENC: makes FFmpeg's device over this one, not yet
     * initialised; and finds the stream that the frames of such a device are worked on in. */
    int (*share)(GpuDevice *device, AVBufferRef **shared, FlnError *error);
    int (*shared_stream)(GpuDevice *device, const AVHWDeviceContext *shared, GpuStream **stream,
                         FlnError *error);
} GpuBackend;

#define fail_no_such_gpu(error, index, count)                                                      \
    fail(error, AVERROR(ENODEV),                                                                   \
         "there is no GPU %d: --gpu takes 0 to %d here (see \"framelane devices\").", index,       \
         (count)-1)
#define fail_pinned_memory(error)                                                                  \
    fail(error, AVERROR(ENOMEM), "the system has no more pinned memory to give. Use --place cpu.")

static inline GpuCopy copy_of_bytes(CopyDirection direction, void *to, const void *from,
                                    size_t size)
{
    return (GpuCopy){direction, to, from, size, 1, size, size};
}
