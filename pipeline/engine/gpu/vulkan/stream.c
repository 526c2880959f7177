#include "pipeline/engine/gpu/vulkan/stream.h"

#include <libavutil/mem.h>

enum { MOST_COPIED = 128 };

typedef struct Moment {
    GpuStream *stream; /* NULL for one that is long past */
    uint64_t value;
} Moment;

struct GpuStream {
    const Queue *queue;
    VkSemaphore timeline;
    uint64_t submitted;
    int failure; /* commands were lost, so it takes no more */
    FlnError why;

    Recording *current;
    VkBuffer copied[MOST_COPIED]; /* to or from, since the last barrier */
    int copied_count;
    Moment awaited;         /* by the next submission */
    Recording *submissions; /* the oldest first, for reuse */
    bool is_capturing;
    Recording *captured;
    Allocation staging;

    bool is_open; /* these two are under the device's lock */
    GpuStream *next;
};

struct GpuEvent {
    Moment moment;
    VkQueryPool clock; /* for EVENT_TIMING */
};

static void append(Recording **list, Recording *recording)
{
    while (*list)
        list = &(*list)->next;
    *list = recording;
    recording->next = NULL;
}

/* ---- Submitting ---- */

static int note(GpuStream *stream, int status, const FlnError *error)
{
    if (status < 0 && !stream->failure) {
        stream->failure = status;
        stream->why = *error;
    }
    return status;
}

static int check_usable(const GpuStream *stream, FlnError *error)
{
    if (stream->failure)
        *error = stream->why;
    return stream->failure;
}

/* `recording` may be NULL. */
static int submit(GpuDevice *device, GpuStream *stream, const Recording *recording, FlnError *error)
{
    TRY(check_usable(stream, error));
    const uint64_t value = stream->submitted + 1;
    const Moment awaited = stream->awaited;
    const uint32_t waits = awaited.stream != NULL;
    const VkPipelineStageFlags everything = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo *submission =
        INFO(SubmitInfo, SUBMIT_INFO,
             INFO(TimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, waits,
                  &awaited.value, 1, &value),
             waits, waits ? &awaited.stream->timeline : NULL, &everything, recording != NULL,
             recording ? &recording->commands : NULL, 1, &stream->timeline);
    pthread_mutex_lock(&device->queue_lock);
    const VkResult result =
        device->vulkan.vkQueueSubmit(stream->queue->handle, 1, submission, VK_NULL_HANDLE);
    pthread_mutex_unlock(&device->queue_lock);
    TRY(note(stream, vulkan_check(result, "vkQueueSubmit", error), error));
    stream->submitted = value;
    stream->awaited = (Moment){0};
    return 0;
}

/* Submits the commands that have gathered, or adds them to the graph that is being captured. */
static int end_recording(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    Recording *recording = stream->current;
    if (!recording)
        return check_usable(stream, error);
    stream->current = NULL;
    append(stream->is_capturing ? &stream->captured : &stream->submissions, recording);
    TRY(note(stream, recording_end(device, recording, error), error));
    recording->done_at = stream->submitted + 1;
    return stream->is_capturing ? 0 : submit(device, stream, recording, error);
}

static int flush(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    TRY(end_recording(device, stream, error));
    return stream->awaited.stream ? submit(device, stream, NULL, error) : 0;
}

/* Returns 1 if the moment has passed. With `wait` it waits for that. */
static int reach(GpuDevice *device, Moment moment, bool wait, FlnError *error)
{
    if (!moment.stream)
        return 1;
    const VkResult result =
        VULKAN_DO(device, vkWaitSemaphores,
                  INFO(SemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, .semaphoreCount = 1,
                       &moment.stream->timeline, &moment.value),
                  wait ? UINT64_MAX : 0);
    TRY(vulkan_check(result, "vkWaitSemaphores", error));
    return result == VK_SUCCESS;
}

static int begin_recording(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    Recording *recording = stream->is_capturing ? NULL : stream->submissions;
    const int is_free =
        recording ? reach(device, (Moment){stream, recording->done_at}, false, error) : 0;
    TRY(is_free);
    if (is_free)
        stream->submissions = recording->next;
    else
        TRY(recording_open(device, stream->queue, &recording, error));
    recording->next = NULL;
    const int status = recording_begin(device, recording, stream->is_capturing, error);
    if (status < 0)
        recordings_close(device, recording);
    stream->current = status < 0 ? NULL : recording;
    stream->copied_count = 0;
    return status;
}

static int make_room(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    TRY(check_usable(stream, error));
    if (stream->current && stream->current->launches == RECORDING_LAUNCHES)
        TRY(end_recording(device, stream, error));
    return stream->current ? 0 : begin_recording(device, stream, error);
}

int stream_commands(GpuDevice *device, GpuStream *stream, Recording **recording, FlnError *error)
{
    TRY(make_room(device, stream, error));
    recording_barrier(device, *recording = stream->current);
    stream->copied_count = 0;
    return 0;
}

int stream_copies(GpuDevice *device, GpuStream *stream, VkBuffer to, VkBuffer from,
                  Recording **recording, FlnError *error)
{
    bool must_wait =
        !stream->current || !stream->copied_count || stream->copied_count == MOST_COPIED;
    for (int i = 0; i < stream->copied_count; i++)
        must_wait |= stream->copied[i] == to || stream->copied[i] == from;
    TRY(must_wait ? stream_commands(device, stream, recording, error) : 0);
    *recording = stream->current;
    stream->copied[stream->copied_count++] = to;
    stream->copied[stream->copied_count++] = from;
    return 0;
}

/* ---- Streams ---- */

static int create_stream(GpuDevice *device, const Queue *queue, GpuStream **created,
                         FlnError *error)
{
    VkSemaphore timeline;
    TRY(VULKAN(device, vkCreateSemaphore,
               INFO(SemaphoreCreateInfo, SEMAPHORE_CREATE_INFO,
                    INFO(SemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO,
                         .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE)),
               NULL, &timeline));
    if (!(*created = av_malloc(sizeof **created))) {
        VULKAN_DO(device, vkDestroySemaphore, timeline, NULL);
        return fail_memory(error);
    }
    **created = (GpuStream){queue, timeline, .next = device->streams};
    device->streams = *created;
    return 0;
}

int stream_open(GpuDevice *device, StreamKind kind, GpuStream **opened, FlnError *error)
{
    const Queue *queue = &device->queues[kind];
    pthread_mutex_lock(&device->stream_lock);
    GpuStream *stream = device->streams;
    while (stream && (stream->is_open || stream->failure || stream->queue != queue))
        stream = stream->next;
    const int status = stream ? 0 : create_stream(device, queue, &stream, error);
    if (status >= 0) {
        stream->is_open = true;
        *opened = stream;
    }
    pthread_mutex_unlock(&device->stream_lock);
    return status;
}

int stream_finish(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    FlnError ignored;
    const int flushed = flush(device, stream, error);
    const int reached =
        reach(device, (Moment){stream, stream->submitted}, true, flushed < 0 ? &ignored : error);
    return flushed < 0 ? flushed : reached < 0 ? reached : 0;
}

int stream_staging(GpuDevice *device, GpuStream *stream, size_t size, Allocation *staging,
                   FlnError *error)
{
    if (!stream->staging.data || stream->staging.size < size) {
        allocation_close(device, &stream->staging);
        TRY(allocation_open(device, &stream->staging, MEMORY_PINNED, size, false, error));
    }
    *staging = stream->staging;
    return 0;
}

void stream_close(GpuDevice *device, GpuStream *stream)
{
    if (!stream)
        return;
    FlnError error;
    note(stream, stream_finish(device, stream, &error), &error);
    pthread_mutex_lock(&device->stream_lock);
    stream->is_open = false;
    pthread_mutex_unlock(&device->stream_lock);
}

void streams_destroy(GpuDevice *device)
{
    while (device->streams) {
        GpuStream *stream = device->streams;
        device->streams = stream->next;
        recordings_close(device, stream->submissions);
        allocation_close(device, &stream->staging);
        VULKAN_DO(device, vkDestroySemaphore, stream->timeline, NULL);
        av_free(stream);
    }
}

/* ---- Events ---- */

int event_open(GpuDevice *device, EventKind kind, GpuEvent **opened, FlnError *error)
{
    GpuEvent *event = av_mallocz(sizeof *event);
    if (!event)
        return fail_memory(error);
    const int status = kind != EVENT_TIMING
                           ? 0
                           : VULKAN(device, vkCreateQueryPool,
                                    INFO(QueryPoolCreateInfo, QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP, 1),
                                    NULL, &event->clock);
    if (status < 0)
        av_freep(&event);
    *opened = event;
    return status;
}

void event_close(GpuDevice *device, GpuEvent *event)
{
    if (event)
        VULKAN_DO(device, vkDestroyQueryPool, event->clock, NULL);
    av_free(event);
}

/* A timing event does not cut a command buffer short, and so may not have been submitted. */
static int submit_up_to(GpuDevice *device, Moment moment, FlnError *error)
{
    return moment.stream && moment.value > moment.stream->submitted
               ? flush(device, moment.stream, error)
               : 0;
}

int event_poll(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error)
{
    TRY(submit_up_to(device, event->moment, error));
    return reach(device, event->moment, wait, error);
}

int event_record(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    if (event->clock) {
        TRY(event_poll(device, event, true, error));
        TRY(make_room(device, stream, error));
        VULKAN_DO(device, vkResetQueryPool, event->clock, 0, 1);
        device->vulkan.vkCmdWriteTimestamp(stream->current->commands,
                                           VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, event->clock, 0);
    } else {
        TRY(flush(device, stream, error));
    }
    event->moment = (Moment){stream, stream->submitted + (stream->current != NULL)};
    return 0;
}

int event_follow(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    TRY(submit_up_to(device, event->moment, error));
    TRY(flush(device, stream, error));
    stream->awaited = event->moment;
    return 0;
}

static int read_clock(GpuDevice *device, GpuEvent *event, uint64_t *ticks, FlnError *error)
{
    TRY(event_poll(device, event, true, error));
    return VULKAN(device, vkGetQueryPoolResults, event->clock, 0, 1, sizeof *ticks, ticks,
                  sizeof *ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

int event_elapsed(GpuDevice *device, GpuEvent *from, GpuEvent *to, int64_t *ns, FlnError *error)
{
    uint64_t start, end;
    TRY(read_clock(device, from, &start, error));
    TRY(read_clock(device, to, &end, error));
    const uint32_t spare_bits = 64 - to->moment.stream->queue->clock_bits;
    const int64_t ticks = (int64_t)((end - start) << spare_bits) >> spare_bits;
    *ns = (int64_t)((double)ticks * device->adapter.properties.limits.timestampPeriod);
    return 0;
}

/* ---- Graphs: a list of recordings ---- */

int replay_begin(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    TRY(end_recording(device, stream, error));
    stream->is_capturing = true;
    return 0;
}

int replay_end(GpuDevice *device, GpuStream *stream, GpuGraph **graph, FlnError *error)
{
    const int status = end_recording(device, stream, error);
    if (status < 0)
        recordings_close(device, stream->captured);
    else
        *graph = (GpuGraph *)stream->captured;
    stream->captured = NULL;
    stream->is_capturing = false;
    return status;
}

int replay_launch(GpuDevice *device, GpuStream *stream, GpuGraph *graph, FlnError *error)
{
    TRY(end_recording(device, stream, error));
    for (const Recording *recording = (Recording *)graph; recording; recording = recording->next)
        TRY(submit(device, stream, recording, error));
    return 0;
}

void replay_close(GpuDevice *device, GpuGraph *graph)
{
    recordings_close(device, (Recording *)graph);
}
