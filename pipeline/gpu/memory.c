/* Card and pinned memory as AVBuffers, each of which keeps its Gpu alive. */
#include "pipeline/gpu/card.h"

static void release(Gpu *gpu, Memory memory, uint8_t *data)
{
    FlnError ignored;
    if (gpu_enter(gpu, &ignored) >= 0) {
        if (memory == MEMORY_PINNED)
            gpu->driver.cuMemFreeHost(data);
        else
            gpu->driver.cuMemFree(card_address(data));
        gpu_leave(gpu);
    }
    gpu_release(&gpu);
}

static void release_card(void *gpu, uint8_t *data)
{
    release(gpu, MEMORY_CARD, data);
}

static void release_pinned(void *gpu, uint8_t *data)
{
    release(gpu, MEMORY_PINNED, data);
}

int gpu_allocate(Gpu *gpu, Memory memory, size_t size, AVBufferRef **buffer, FlnError *error)
{
    union {
        void *pointer;
        CUdeviceptr address;
    } data;
    TRY(gpu_enter(gpu, error));
    const int status = memory == MEMORY_PINNED ? CUDA(gpu, cuMemHostAlloc, &data.pointer, size, 0)
                                               : CUDA(gpu, cuMemAlloc, &data.address, size);
    gpu_leave(gpu);
    TRY(status);
    *buffer = av_buffer_create(data.pointer, size,
                               memory == MEMORY_PINNED ? release_pinned : release_card,
                               gpu_retain(gpu), 0);
    if (*buffer)
        return 0;
    release(gpu, memory, data.pointer);
    return fail_memory(error);
}

static AVBufferRef *allocate(Gpu *gpu, Memory memory, size_t size)
{
    AVBufferRef *buffer = NULL;
    FlnError ignored;
    gpu_allocate(gpu, memory, size, &buffer, &ignored);
    return buffer;
}

static AVBufferRef *allocate_card(void *gpu, size_t size)
{
    return allocate(gpu, MEMORY_CARD, size);
}

static AVBufferRef *allocate_pinned(void *gpu, size_t size)
{
    return allocate(gpu, MEMORY_PINNED, size);
}

Allocator gpu_card_allocator(Gpu *gpu)
{
    return (Allocator){allocate_card, gpu};
}

Allocator gpu_pinned_allocator(Gpu *gpu)
{
    return (Allocator){allocate_pinned, gpu};
}
