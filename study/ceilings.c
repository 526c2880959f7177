#include "study/ceilings.h"

#include <math.h>
#include <pthread.h>

#include "pipeline/engine/gpu/ceilings.h"
#include "study/alone.h"
#include "study/busy.h"

enum { BUSY_RUNS = 7, BUSY_NS = 30 * 1000 * 1000 };

typedef struct Core {
    BusyFunction *busy;
    int64_t deadline, operations;
    pthread_t thread;
} Core;

/* NULL for plain C, whose lanes are the compiler's choice. */
static BusyFunction *busy_function(Isa isa)
{
    static BusyFunction *const functions[ISA_COUNT] = {
        [ISA_C] = NULL,
#if FLN_X86
        [ISA_AVX2] = busy_avx2,
        [ISA_AVX512] = busy_avx512,
#endif
    };
    return functions[isa];
}

static void *keep_busy(void *opaque)
{
    Core *core = opaque;
    uint16_t seeds[BUSY_SEEDS] = {0};
    do
        core->operations += core->busy(seeds);
    while (now_ns() < core->deadline);
    return NULL;
}

/* Operations a second, of all the cores at once. */
static int time_arithmetic(BusyFunction *busy, int count, double *rate, FlnError *error)
{
    Core cores[MAX_THREADS];
    const int64_t start = now_ns();
    int started = 0, status = 0;
    while (started < count && status >= 0) {
        Core *core = &cores[started];
        *core = (Core){busy, start + BUSY_NS};
        status = AVERROR(pthread_create(&core->thread, NULL, keep_busy, core));
        started += status >= 0;
    }
    int64_t operations = 0;
    for (int i = 0; i < started; i++) {
        pthread_join(cores[i].thread, NULL);
        operations += cores[i].operations;
    }
    *rate = (double)operations / seconds_since(start);
    return check(error, status, "start a thread");
}

static int add_cpu_arithmetic(const Lab *lab, json_t **described, FlnError *error)
{
    BusyFunction *busy = busy_function(lab->settings.isa);
    if (!busy)
        return 0;
    double best = 0;
    for (int run = 0; run < BUSY_RUNS; run++) {
        double rate;
        TRY(time_arithmetic(busy, lab->cores, &rate, error));
        best = fmax(best, rate);
    }
    *described = json_with(*described, "cpu_operation_rate", json_number(best));
    return 0;
}

/* The rate at which the cores take a cheap stage through frames that outgrow a cache. */
static int add_cpu_memory(Lab *lab, json_t **described, FlnError *error)
{
    lab_add(lab, &(LabEntry){"ceiling", .chain = "eq=1.1:0:1.2", .size = {3840, 2160}},
            &usual_variants[VARIANT_QUAD_CORE], 1);
    TRY(lab_run(lab, 1, error));
    const json_t *row = json_array_get(lab->rows, 0);
    const double rate = 1e3 * json_number_at(row, "bytes") / json_number_at(row, "ms_low");
    *described = json_with(*described, "cpu_memory_rate", json_number(rate));
    return 0;
}

static int add_gpu(Gpu *gpu, json_t **described, FlnError *error)
{
    Ceilings ceilings;
    TRY(gpu_measure_ceilings(gpu, &ceilings, error));
    *described = json_merged(
        *described, json_pack("{s:f,s:f,s:f,s:f,s:f,s:f,s:f}", "memory_rate", ceilings.memory_rate,
                              "operation_rate", ceilings.operation_rate, "launch_queued",
                              ceilings.launch_queued, "launch_waited", ceilings.launch_waited,
                              "pageable_up_rate", ceilings.up[0].rate, "pinned_up_rate",
                              ceilings.up[1].rate, "both_ways_rate", ceilings.both_ways_rate));
    return 0;
}

int measure_ceilings(Lab *lab, json_t **described, FlnError *error)
{
    *described = json_object();
    TRY(add_cpu_memory(lab, described, error));
    TRY(add_cpu_arithmetic(lab, described, error));
    return lab->gpu ? add_gpu(lab->gpu, described, error) : 0;
}
