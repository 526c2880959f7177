/* The processor that we run on. */
#pragma once

#include <stddef.h>

/* AVX2 includes BMI2. AVX-512 is Ice Lake's set: F, BW, DQ, VL, VBMI, VBMI2 and VNNI. */
typedef enum Isa { ISA_C, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

extern const char *const isa_names[ISA_COUNT + 1];

Isa host_isa(void);
/* How many threads can run at once, by the affinity mask and the cgroup's quota. */
int host_threads(void);
void host_name(char *name, size_t size);
