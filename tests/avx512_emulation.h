/* AVX-512 on a processor without it, so that its kernels can be tested anywhere. */
#pragma once

#include <immintrin.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* What SIMDe lacks goes here. */
