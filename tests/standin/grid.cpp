/* Runs a grid: block after block, with a fibre for each thread. */
#include <algorithm>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/standin/standin.h"

uint3 threadIdx, blockIdx, blockDim, gridDim;

#ifdef __x86_64__
/* swapcontext() makes a system call, and is ten times as slow. */
extern "C" void standin_switch(void **save, void *resume);
asm(".text\n.hidden standin_switch\n.globl standin_switch\nstandin_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

struct Place {
    void *stack_pointer;
    void start(char *stack, size_t size, void (*entry)())
    {
        void **top = reinterpret_cast<void **>(stack + size);
        top[-2] = reinterpret_cast<void *>(entry);
        stack_pointer = top - 8;
    }
    void switch_to(Place &other)
    {
        standin_switch(&stack_pointer, other.stack_pointer);
    }
};
#else
struct Place {
    ucontext_t context;
    void start(char *stack, size_t size, void (*entry)())
    {
        getcontext(&context);
        context.uc_stack = {stack, 0, size};
        makecontext(&context, entry, 0);
    }
    void switch_to(Place &other)
    {
        swapcontext(&context, &other.context);
    }
};
#endif

namespace standin
{
constexpr unsigned MAX_BLOCK = 1024;
constexpr size_t STACK_BYTES = size_t{128} << 10;
constexpr uint64_t POISON = 0xcdcdcdcdcdcdcdcd;

struct Warp {
    unsigned alive, arrived;
    uint64_t offers[warpSize];
};

/* A fibre outlives its thread, and takes another when it is next resumed. */
struct Fibre {
    Place place;
    Fibre *next_idle;
};

static struct {
    const Kernel *kernel;
    const GpuBatch *batch;
    const void *arguments;
    Place scheduler;
    Fibre fibres[MAX_BLOCK], *idle, *of_thread[MAX_BLOCK];
    unsigned made, current;
    unsigned alive, at_barrier, barriers_passed, changes;
    Warp warps[MAX_BLOCK / warpSize];
} block;

static const Kernel *kernels;

Kernel::Kernel(const char *its_name, size_t its_size, Body its_body) noexcept
    : name(its_name), arguments_size(its_size), body(its_body), next(kernels)
{
    kernels = this;
}

const Kernel *find_kernel(const char *name)
{
    const Kernel *kernel = kernels;
    while (kernel && std::strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    return kernel;
}

int lane()
{
    return static_cast<int>(block.current % warpSize);
}

static void yield()
{
    block.of_thread[block.current]->place.switch_to(block.scheduler);
}

static void fibre_main()
{
    for (;;) {
        block.kernel->body(*block.batch, block.arguments);
        block.alive--;
        block.changes++;
        block.warps[block.current / warpSize].alive &= ~(1U << lane());
        Fibre *own = block.of_thread[block.current];
        own->next_idle = block.idle;
        block.idle = own;
        own->place.switch_to(block.scheduler);
    }
}

static Fibre *take_fibre()
{
    if (Fibre *fibre = block.idle) {
        block.idle = fibre->next_idle;
        return fibre;
    }
    void *stack =
        mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        misuse("no memory for a fibre");
    Fibre *fibre = &block.fibres[block.made++];
    fibre->place.start(static_cast<char *>(stack), STACK_BYTES, fibre_main);
    return fibre;
}

static void run_block(unsigned threads)
{
    block.alive = threads;
    block.at_barrier = 0;
    for (unsigned first = 0; first < threads; first += warpSize)
        block.warps[first / warpSize] = {
            ~0U >> (warpSize - std::min(threads - first, unsigned{warpSize})), 0, {}};
    std::fill_n(block.of_thread, threads, nullptr);
    const bool backwards = random_below(2);
    while (block.alive) {
        const unsigned changes = block.changes;
        for (unsigned turn = 0; turn < threads; turn++) {
            const unsigned thread = block.current = backwards ? threads - 1 - turn : turn;
            if (!(block.warps[thread / warpSize].alive >> lane() & 1))
                continue;
            if (!block.of_thread[thread])
                block.of_thread[thread] = take_fibre();
            threadIdx = {thread % blockDim.x, thread / blockDim.x, 0};
            block.scheduler.switch_to(block.of_thread[thread]->place);
        }
        if (changes == block.changes)
            misuse("threads that wait at different barriers");
    }
}

void run_grid(const Kernel &kernel, const GpuBatch &batch, const void *arguments, uint3 grid,
              uint3 size)
{
    block.kernel = &kernel;
    block.batch = &batch;
    block.arguments = arguments;
    gridDim = grid;
    blockDim = size;

    const size_t count = size_t{grid.x} * grid.y * grid.z;
    const bool backwards = random_below(2);
    for (size_t turn = 0; turn < count; turn++) {
        const auto index = static_cast<unsigned>(backwards ? count - 1 - turn : turn);
        blockIdx = {index % grid.x, index / grid.x % grid.y, index / grid.x / grid.y};

        run_block(size.x * size.y);
    }
}

uint64_t exchange(unsigned mask, uint64_t value, int source)
{
    Warp &warp = block.warps[block.current / warpSize];
    warp.offers[lane()] = value;
    __syncwarp(mask);
    const uint64_t offer = (mask & warp.alive) >> source & 1 ? warp.offers[source] : POISON;
    __syncwarp(mask);
    return offer;
}
} // namespace standin

using standin::block;

/* NOLINTBEGIN(bugprone-reserved-identifier): they are CUDA's names. */
void __syncthreads()
{
    const unsigned passed = block.barriers_passed;
    block.at_barrier++;
    block.changes++;
    while (block.barriers_passed == passed && block.at_barrier < block.alive)
        standin::yield();
    if (block.barriers_passed == passed) {
        block.at_barrier = 0;
        block.barriers_passed++;
    }
    block.changes++;
}

void __syncwarp(unsigned mask)
{
    standin::Warp &warp = block.warps[block.current / warpSize];
    const unsigned own = 1U << standin::lane();
    if (!(mask & own))
        standin::misuse("a lane that is not in its own mask");
    warp.arrived |= own;
    block.changes++;
    while (warp.arrived & own && mask & warp.alive & ~warp.arrived)
        standin::yield();
    if (warp.arrived & own)
        warp.arrived &= ~mask;
    block.changes++;
}
/* NOLINTEND(bugprone-reserved-identifier) */
