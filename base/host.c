#include "base/host.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/common.h>

const char *const isa_names[ISA_COUNT + 1] = {"c", "avx2", "avx512", NULL};

Isa host_isa(void)
{
#if FLN_X86
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return ISA_C;
#if FLN_EMULATE_AVX512
    return ISA_AVX512;
#else
    const int has_avx512 =
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vnni");
    return has_avx512 ? ISA_AVX512 : ISA_AVX2;
#endif
#else
    return ISA_C;
#endif
}

/* The rest of a file's first line that starts with `prefix`, or "". */
static void read_line(const char *path, const char *prefix, char *rest, size_t size)
{
    rest[0] = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char line[512];
    const char *after;
    while (fgets(line, sizeof line, file)) {
        if (av_strstart(line, prefix, &after)) {
            line[strcspn(line, "\n")] = 0;
            av_strlcpy(rest, after, size);
            break;
        }
    }
    (void)fclose(file);
}

static int limit_by_quota(int threads, long quota, long period)
{
    if (quota <= 0 || period <= 0)
        return threads;
    return (int)FFMIN(threads, (quota + period - 1) / period);
}

static int limit_by_cgroup(int threads)
{
    char group[400], path[512], quota[64], period[64], *rest;

    /* Version 2: any ancestor may set the limit. */
    read_line("/proc/self/cgroup", "0::", group, sizeof group);
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        read_line(path, "", quota, sizeof quota);
        const long allowed = strtol(quota, &rest, 10);
        threads = limit_by_quota(threads, allowed, strtol(rest, NULL, 10));
    }

    read_line("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "", quota, sizeof quota);
    read_line("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "", period, sizeof period);
    return limit_by_quota(threads, strtol(quota, NULL, 10), strtol(period, NULL, 10));
}

int host_threads(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return 1;
    return limit_by_cgroup(CPU_COUNT(&allowed));
}

size_t host_cache_bytes(void)
{
    size_t largest = 0;
    for (int level = 0; level < 8; level++) {
        char path[64], kibibytes[32];
        (void)snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu0/cache/index%d/size", level);
        read_line(path, "", kibibytes, sizeof kibibytes);
        const size_t size = strtoul(kibibytes, NULL, 10) << 10;
        largest = size > largest ? size : largest;
    }
    return largest;
}

void host_name(char *name, size_t size)
{
    char line[256];
    read_line("/proc/cpuinfo", "model name", line, sizeof line);
    const char *model = line + strspn(line, "\t :");
    av_strlcpy(name, *model ? model : "unknown processor", size);
}
