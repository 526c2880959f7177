/* The kernels as SPIR-V, from translator/. The build generates the tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "filters/launch.h"
#include "filters/pixel.h"

typedef struct Shader {
    const char *name;
    const uint32_t *code;
    size_t size;
    uint32_t shared_bytes;
    uint32_t span; /* neighbouring threads that exchange values: a power of two up to 32 */
    bool is_loose; /* it has no shared memory and no barrier, so a block may be cut up */
} Shader;

/* What every shader finds in its uniform buffer. */
typedef struct ShaderArguments {
    GpuBatch batch;
    alignas(16) unsigned char own[MAX_LAUNCH_ARGUMENTS];
} ShaderArguments;

_Static_assert(offsetof(ShaderArguments, own) == 64 && sizeof(ShaderArguments) == 256,
               "the translator knows these");

/* Its specialisation constants, in order. */
typedef struct ShaderShape {
    uint32_t workgroup[2], block[2];
    uint32_t exchange_slots; /* 1 where sub-groups serve, or else one for each thread */
} ShaderShape;

/* A table for each .cu file, and then NULL. Each ends with {0}. */
extern const Shader *const shader_tables[];
