/* Energy and processor time, from the machine's own counters. */
#pragma once

#include "pipeline/engine/gpu/backend.h"

enum { MAX_PACKAGES = 8 };

/* All zeros reads no energy. */
typedef struct Meters {
    void *nvml, *board;
    int (*read_board)(void *board, unsigned long long *millijoules);
    char packages[MAX_PACKAGES][96]; /* RAPL's folders */
    int package_count;
} Meters;

typedef struct Counters {
    int64_t wall, processor;
    double board, packages[MAX_PACKAGES]; /* joules, or NAN */
} Counters;

/* Averages over a time. What cannot be read is NAN. */
typedef struct Draw {
    double gpu_watts; /* of the whole board, whoever uses it */
    double cpu_watts; /* of every socket, likewise */
    double cores;     /* that this process kept busy */
} Draw;

/* `gpu` may be NULL. */
void meters_open(Meters *meters, const GpuInfo *gpu);
void meters_close(Meters *meters);
Counters meters_read(const Meters *meters);
Draw meters_since(const Meters *meters, const Counters *start);
