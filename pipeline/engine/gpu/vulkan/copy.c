#include "pipeline/engine/gpu/vulkan/copy.h"

#include <string.h>

#include "pipeline/engine/gpu/vulkan/stream.h"

enum { ROWS_AT_ONCE = 256 };

static size_t offset_in(const Allocation *allocation, const void *data)
{
    return (size_t)((const uint8_t *)data - allocation->data);
}

static size_t extent(const GpuCopy *copy)
{
    return copy->to_pitch * (copy->height - 1) + copy->width;
}

static int copy_between(GpuDevice *device, GpuStream *stream, const Allocation *to,
                        const Allocation *from, const GpuCopy *copy, FlnError *error)
{
    Recording *recording;
    TRY(stream_copies(device, stream, to->buffer, from->buffer, &recording, error));
    const bool is_one_piece = copy->to_pitch == copy->from_pitch;
    const size_t height = is_one_piece ? 1 : copy->height;
    for (size_t y = 0; y < height;) {
        VkBufferCopy rows[ROWS_AT_ONCE];
        uint32_t count = 0;
        for (; count < ROWS_AT_ONCE && y < height; y++)
            rows[count++] = (VkBufferCopy){offset_in(from, copy->from) + y * copy->from_pitch,
                                           offset_in(to, copy->to) + y * copy->to_pitch,
                                           is_one_piece ? extent(copy) : copy->width};
        device->vulkan.vkCmdCopyBuffer(recording->commands, from->buffer, to->buffer, count, rows);
    }
    return 0;
}

/* Vulkan cannot reach ordinary memory, so such a copy goes by way of pinned memory, and waits. */
static int copy_through_staging(GpuDevice *device, GpuStream *stream, const Allocation *on_gpu,
                                const GpuCopy *copy, FlnError *error)
{
    Allocation staging;
    TRY(stream_staging(device, stream, extent(copy), &staging, error));
    GpuCopy leg = *copy;
    if (copy->direction == COPY_UP) {
        for (size_t y = 0; y < copy->height; y++)
            memcpy(staging.data + y * copy->to_pitch,
                   (const uint8_t *)copy->from + y * copy->from_pitch, copy->width);
        leg.from = staging.data;
        leg.from_pitch = leg.to_pitch;
        TRY(copy_between(device, stream, on_gpu, &staging, &leg, error));
        return stream_finish(device, stream, error);
    }
    leg.to = staging.data;
    TRY(copy_between(device, stream, &staging, on_gpu, &leg, error));
    TRY(stream_finish(device, stream, error));
    memcpy(copy->to, staging.data, extent(copy));
    return 0;
}

int vulkan_copy(GpuDevice *device, GpuStream *stream, const GpuCopy *copy, FlnError *error)
{
    const Allocation to = memory_find(device, copy->to), from = memory_find(device, copy->from);
    return to.buffer && from.buffer
               ? copy_between(device, stream, &to, &from, copy, error)
               : copy_through_staging(device, stream, to.buffer ? &to : &from, copy, error);
}

int vulkan_zero(GpuDevice *device, GpuStream *stream, void *data, size_t size, FlnError *error)
{
    const Allocation allocation = memory_find(device, data);
    Recording *recording;
    TRY(stream_commands(device, stream, &recording, error));
    device->vulkan.vkCmdFillBuffer(recording->commands, allocation.buffer,
                                   offset_in(&allocation, data), size, 0);
    return 0;
}
