#include "pipeline/engine/gpu/cuda/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "pipeline/engine/gpu/cuda/driver.h"
#include "pipeline/engine/gpu/cuda/fingerprint.h"
#include "pipeline/engine/gpu/cuda/images.h"

#include <libavutil/avstring.h>
#include <libavutil/hwcontext_cuda.h>
#include <libavutil/mem.h>

enum { MAX_MODULES = 64 };

/* The other handles are the driver's own. */
struct GpuDevice {
    Driver driver;
    CUdevice handle;
    CUcontext context;
    pthread_mutex_t modules_lock;
    CUmodule modules[MAX_MODULES]; /* by image, loaded on first use */
};

#define CUDA(device, ...) DRIVER_CALL(&(device)->driver, __VA_ARGS__)

static CUdeviceptr address_of(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static int read_info(const Driver *driver, int index, CUdevice *device, GpuInfo *info,
                     FlnError *error)
{
    int domain = 0, bus = 0, slot = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } attributes[] = {
        {&domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
        {&bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
        {&slot, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
        {&info->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&info->minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&info->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&info->threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    };
    size_t memory;
    int version;
    *info = (GpuInfo){GPU_API_CUDA, index};
    TRY(DRIVER_CALL(driver, cuDeviceGet, device, index));
    TRY(DRIVER_CALL(driver, cuDeviceGetName, info->name, sizeof info->name, *device));
    TRY(DRIVER_CALL(driver, cuDeviceTotalMem, &memory, *device));
    TRY(DRIVER_CALL(driver, cuDriverGetVersion, &version));
    (void)snprintf(info->driver, sizeof info->driver, "%d.%d", version / 1000, version % 1000 / 10);
    for (int i = 0; i < COUNT_OF(attributes); i++)
        TRY(DRIVER_CALL(driver, cuDeviceGetAttribute, attributes[i].value, attributes[i].attribute,
                        *device));
    (void)snprintf(info->bus, sizeof info->bus, "%04x:%02x:%02x.0", domain & 0xffff, bus & 0xff,
                   slot & 0xff);
    info->memory = (int64_t)memory;
    return 0;
}

static int list_gpus(Driver *driver, GpuInfo infos[MAX_GPUS], FlnError *error)
{
    int count;
    CUdevice device;
    TRY(driver_open(driver, error));
    TRY(DRIVER_CALL(driver, cuDeviceGetCount, &count));
    count = FFMIN(count, MAX_GPUS);
    for (int i = 0; i < count; i++)
        TRY(read_info(driver, i, &device, &infos[i], error));
    return count;
}

static int list(GpuInfo infos[MAX_GPUS], FlnError *error)
{
    Driver driver = {0};
    const int count = list_gpus(&driver, infos, error);
    driver_close(&driver);
    return count;
}

static int open_device(GpuDevice **opened, int index, GpuInfo *info, FlnError *error)
{
    GpuDevice *device = *opened = av_mallocz(sizeof *device);
    if (!device)
        return fail_memory(error);
    pthread_mutex_init(&device->modules_lock, NULL);
    int count;
    TRY(driver_open(&device->driver, error));
    TRY(CUDA(device, cuDeviceGetCount, &count));
    if (index >= count)
        return fail_no_such_gpu(error, index, count);
    TRY(read_info(&device->driver, index, &device->handle, info, error));
    return CUDA(device, cuDevicePrimaryCtxRetain, &device->context, device->handle);
}

static int enter(GpuDevice *device, FlnError *error)
{
    return CUDA(device, cuCtxPushCurrent, device->context);
}

static void leave(GpuDevice *device)
{
    CUcontext ours;
    device->driver.cuCtxPopCurrent(&ours);
}

/* Here and in the other calls that clean up, a failure leaves nothing to be done about it. */
static void close_device(GpuDevice *device)
{
    if (!device)
        return;
    FlnError ignored;
    if (device->context && enter(device, &ignored) >= 0) {
        for (int i = 0; i < MAX_MODULES; i++)
            if (device->modules[i])
                device->driver.cuModuleUnload(device->modules[i]);
        leave(device);
    }
    if (device->context)
        device->driver.cuDevicePrimaryCtxRelease(device->handle);
    driver_close(&device->driver);
    pthread_mutex_destroy(&device->modules_lock);
    av_free(device);
}

static int allocate(GpuDevice *device, Memory memory, size_t size, uint8_t **data, FlnError *error)
{
    CUdeviceptr address = 0;
    void *pointer = NULL;
    if (memory == MEMORY_DEVICE) {
        TRY(CUDA(device, cuMemAlloc, &address, size));
        *data = (uint8_t *)(uintptr_t)address;
        return 0;
    }
    const int status = CUDA(device, cuMemHostAlloc, &pointer, size, 0);
    *data = pointer;
    return status == AVERROR(ENOMEM) ? fail_pinned_memory(error) : status;
}

static void release(GpuDevice *device, Memory memory, uint8_t *data)
{
    if (memory == MEMORY_PINNED)
        device->driver.cuMemFreeHost(data);
    else
        device->driver.cuMemFree(address_of(data));
}

static int locate(GpuDevice *device, const void *data, FlnError *error)
{
    unsigned type = 0;
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    TRY(CUDA(device, cuPointerGetAttributes, 1, &attribute, (void *[]){&type}, address_of(data)));
    return type == CU_MEMORYTYPE_HOST     ? MEMORY_PINNED
           : type == CU_MEMORYTYPE_DEVICE ? MEMORY_DEVICE
                                          : MEMORY_PAGEABLE;
}

static int copy_memory(GpuDevice *device, GpuStream *stream, const GpuCopy *copy, FlnError *error)
{
    const size_t size = copy->to_pitch * (copy->height - 1) + copy->width;
    if (copy->direction == COPY_DOWN)
        return CUDA(device, cuMemcpyDtoHAsync, copy->to, address_of(copy->from), size,
                    (CUstream)stream);
    if (copy->direction == COPY_ON_GPU)
        return CUDA(device, cuMemcpyDtoDAsync, address_of(copy->to), address_of(copy->from), size,
                    (CUstream)stream);
    if (copy->from_pitch == copy->to_pitch)
        return CUDA(device, cuMemcpyHtoDAsync, address_of(copy->to), copy->from, size,
                    (CUstream)stream);
    const CUDA_MEMCPY2D rows = {
        .srcMemoryType = CU_MEMORYTYPE_HOST,
        .srcHost = copy->from,
        .srcPitch = copy->from_pitch,
        .dstMemoryType = CU_MEMORYTYPE_DEVICE,
        .dstDevice = address_of(copy->to),
        .dstPitch = copy->to_pitch,
        .WidthInBytes = copy->width,
        .Height = copy->height,
    };
    return CUDA(device, cuMemcpy2DAsync, &rows, (CUstream)stream);
}

static int zero(GpuDevice *device, GpuStream *stream, void *data, size_t size, FlnError *error)
{
    return CUDA(device, cuMemsetD8Async, address_of(data), 0, size, (CUstream)stream);
}

static int find_kernel(GpuDevice *device, const Launch *launch, GpuKernel **kernel, FlnError *error)
{
    const char *name = launch->kernel;
    int best = -1;
    for (int i = 0; kernel_images[i].prefix; i++)
        if (av_strstart(name, kernel_images[i].prefix, NULL) &&
            (best < 0 || strlen(kernel_images[i].prefix) > strlen(kernel_images[best].prefix)))
            best = i;
    if (best < 0)
        return fail(error, AVERROR_BUG, "the kernel %s is not named after a .cu file.", name);
    CUmodule *module = &device->modules[best];
    pthread_mutex_lock(&device->modules_lock);
    const int status =
        *module ? 0 : CUDA(device, cuModuleLoadData, module, kernel_images[best].fatbin);
    pthread_mutex_unlock(&device->modules_lock);
    TRY(status);
    CUfunction function;
    TRY(CUDA(device, cuModuleGetFunction, &function, *module, name));
    *kernel = (GpuKernel *)function;
    return 0;
}

static int describe_kernel(GpuDevice *device, GpuKernel *kernel, int threads, KernelInfo *info,
                           FlnError *error)
{
    TRY(CUDA(device, cuFuncGetAttribute, &info->registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
             (CUfunction)kernel));
    return CUDA(device, cuOccupancyMaxActiveBlocksPerMultiprocessor, &info->resident_blocks,
                (CUfunction)kernel, threads, 0);
}

static int launch_kernel(GpuDevice *device, GpuStream *stream, GpuKernel *kernel,
                         const Launch *launch, int layers, const GpuBatch *batch, FlnError *error)
{
    void *parameters[] = {(void *)batch, (void *)launch->arguments};
    return CUDA(device, cuLaunchKernel, (CUfunction)kernel, (unsigned)launch->grid[0],
                (unsigned)FFMAX(launch->grid[1], 1), (unsigned)layers, (unsigned)launch->block[0],
                (unsigned)FFMAX(launch->block[1], 1), 1, 0, (CUstream)stream, parameters, NULL);
}

static int open_stream(GpuDevice *device, StreamKind kind, GpuStream **stream, FlnError *error)
{
    (void)kind;
    CUstream created;
    TRY(CUDA(device, cuStreamCreate, &created, CU_STREAM_NON_BLOCKING));
    *stream = (GpuStream *)created;
    return 0;
}

static int finish_stream(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    return CUDA(device, cuStreamSynchronize, (CUstream)stream);
}

static void close_stream(GpuDevice *device, GpuStream *stream)
{
    if (!stream)
        return;
    device->driver.cuStreamSynchronize((CUstream)stream);
    device->driver.cuStreamDestroy((CUstream)stream);
}

static int open_event(GpuDevice *device, EventKind kind, GpuEvent **event, FlnError *error)
{
    static const unsigned flags[] = {[EVENT_ORDERING] = CU_EVENT_DISABLE_TIMING,
                                     [EVENT_SLEEPING] =
                                         CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC,
                                     [EVENT_TIMING] = CU_EVENT_DEFAULT};
    CUevent created;
    TRY(CUDA(device, cuEventCreate, &created, flags[kind]));
    *event = (GpuEvent *)created;
    return 0;
}

static void close_event(GpuDevice *device, GpuEvent *event)
{
    if (event)
        device->driver.cuEventDestroy((CUevent)event);
}

static int record(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    return CUDA(device, cuEventRecord, (CUevent)event, (CUstream)stream);
}

static int follow(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{
    return CUDA(device, cuStreamWaitEvent, (CUstream)stream, (CUevent)event, 0);
}

static int poll_event(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error)
{
    const Driver *driver = &device->driver;
    const CUresult state =
        (wait ? driver->cuEventSynchronize : driver->cuEventQuery)((CUevent)event);
    if (state == CUDA_ERROR_NOT_READY)
        return 0;
    TRY(driver_check(driver, state, "the work on the GPU", error));
    return 1;
}

static int elapsed(GpuDevice *device, GpuEvent *from, GpuEvent *to, int64_t *ns, FlnError *error)
{
    float milliseconds;
    TRY(CUDA(device, cuEventElapsedTime, &milliseconds, (CUevent)from, (CUevent)to));
    *ns = (int64_t)(milliseconds * 1e6);
    return 0;
}

static int begin_graph(GpuDevice *device, GpuStream *stream, FlnError *error)
{
    return CUDA(device, cuStreamBeginCapture, (CUstream)stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

static int end_graph(GpuDevice *device, GpuStream *stream, GpuGraph **graph, FlnError *error)
{
    CUgraph captured;
    CUgraphExec ready;
    TRY(CUDA(device, cuStreamEndCapture, (CUstream)stream, &captured));
    const int status = CUDA(device, cuGraphInstantiateWithFlags, &ready, captured, 0);
    device->driver.cuGraphDestroy(captured);
    if (status >= 0)
        *graph = (GpuGraph *)ready;
    return status;
}

static int launch_graph(GpuDevice *device, GpuStream *stream, GpuGraph *graph, FlnError *error)
{
    return CUDA(device, cuGraphLaunch, (CUgraphExec)graph, (CUstream)stream);
}

static void close_graph(GpuDevice *device, GpuGraph *graph)
{
    if (graph)
        device->driver.cuGraphExecDestroy((CUgraphExec)graph);
}

static int share(GpuDevice *device, AVBufferRef **shared, FlnError *error)
{
    if (!(*shared = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)))
        return fail(error, AVERROR(ENOSYS), "this FFmpeg was built without CUDA.");
    ((AVCUDADeviceContext *)((AVHWDeviceContext *)(*shared)->data)->hwctx)->cuda_ctx =
        device->context;
    return 0;
}

static int shared_stream(GpuDevice *device, const AVHWDeviceContext *shared, GpuStream **stream,
                         FlnError *error)
{
    const AVCUDADeviceContext *theirs = shared->hwctx;
    if (theirs->cuda_ctx != device->context)
        return fail(error, AVERROR(EINVAL), "CUDA frames must be in the GPU's primary context.");
    *stream = (GpuStream *)theirs->stream;
    return 0;
}

const GpuBackend cuda_backend = {
    .fingerprint = cuda_fingerprint,
    .list = list,
    .open = open_device,
    .close = close_device,
    .enter = enter,
    .leave = leave,
    .allocate = allocate,
    .release = release,
    .locate = locate,
    .copy = copy_memory,
    .zero = zero,
    .find_kernel = find_kernel,
    .describe_kernel = describe_kernel,
    .launch = launch_kernel,
    .open_stream = open_stream,
    .finish_stream = finish_stream,
    .close_stream = close_stream,
    .open_event = open_event,
    .close_event = close_event,
    .record = record,
    .follow = follow,
    .poll = poll_event,
    .elapsed = elapsed,
    .begin_graph = begin_graph,
    .end_graph = end_graph,
    .launch_graph = launch_graph,
    .close_graph = close_graph,
    .share = share,
    .shared_stream = shared_stream,
};
