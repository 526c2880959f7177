#include "base/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "base/file.h"

enum { LOCK_TRIES = 100, LOCK_PAUSE_US = 50000 };

static bool find_folder(char folder[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    FlnError ignored;
    const bool has_cache = cache && *cache == '/';
    return (has_cache || home) &&
           path_join(folder, has_cache ? cache : home, has_cache ? "framelane" : ".cache/framelane",
                     &ignored) >= 0;
}

bool cache_create(void)
{
    char folder[PATH_MAX];
    FlnError ignored;
    return find_folder(folder) && folder_create(folder, &ignored) >= 0;
}

bool cache_path(char path[PATH_MAX], const char *name)
{
    char folder[PATH_MAX];
    FlnError ignored;
    const bool is_usable = find_folder(folder) && path_join(path, folder, name, &ignored) >= 0 &&
                           !file_is_special(path);
    if (!is_usable)
        path[0] = 0;
    return is_usable;
}

int cache_lock(void)
{
    char folder[PATH_MAX];
    const int lock = find_folder(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    for (int i = 0;
         lock >= 0 && i < LOCK_TRIES && flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
        usleep(LOCK_PAUSE_US);
    return lock;
}
