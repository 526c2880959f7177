#include "pipeline/plan/cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include <libavutil/adler32.h>
#include <libavutil/avstring.h>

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

bool cache_describe_machine(char text[MACHINE_TEXT], const Settings *settings)
{
    char driver[1024] = "";
    const bool has_driver = settings && gpu_fingerprint(driver, sizeof driver);
    host_name(text, 256);
    av_strlcatf(text, MACHINE_TEXT, " %d %d %s %s %d %s", host_threads(),
                settings ? (int)settings->isa : 0, FLN_VERSION, av_version_info(),
                settings ? settings->gpu : 0, driver);
    return has_driver;
}

/* Two runs that measured at once would each see half a machine. The wait is bounded, since the
 * holder may have been stopped. */
static int take_turn(void)
{
    char folder[PATH_MAX];
    const int lock = find_folder(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    for (int i = 0;
         lock >= 0 && i < LOCK_TRIES && flock(lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
        usleep(LOCK_PAUSE_US);
    return lock;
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
    const int lock = cache.exists ? take_turn() : -1;
    load(&cache, profile); /* whoever held the lock may have measured the same */
    const int status = complete(&cache, profile, route, settings, starter, log, error);
    if (lock >= 0)
        close(lock);
    return FFMIN(status, 0);
}
