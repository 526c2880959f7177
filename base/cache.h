/* The user's cache folder. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Where a file of this name would be. False, and "", if there is no such place. */
bool cache_path(char path[PATH_MAX], const char *name);
/* Makes the folder, before a file is written. */
bool cache_create(void);
/* Returns a descriptor to close, or -1. The wait for another process is bounded, since that may
 * have been stopped. */
int cache_lock(void);
