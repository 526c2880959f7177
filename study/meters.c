#include "study/meters.h"

#include <dlfcn.h>
#include <glob.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>

#include "base/clock.h"
#include "base/file.h"

/* NVML's calls return 0 on success. Its header comes only with the toolkit. */
static void open_board(Meters *meters, const GpuInfo *gpu)
{
    void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    int (*start)(void), (*find)(const char *bus, void **board);
    if (!nvml)
        return;
    *(void **)&start = dlsym(nvml, "nvmlInit_v2");
    *(void **)&find = dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2");
    if (!start || start()) {
        dlclose(nvml);
        return;
    }
    meters->nvml = nvml;
    if (find && !find(gpu->bus, &meters->board))
        *(void **)&meters->read_board = dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption");
}

/* NAN if the file has no number, as for anyone but root on most systems. */
static double read_joules(const char *folder, const char *name)
{
    char path[PATH_MAX], text[32] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    file_append_first_line(text, sizeof text, path);
    return *text ? (double)strtoull(text, NULL, 10) / 1e6 : NAN;
}

void meters_open(Meters *meters, const GpuInfo *gpu)
{
    *meters = (Meters){0};
    if (gpu && *gpu->bus)
        open_board(meters, gpu);
    glob_t zones;
    if (glob("/sys/class/powercap/intel-rapl:[0-9]/name", 0, NULL, &zones))
        return;
    for (size_t i = 0; i < zones.gl_pathc && meters->package_count < MAX_PACKAGES; i++) {
        char name[32] = "";
        file_append_first_line(name, sizeof name, zones.gl_pathv[i]);
        if (av_strstart(name, "package", NULL))
            av_strlcpy(meters->packages[meters->package_count++], av_dirname(zones.gl_pathv[i]),
                       sizeof meters->packages[0]);
    }
    globfree(&zones);
}

void meters_close(Meters *meters)
{
    if (!meters->nvml)
        return;
    int (*stop)(void);
    if ((*(void **)&stop = dlsym(meters->nvml, "nvmlShutdown")))
        stop();
    dlclose(meters->nvml);
}

Counters meters_read(const Meters *meters)
{
    unsigned long long millijoules;
    Counters counters = {.board =
                             meters->read_board && !meters->read_board(meters->board, &millijoules)
                                 ? (double)millijoules / 1e3
                                 : NAN};
    for (int i = 0; i < meters->package_count; i++)
        counters.packages[i] = read_joules(meters->packages[i], "energy_uj");
    counters.wall = now_ns();
    counters.processor = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    return counters;
}

Draw meters_since(const Meters *meters, const Counters *start)
{
    const Counters end = meters_read(meters);
    const double seconds = seconds_of(end.wall - start->wall);
    double joules = meters->package_count ? 0 : NAN;
    for (int i = 0; i < meters->package_count; i++) {
        const double used = end.packages[i] - start->packages[i];
        joules += used < 0 ? used + read_joules(meters->packages[i], "max_energy_range_uj") : used;
    }
    return (Draw){(end.board - start->board) / seconds, joules / seconds,
                  seconds_of(end.processor - start->processor) / seconds};
}
