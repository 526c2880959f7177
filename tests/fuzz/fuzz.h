/* What the libFuzzer targets share. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input with a zero after it. Release it with free(). */
static inline char *as_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    if (!text)
        abort();
    return memcpy(text, data, size);
}

/* A refusal with no message is a finding. */
static inline bool accepted(int status, FlnError *error)
{
    if (status < 0 && !error->message[0])
        abort();
    error->message[0] = 0;
    return status >= 0;
}
