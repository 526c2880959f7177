#include "pipeline/engine/gpu/cuda/fingerprint.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

Presence cuda_fingerprint(char *text, size_t size)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return PRESENCE_NONE;
    const struct link_map *loaded;
    struct stat file = {0};
    if (!dlinfo(library, RTLD_DI_LINKMAP, &loaded))
        stat(loaded->l_name, &file);
    dlclose(library);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    (void)snprintf(text, size, "%lld %s ", (long long)file.st_size, visible ? visible : "all");
    file_append_first_line(text, size, "/proc/driver/nvidia/version");
    glob_t gpus;
    if (!glob("/proc/driver/nvidia/gpus/*/information", 0, NULL, &gpus)) {
        for (size_t i = 0; i < gpus.gl_pathc; i++)
            file_append_first_line(text, size, gpus.gl_pathv[i]);
        globfree(&gpus);
    }
    return PRESENCE_HARDWARE;
}
