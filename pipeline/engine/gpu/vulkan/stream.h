/* Streams, events and graphs, made of command buffers and timeline semaphores.
 *
 * Work gathers in a command buffer until something could wait for it. Each submission then moves
 * its stream's timeline on by one, and an event is a point on that. Nothing is ever waited for
 * before it has been submitted, so streams can share a queue, and a failure cannot leave a wait
 * hanging. */
#pragma once

#include "pipeline/engine/gpu/vulkan/recording.h"

/* Where to put the stream's next command. */
int stream_commands(GpuDevice *device, GpuStream *stream, Recording **recording, FlnError *error);
/* The same for a copy, which need not wait for earlier copies that use other buffers. */
int stream_copies(GpuDevice *device, GpuStream *stream, VkBuffer to, VkBuffer from,
                  Recording **recording, FlnError *error);
/* Pinned memory of the stream's own, for a copy that is waited for. */
int stream_staging(GpuDevice *device, GpuStream *stream, size_t size, Allocation *staging,
                   FlnError *error);
/* Once the device is idle. */
void streams_destroy(GpuDevice *device);

/* As in GpuBackend. */
int stream_open(GpuDevice *device, StreamKind kind, GpuStream **stream, FlnError *error);
int stream_finish(GpuDevice *device, GpuStream *stream, FlnError *error);
void stream_close(GpuDevice *device, GpuStream *stream);

int event_open(GpuDevice *device, EventKind kind, GpuEvent **event, FlnError *error);
void event_close(GpuDevice *device, GpuEvent *event);
int event_record(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error);
int event_follow(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error);
int event_poll(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error);
int event_elapsed(GpuDevice *device, GpuEvent *from, GpuEvent *to, int64_t *ns, FlnError *error);

int replay_begin(GpuDevice *device, GpuStream *stream, FlnError *error);
int replay_end(GpuDevice *device, GpuStream *stream, GpuGraph **graph, FlnError *error);
int replay_launch(GpuDevice *device, GpuStream *stream, GpuGraph *graph, FlnError *error);
void replay_close(GpuDevice *device, GpuGraph *graph);
