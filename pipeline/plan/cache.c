#include "pipeline/plan/cache.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <libavutil/adler32.h>
#include <libavutil/avstring.h>

#include "base/cache.h"

bool cache_describe_machine(char text[MACHINE_TEXT], const Settings *settings)
{
    char driver[1024] = "";
    const bool has_driver = settings && gpu_fingerprint(settings->gpu.api, driver, sizeof driver);
    host_name(text, 256);
    av_strlcatf(text, MACHINE_TEXT, " %d %d %s %s %d %s", host_threads(),
                settings ? (int)settings->isa : 0, FLN_VERSION, av_version_info(),
                settings ? settings->gpu.index : 0, driver);
    return has_driver;
}

typedef struct Cache {
    bool exists, has_driver;
    char path[PATH_MAX];
} Cache;

static void locate(Cache *cache, const Settings *settings)
{
    char machine[MACHINE_TEXT], name[64];
    cache->has_driver = cache_describe_machine(machine, settings);
    (void)snprintf(name, sizeof name, "profile-%08x.json",
                   av_adler32_update(1, (const uint8_t *)machine, strlen(machine)));
    cache->exists = cache_path(cache->path, name);
}

bool profile_cache_path(char path[PATH_MAX], const Settings *settings)
{
    Cache cache;
    locate(&cache, settings);
    av_strlcpy(path, cache.path, PATH_MAX);
    return cache.exists && cache_create();
}

static void load(const Cache *cache, Profile *profile)
{
    FlnError ignored;
    /* A figure that a saved profile may lack can be measured here. */
    if (!cache->exists || profile_load(profile, cache->path, NULL, &ignored) < 0 ||
        profile->cpu.cached_rate <= 0 || cache->has_driver != !!profile->gpu.name[0])
        memset(profile, 0, sizeof *profile);
}

void profile_take_from_cache(Profile *profile, const Route *route, const Settings *settings)
{
    Cache cache;
    Profile *cached = av_malloc(sizeof *cached);
    if (!cached)
        return;
    locate(&cache, settings);
    load(&cache, cached);
    if (!calibration_is_needed(cached, route))
        *profile = *cached;
    av_free(cached);
}

static int complete(const Cache *cache, Profile *profile, const Route *route,
                    const Settings *settings, GpuStarter *starter, const Log *log, FlnError *error)
{
    FlnError ignored;
    const int added =
        calibrate(profile, route, settings, cache->has_driver ? starter : NULL, error);
    if (added > 0 && cache->exists)
        profile_save(profile, cache->path, &ignored);
    if (added >= 0 || !cache->has_driver)
        return added;
    /* Not stored: the GPU may be free again next time. */
    log_notice(log, "the GPU could not be measured, so the plan is for the CPU: %s",
               error->message);
    memset(profile, 0, sizeof *profile);
    return calibrate(profile, route, settings, NULL, error);
}

int profile_of_this_machine(Profile *profile, const Route *route, const Settings *settings,
                            GpuStarter *starter, const Log *log, FlnError *error)
{
    Cache cache;
    locate(&cache, settings);
    load(&cache, profile);
    if (calibration_is_complete(profile, route, settings))
        return 0;

    cache.exists = cache.exists && cache_create();
    /* Two runs that measured at once would each see half a machine. */
    const int lock = cache.exists ? cache_lock() : -1;
    load(&cache, profile); /* whoever held the lock may have measured the same */
    const int status = complete(&cache, profile, route, settings, starter, log, error);
    if (lock >= 0)
        close(lock);
    return FFMIN(status, 0);
}
