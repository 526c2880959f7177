#include "pipeline/plan/vetting.h"

#include <stdio.h>

#include <libavutil/adler32.h>

#include "base/cache.h"
#include "base/json.h"
#include "pipeline/bench/timed_run.h"
#include "pipeline/route/placement.h"

enum { KEY_TEXT = 64, CHECKED_FRAMES = 4 };
/* A picture smaller than this may leave some of a kernel's paths untried. */
enum { TELLING_WIDTH = 128, TELLING_HEIGHT = 64 };

/* Builds the stage's kernels, which shows whether they fit. A verdict is for that set of kernels,
 * and so is its key. */
static int find_kernels(Gpu *gpu, const Stage *stage, char key[KEY_TEXT], FlnError *error)
{
    LaunchList *list = av_mallocz(sizeof *list);
    if (!list)
        return fail_memory(error);
    stage->class->describe_launches(stage, list);
    uint32_t kernels = 0;
    int status = gpu_enter(gpu, error);
    const bool has_entered = status >= 0;
    for (const Launch *launch = list->launches;
         status >= 0 && launch < list->launches + list->count; launch++) {
        GpuKernel *kernel;
        status = GPU_CALL(gpu, find_kernel, launch, &kernel, error);
        const Launch *first = list->launches;
        while (strcmp(first->kernel, launch->kernel) != 0)
            first++;
        if (first == launch)
            kernels =
                av_adler32_update(kernels, (const uint8_t *)launch->kernel, strlen(launch->kernel));
    }
    if (has_entered)
        gpu_leave(gpu);
    av_free(list);
    const bool is_small = stage->in.width < TELLING_WIDTH || stage->in.height < TELLING_HEIGHT;
    (void)snprintf(key, KEY_TEXT, "%s %08x%s", stage->class->name, kernels,
                   is_small ? " small" : "");
    return status;
}

static int checksum_on(Device device, Gpu *gpu, const Route *route, const FrameLoop *frames,
                       uint64_t *checksum, FlnError *error)
{
    TimedRun run = {route, .settings = settings_default(), gpu, frames};
    /* These would only take more memory. */
    run.settings.without = OPT_STREAMS;
    run.settings.threads = FFMIN(run.settings.threads, CHECKED_FRAMES);
    placement_fill(route, &run.placement, DEVICE_CPU);
    run.placement.devices[route->count - 1] = device;
    const int status = timed_run_checksum(&run, checksum, error);
    timed_run_close(&run);
    return status;
}

/* Runs this very stage on generated frames. Returns whether the devices agree. */
static int compare(Gpu *gpu, const Route *whole, int index, FlnError *error)
{
    Route *route = av_mallocz(sizeof *route);
    if (!route)
        return fail_memory(error);
    /* One that follows the cadence needs the stage that measures it. */
    for (int i = index - route_follows_cadence(whole, index); i <= index; i++)
        route->steps[route->count++] = whole->steps[i];
    route->in = route->steps[0].in;
    route->out = whole->steps[index].out;
    VideoFormat format = route->in;
    format.interlaced |= whole->steps[index].stage->deinterlaces;
    FrameLoop frames;
    uint64_t sums[2];
    int status = frame_loop_generate(&frames, &format, CHECKED_FRAMES, error);
    for (int i = 0; status >= 0 && i < 2; i++)
        status = checksum_on(i ? DEVICE_GPU : DEVICE_CPU, gpu, route, &frames, &sums[i], error);
    frame_loop_free(&frames);
    av_free(route);
    return status < 0 ? status : sums[0] == sums[1];
}

static bool find_file(const Gpu *gpu, char path[PATH_MAX])
{
    char name[64];
    (void)snprintf(name, sizeof name, "checks-%08x.json", gpu->info.identity);
    return cache_path(path, name);
}

/* Adds what the cache has, which other processes may have added to. */
static void recall(Gpu *gpu)
{
    char path[PATH_MAX];
    json_t *document;
    FlnError ignored;
    if (find_file(gpu, path) && json_load_kind(&document, path, "checks", &ignored) >= 0) {
        json_object_update_missing(gpu->verdicts, json_object_get(document, "same"));
        json_decref(document);
    }
}

static void remember(Gpu *gpu)
{
    char path[PATH_MAX];
    FlnError ignored;
    recall(gpu);
    json_t *document = json_merged(json_document(),
                                   json_pack("{s:s,s:O}", "kind", "checks", "same", gpu->verdicts));
    if (document && find_file(gpu, path) && cache_create())
        json_save(document, path, &ignored);
    json_decref(document);
}

/* Under the lock. */
static int verdict_for(Gpu *gpu, const Route *route, int index, const char *key, bool afresh,
                       FlnError *error)
{
    if (!gpu->verdicts && !(gpu->verdicts = json_object()))
        return fail_memory(error);
    if (!json_object_get(gpu->verdicts, key))
        recall(gpu);
    const json_t *known = json_object_get(gpu->verdicts, key);
    if (json_is_boolean(known) && !afresh)
        return json_is_true(known);
    const int agrees = compare(gpu, route, index, error);
    TRY(agrees);
    if (json_object_set_new(gpu->verdicts, key, json_boolean(agrees)))
        return fail_memory(error);
    remember(gpu);
    return agrees;
}

int vet_step(Gpu *gpu, const Route *route, int index, bool afresh, FlnError *error)
{
    if (!gpu->backend->is_untried && !afresh)
        return 1;
    char key[KEY_TEXT];
    const int status = find_kernels(gpu, route->steps[index].stage, key, error);
    if (status < 0)
        return status == ERROR_BEYOND_GPU ? 0 : status;
    pthread_mutex_lock(&gpu->verdicts_lock);
    const int verdict = gpu->backend->is_untried
                            ? verdict_for(gpu, route, index, key, afresh, error)
                            : compare(gpu, route, index, error);
    pthread_mutex_unlock(&gpu->verdicts_lock);
    if (!verdict)
        error_set(error, "with this GPU's driver it does not give the CPU's bytes. Please report "
                         "that, with what \"framelane devices --check\" prints.");
    return verdict;
}

int vet_placement(Gpu *gpu, const Route *route, Placement *placement, const Log *log,
                  FlnError *error)
{
    for (int i = 0; i < route->count; i++) {
        if (!route->steps[i].stage || placement->devices[i] != DEVICE_GPU)
            continue;
        const int may = vet_step(gpu, route, i, false, error);
        TRY(may);
        if (!may) {
            log_notice(log, "%s stays on the CPU: %s", route->steps[i].name, error->message);
            placement_move(route, placement, i, DEVICE_CPU);
        }
    }
    return 0;
}

int check_worth_trying(const Gpu *gpu, FlnError *error)
{
    return gpu && gpu->info.is_software
               ? fail(error, AVERROR(ENODEV), "%s is software. --place gpu would use it.",
                      gpu->info.name)
               : 0;
}
