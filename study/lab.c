#include "study/lab.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "pipeline/placement.h"
#include "study/stages/stages.h"

enum { FULL_ROUNDS = 9, QUICK_ROUNDS = 3, MAX_FOOTAGE = 24 };
/* Seconds for one entry. */
static const double FULL_TIME = 0.4, QUICK_TIME = 0.05;
/* FOOTAGE_FRAMES loop, unless they would take more than this. */
static const size_t FOOTAGE_BYTES = 160 << 20;

void lab_add(Lab *lab, const Entry *entry, const Way *ways, int count)
{
    assert(lab->entry_count + count <= MAX_ENTRIES);
    for (int i = 0; i < count; i++) {
        Entry *added = &lab->entries[lab->entry_count++];
        *added = *entry;
        added->way = ways[i];
        if (!added->label[0])
            (void)snprintf(added->label, sizeof added->label, "%dx%d", entry->size.width,
                           entry->size.height);
        if (added->x == 0)
            added->x = (double)entry->size.width * entry->size.height;
    }
}

bool lab_can_run(const Lab *lab, const Entry *entry)
{
    return lab->gpu || entry->way.device == DEVICE_CPU;
}

Settings lab_settings(const Lab *lab, const Way *way)
{
    Settings settings = lab->settings;
    settings.threads = way->threads ? way->threads : lab->cores;
    settings.isa = way->is_plain_c ? ISA_C : settings.isa;
    settings.without = way->without;
    return settings;
}

int lab_footage(const Lab *lab, Size size, bool is_grey, bool interlaced, Footage *footage,
                FlnError *error)
{
    const VideoFormat format = footage_format(
        size.width, size.height, is_grey ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_YUV420P, interlaced);
    const int count = av_clip((int)(FOOTAGE_BYTES / format_bytes(&format)), 2, FOOTAGE_FRAMES);
    if (!lab->own_footage.count || is_grey)
        return footage_generate(footage, &format, count, error);
    char chain[128];
    (void)snprintf(chain, sizeof chain, "scale=%d:%d,format=yuv420p,setfield=%s", size.width,
                   size.height, interlaced ? "tff" : "prog");
    Footage scaled;
    int status = footage_filter(&scaled, &lab->own_footage, chain, error);
    if (status >= 0)
        status = footage_copy(footage, &scaled, count, (Allocator){0}, error);
    footage_free(&scaled);
    return status;
}

static json_t *with_estimate(json_t *row, const char *const keys[3], const Samples *seconds)
{
    const Estimate estimate = estimate_of(seconds);
    row = json_with(row, keys[0], json_number(1e3 * estimate.median));
    row = json_with(row, keys[1], json_number(1e3 * estimate.low));
    return json_with(row, keys[2], json_number(1e3 * estimate.high));
}

json_t *lab_row(const Entry *entry, const Samples *seconds)
{
    json_t *row = json_pack("{s:s,s:s,s:s,s:f,s:s,s:i,s:i,s:s,s:b}", "panel", entry->panel, "label",
                            entry->label, "series", entry->way.series, "x", entry->x, "chain",
                            entry->chain, "width", entry->size.width, "height", entry->size.height,
                            "device", device_name(entry->way.device), "measured", seconds != NULL);
    if (!seconds)
        return row;
    return json_with(with_estimate(row, (const char *const[]){"ms", "ms_low", "ms_high"}, seconds),
                     "runs", json_integer(seconds->count));
}

/* One race, and what its entrants borrow. */
typedef struct Heat {
    Lab *lab;
    Race race;
    const Entry *entries[MAX_ENTRIES]; /* by entrant */
    Route *routes[MAX_ENTRIES];
    Footage footage[MAX_FOOTAGE];
    int footage_count;
} Heat;

static int find_footage(Heat *heat, const Entry *entry, const Footage **found, FlnError *error)
{
    const bool interlaced = strstr(entry->chain, "bwdif") || strstr(entry->chain, "yadif");
    for (*found = heat->footage; *found < heat->footage + heat->footage_count; ++*found) {
        const VideoFormat *format = &(*found)->format;
        if (format->width == entry->size.width && format->height == entry->size.height &&
            format->interlaced == interlaced && (format->planes == 1) == entry->is_grey)
            return 0;
    }
    assert(heat->footage_count < MAX_FOOTAGE);
    return lab_footage(heat->lab, entry->size, entry->is_grey, interlaced,
                       &heat->footage[heat->footage_count++], error);
}

static int enter(Heat *heat, const Entry *entry, FlnError *error)
{
    const int index = heat->race.count++;
    Entrant *entrant = &heat->race.entrants[index];
    heat->entries[index] = entry;
    entrant->trial = (Trial){.settings = lab_settings(heat->lab, &entry->way),
                             .gpu = heat->lab->gpu,
                             .times_every_batch = entry->times_kernels};
    TRY(find_footage(heat, entry, &entrant->pageable, error));
    ChainSpec spec;
    int status = spec_parse(&spec, entry->chain, error);
    if (status >= 0)
        status = route_open(&heat->routes[index],
                            &(RouteRequest){&spec, .extra_classes = study_stage_classes,
                                            .in = entrant->pageable->format,
                                            .isa = entrant->trial.settings.isa},
                            error);
    spec_free(&spec);
    TRY(status);
    entrant->trial.route = heat->routes[index];
    placement_fill(entrant->trial.route, &entrant->trial.placement, entry->way.device);
    return 0;
}

/* A reduction is compared by the one figure that all of them give. */
static int check_result(const Heat *heat, int index, FlnError *error)
{
    const Entry *entry = heat->entries[index];
    int first = 0;
    while (strcmp(heat->entries[first]->panel, entry->panel) != 0 ||
           strcmp(heat->entries[first]->label, entry->label) != 0)
        first++;
    const Entrant *one = &heat->race.entrants[first], *other = &heat->race.entrants[index];
    const json_t *figures = json_array_get(one->trial.figures, 0);
    if (figures ? json_number_at(figures, "y_mean") ==
                      json_number_at(json_array_get(other->trial.figures, 0), "y_mean")
                : one->checksum == other->checksum)
        return 0;
    return fail(error, AVERROR_BUG, "%s at %s gave another result on %s than on %s.", entry->chain,
                entry->label, entry->way.series, heat->entries[first]->way.series);
}

static json_t *with_work(json_t *row, const Route *route)
{
    double operations = 0;
    for (int i = 0; i < route->count; i++)
        operations += stage_operations(route->steps[i].stage);
    return json_merged(row, json_pack("{s:f,s:I}", "operations", operations, "bytes",
                                      (json_int_t)format_bytes(&route->in) +
                                          (json_int_t)format_bytes(&route->out)));
}

static int add_kernel_info(const Heat *heat, const Stage *stage, json_t **row, FlnError *error)
{
    LaunchList *list = av_mallocz(sizeof *list);
    if (!list)
        return fail_memory(error);
    KernelInfo info;
    stage->class->describe_launches(stage, list);
    const int status = gpu_kernel_info(heat->lab->gpu, list->launches, &info, error);
    const int threads = list->launches[0].block[0] * FFMAX(list->launches[0].block[1], 1);
    av_free(list);
    TRY(status);
    *row = json_merged(*row, json_pack("{s:i,s:i,s:f}", "registers", info.registers,
                                       "resident_blocks", info.resident_blocks, "occupancy",
                                       (double)info.resident_blocks * threads /
                                           gpu_info(heat->lab->gpu)->threads_per_multiprocessor));
    return 0;
}

static int record(const Heat *heat, int index, FlnError *error)
{
    const Entry *entry = heat->entries[index];
    const Entrant *entrant = &heat->race.entrants[index];
    const Trial *trial = &entrant->trial;
    TRY(check_result(heat, index, error));
    Samples seconds = entrant->fps;
    for (int i = 0; i < seconds.count; i++)
        seconds.values[i] = 1 / seconds.values[i];
    json_t *row = json_with(with_work(lab_row(entry, &seconds), trial->route), "threads",
                            json_integer(trial->settings.threads));
    int status = 0;
    if (entry->way.device == DEVICE_GPU) {
        const json_t *split = json_object_get(trial->split, "split");
        row = with_estimate(row, (const char *const[]){"kernels", "kernels_low", "kernels_high"},
                            &entrant->kernel_seconds);
        row = json_merged(
            row,
            json_pack("{s:f,s:f,s:f,s:f,s:O}", "launch_ms", 1e3 * json_number_at(split, "launches"),
                      "upload_ms", 1e3 * json_number_at(split, "upload"), "download_ms",
                      1e3 * json_number_at(split, "download"), "launches",
                      json_number_at(json_object_get(trial->split, "counts"), "launches"), "stages",
                      json_object_get(trial->split, "stages")));
        status = entry->times_kernels && trial->route->count == 1
                     ? add_kernel_info(heat, trial->route->steps[0].stage, &row, error)
                     : 0;
    }
    return json_array_append_new(heat->lab->rows, row) ? fail_memory(error) : status;
}

static int run(Heat *heat, double weight, FlnError *error)
{
    Lab *lab = heat->lab;
    for (const Entry *entry = lab->entries; entry < lab->entries + lab->entry_count; entry++)
        TRY(lab_can_run(lab, entry) ? enter(heat, entry, error) : 0);
    heat->race.seconds = weight * heat->race.count * (lab->is_quick ? QUICK_TIME : FULL_TIME);
    TRY(race_run(&heat->race, error));
    for (int i = 0, index = 0; i < lab->entry_count; i++) {
        if (lab_can_run(lab, &lab->entries[i]))
            TRY(record(heat, index++, error));
        else if (json_array_append_new(lab->rows, lab_row(&lab->entries[i], NULL)))
            return fail_memory(error);
    }
    return 0;
}

int lab_run(Lab *lab, double weight, FlnError *error)
{
    Heat heat = {lab, .race = {.entrants = av_calloc(MAX_ENTRIES, sizeof(Entrant)),
                               .rounds = lab->is_quick ? QUICK_ROUNDS : FULL_ROUNDS,
                               .between = lab->between,
                               .opaque = lab->opaque}};
    const int status = heat.race.entrants ? run(&heat, weight, error) : fail_memory(error);
    for (int i = 0; i < heat.race.count; i++)
        route_close(&heat.routes[i]);
    for (int i = 0; i < heat.footage_count; i++)
        footage_free(&heat.footage[i]);
    race_free(&heat.race);
    lab->entry_count = 0;
    return status;
}
