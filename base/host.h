/* The processor that we run on. */
#pragma once

#include <stddef.h>

/* AVX2 includes BMI2. AVX-512 is Ice Lake's set: F, BW, DQ, VL, VBMI, VBMI2 and VNNI. */
typedef enum Isa { ISA_C, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

extern const char *const isa_names[ISA_COUNT + 1];

Isa host_isa(void);
/* How many threads can run at once, by the affinity mask and the cgroup's quota. */
int host_threads(void);
/* The size of the largest cache, or 0 if the system does not say. */
size_t host_cache_bytes(void);
void host_name(char *name, size_t size);
