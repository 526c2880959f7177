/* The study's emulator, over a back end that does nothing and so takes no time. A wait can only be
 * longer than was asked, so no check here depends on the machine's speed. */
#include "tests/support.h"

#include "study/emulator.h"

static struct {
    GpuCopy copy;
    const char *kernel;
    Memory memory;
} seen;

/* clang-format off */
static int enter(GpuDevice *device, FlnError *error) { (void)device, (void)error; return 0; }
static void leave(GpuDevice *device) { (void)device; }
static int locate(GpuDevice *device, const void *data, FlnError *error)
{ (void)data; return enter(device, error) + (int)seen.memory; }
static int copy(GpuDevice *device, GpuStream *stream, const GpuCopy *wanted, FlnError *error)
{ (void)stream; seen.copy = *wanted; return enter(device, error); }
static int find(GpuDevice *device, const Launch *launch, GpuKernel **kernel, FlnError *error)
{ (void)launch; *kernel = NULL; return enter(device, error); }
static int launch(GpuDevice *device, GpuStream *stream, GpuKernel *kernel, const Launch *wanted, int layers, const GpuBatch *batch, FlnError *error)
{ (void)stream, (void)kernel, (void)layers, (void)batch; seen.kernel = wanted->kernel; return enter(device, error); }
static int order(GpuDevice *device, GpuStream *stream, GpuEvent *event, FlnError *error)
{ (void)stream, (void)event; return enter(device, error); }
static int poll(GpuDevice *device, GpuEvent *event, bool wait, FlnError *error)
{ (void)event, (void)wait; return enter(device, error) + 1; }
/* clang-format on */

static const GpuBackend idle = {.enter = enter,
                                .leave = leave,
                                .locate = locate,
                                .copy = copy,
                                .find_kernel = find,
                                .launch = launch,
                                .record = order,
                                .follow = order,
                                .poll = poll};
static Gpu gpu = {&idle};
static FlnError error;
static char handles[4];
#define STREAM(i) ((GpuStream *)&handles[i])
#define EVENT(i)  ((GpuEvent *)&handles[2 + (i)])

static void copy_megabyte(GpuStream *stream, CopyDirection direction)
{
    assert_int_equal(
        gpu_copy(&gpu, stream, (GpuCopy){direction, NULL, NULL, 1000, 1000, 1000, 1000}, &error),
        0);
}

static void launch_one(void)
{
    assert_int_equal(GPU_CALL(&gpu, launch, STREAM(0), NULL, &(Launch){"real"}, 1, NULL, &error),
                     0);
}

static void bytes_and_kernels_are_left_out_and_tables_are_not(void **state)
{
    (void)state;
    for (int omits_kernels = 0; omits_kernels < 2; omits_kernels++) {
        assert_int_equal(
            emulation_begin(&gpu, &(Emulation){.omits_bytes = true, omits_kernels}, &error), 0);
        copy_megabyte(STREAM(0), COPY_UP);
        assert_int_equal(seen.copy.width * seen.copy.height, 1);
        assert_int_equal(gpu_copy(&gpu, STREAM(0), copy_of_bytes(COPY_UP, NULL, NULL, 999), &error),
                         0);
        assert_int_equal(seen.copy.width, 999);
        launch_one();
        assert_string_equal(seen.kernel, omits_kernels ? "ceilings_busy" : "real");
        emulation_end();
        assert_ptr_equal(gpu.backend, &idle);
    }
}

static void calls_and_pageable_copies_hold_the_host_up(void **state)
{
    (void)state;
    seen.memory = MEMORY_PAGEABLE;
    assert_int_equal(emulation_begin(&gpu, &(Emulation){0.004, 1e8}, &error), 0);
    const int64_t start = now_ns();
    copy_megabyte(STREAM(0), COPY_UP);
    launch_one();
    assert_true(seconds_since(start) >= 2 * 0.004 + 0.01);
    emulation_end();
}

/* Gives the event that follows a megabyte up one stream, and then down another. */
static GpuEvent *round_trip(double link_rate)
{
    seen.memory = MEMORY_PINNED;
    assert_int_equal(emulation_begin(&gpu, &(Emulation){0, link_rate}, &error), 0);
    copy_megabyte(STREAM(0), COPY_UP);
    assert_false(GPU_CALL(&gpu, record, STREAM(0), EVENT(0), &error) ||
                 GPU_CALL(&gpu, follow, STREAM(1), EVENT(0), &error));
    copy_megabyte(STREAM(1), COPY_DOWN);
    assert_false(GPU_CALL(&gpu, record, STREAM(1), EVENT(1), &error));
    return EVENT(1);
}

static void pinned_copies_hold_up_only_what_waits_for_them(void **state)
{
    (void)state;
    /* This would take days. */
    GpuEvent *done = round_trip(1);
    assert_int_equal(GPU_CALL(&gpu, poll, done, false, &error), 0);
    emulation_end();
    const int64_t start = now_ns();
    done = round_trip(1e8);
    assert_int_equal(GPU_CALL(&gpu, poll, done, true, &error), 1);
    assert_true(seconds_since(start) >= 2 * 0.01);
    emulation_end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_and_kernels_are_left_out_and_tables_are_not),
        cmocka_unit_test(calls_and_pageable_copies_hold_the_host_up),
        cmocka_unit_test(pinned_copies_hold_up_only_what_waits_for_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
