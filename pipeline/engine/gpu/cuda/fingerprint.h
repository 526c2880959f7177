#pragma once

#include "pipeline/engine/gpu/backend.h"

/* As GpuBackend's fingerprint(). */
Presence cuda_fingerprint(char *text, size_t size);
