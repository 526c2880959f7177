#include "study/alone.h"

#include <assert.h>
#include <string.h>

#include "study/row.h"

enum { FULL_ROUNDS = 9, LEAST_ROUNDS = 6, MAX_FRAME_LOOPS = 24 };
/* Seconds for one entry. */
static const double FULL_TIME = 0.15, QUICK_TIME = 0.05;

/* One comparison, and what its candidates borrow. */
typedef struct LabComparison {
    Lab *lab;
    Comparison comparison;
    const LabEntry *entries[MAX_ENTRIES]; /* by candidate */
    Route *routes[MAX_ENTRIES];
    FrameLoop frame_loop[MAX_FRAME_LOOPS];
    int frame_loop_count;
    Counters counters;          /* as the turn began */
    Draw (*draws)[MAX_SAMPLES]; /* by candidate */
} LabComparison;

static int find_frame_loop(LabComparison *group, const LabEntry *entry, const FrameLoop **found,
                           FlnError *error)
{
    const bool interlaced =
        entry->is_interlaced || strstr(entry->chain, "bwdif") || strstr(entry->chain, "yadif");
    for (*found = group->frame_loop; *found < group->frame_loop + group->frame_loop_count;
         ++*found) {
        const VideoFormat *format = &(*found)->format;
        if (format->width == entry->size.width && format->height == entry->size.height &&
            format->interlaced == interlaced && (format->planes == 1) == entry->is_grey)
            return 0;
    }
    assert(group->frame_loop_count < MAX_FRAME_LOOPS);
    return lab_frame_loop(group->lab, entry->size, entry->is_grey, interlaced,
                          &group->frame_loop[group->frame_loop_count++], error);
}

static int enter(LabComparison *group, const LabEntry *entry, FlnError *error)
{
    const int index = group->comparison.count++;
    Candidate *candidate = &group->comparison.candidates[index];
    group->entries[index] = entry;
    candidate->timed_run = (TimedRun){.settings = lab_settings(group->lab, &entry->variant),
                                      .gpu = lab_gpu(group->lab, &entry->variant),
                                      .times_every_batch = entry->times_kernels};
    TRY(find_frame_loop(group, entry, &candidate->pageable, error));
    TRY(lab_route(group->lab, entry, &candidate->pageable->format, &group->routes[index],
                  &candidate->timed_run.placement, error));
    candidate->timed_run.route = group->routes[index];
    return 0;
}

static int begin_turn(void *opaque, int index, FlnError *error)
{
    LabComparison *group = opaque;
    const LabEntry *entry = group->entries[index];
    if (entry->reads_meters)
        group->counters = meters_read(&group->lab->meters);
    return emulation_begin(lab_gpu(group->lab, &entry->variant), &entry->variant.emulation, error);
}

static void end_turn(void *opaque, int index)
{
    LabComparison *group = opaque;
    emulation_end();
    if (group->entries[index]->reads_meters)
        group->draws[index][group->comparison.candidates[index].fps.count] =
            meters_since(&group->lab->meters, &group->counters);
}

static int between(void *opaque, double done, FlnError *error)
{
    const Lab *lab = ((const LabComparison *)opaque)->lab;
    return lab->between(lab->opaque, done, error);
}

/* A reduction is compared by the one metric that all of them give. */
static int check_result(const LabComparison *group, int index, FlnError *error)
{
    const LabEntry *entry = group->entries[index];
    int first = 0;
    while (strcmp(group->entries[first]->panel, entry->panel) != 0 ||
           strcmp(group->entries[first]->label, entry->label) != 0)
        first++;
    const Candidate *one = &group->comparison.candidates[first],
                    *other = &group->comparison.candidates[index];
    const json_t *metrics = json_array_get(one->timed_run.metrics, 0);
    if (entry->is_grey && metrics
            ? json_number_at(metrics, "y_mean") ==
                  json_number_at(json_array_get(other->timed_run.metrics, 0), "y_mean")
            : one->checksum == other->checksum)
        return 0;
    return fail(error, AVERROR_BUG, "%s at %s gave another result on %s than on %s.", entry->chain,
                entry->label, entry->variant.series, group->entries[first]->variant.series);
}

static json_t *with_work(json_t *row, const Route *route)
{
    double operations = 0;
    for (int i = 0; i < route->count; i++)
        operations += route->steps[i].stage ? stage_operations(route->steps[i].stage) : 0;
    return json_merged(row, json_pack("{s:f,s:I}", "operations", operations, "bytes",
                                      (json_int_t)format_bytes(&route->in) +
                                          (json_int_t)format_bytes(&route->out)));
}

static int add_kernel_info(Gpu *gpu, const Stage *stage, json_t **row, FlnError *error)
{
    LaunchList *list = av_mallocz(sizeof *list);
    if (!list)
        return fail_memory(error);
    KernelInfo info;
    stage->class->describe_launches(stage, list);
    const int status = gpu_kernel_info(gpu, list->launches, &info, error);
    const int threads = list->launches[0].block[0] * FFMAX(list->launches[0].block[1], 1);
    av_free(list);
    if (status < 0 || !info.resident_blocks)
        return status;
    *row = json_merged(*row, json_pack("{s:i,s:i,s:f}", "registers", info.registers,
                                       "resident_blocks", info.resident_blocks, "occupancy",
                                       (double)info.resident_blocks * threads /
                                           gpu_info(gpu)->threads_per_multiprocessor));
    return 0;
}

static int record(const LabComparison *group, int index, FlnError *error)
{
    const LabEntry *entry = group->entries[index];
    const Candidate *candidate = &group->comparison.candidates[index];
    const TimedRun *timed_run = &candidate->timed_run;
    TRY(check_result(group, index, error));
    Samples seconds = candidate->fps;
    for (int i = 0; i < seconds.count; i++)
        seconds.values[i] = 1 / seconds.values[i];
    json_t *row = json_with(with_work(lab_row(group->lab, entry, &seconds), timed_run->route),
                            "threads", json_integer(timed_run->settings.threads));
    if (entry->reads_meters)
        row = row_with_costs(row, &seconds, group->draws[index]);
    int status = 0;
    if (entry->variant.device == DEVICE_GPU) {
        const json_t *split = json_object_get(timed_run->split, "split");
        row = row_with_rounds(row, "kernels", &candidate->kernel_seconds, 1e3);
        row = json_merged(
            row,
            json_pack("{s:f,s:f,s:f,s:f,s:O}", "launch_ms", 1e3 * json_number_at(split, "launches"),
                      "upload_ms", 1e3 * json_number_at(split, "upload"), "download_ms",
                      1e3 * json_number_at(split, "download"), "launches",
                      json_number_at(json_object_get(timed_run->split, "counts"), "launches"),
                      "stages", json_object_get(timed_run->split, "stages")));
        status =
            entry->times_kernels && timed_run->route->count == 1
                ? add_kernel_info(timed_run->gpu, timed_run->route->steps[0].stage, &row, error)
                : 0;
    }
    TRY(lab_keep(group->lab, row, error));
    return status;
}

static int run(LabComparison *group, double weight, FlnError *error)
{
    Lab *lab = group->lab;
    for (const LabEntry *entry = lab->entries; entry < lab->entries + lab->entry_count; entry++)
        TRY(lab_can_run(lab, entry) ? enter(group, entry, error) : 0);
    group->comparison.seconds =
        weight * group->comparison.count * (lab->is_quick ? QUICK_TIME : FULL_TIME);
    TRY(comparison_run(&group->comparison, error));
    for (int i = 0, index = 0; i < lab->entry_count; i++)
        TRY(lab_can_run(lab, &lab->entries[i])
                ? record(group, index++, error)
                : lab_keep(lab, lab_row(lab, &lab->entries[i], NULL), error));
    return 0;
}

int lab_run(Lab *lab, double weight, FlnError *error)
{
    LabComparison group = {lab,
                           .comparison = {.candidates = av_calloc(MAX_ENTRIES, sizeof(Candidate)),
                                          .rounds = lab_rounds(lab, FULL_ROUNDS),
                                          .least_rounds = lab_rounds(lab, LEAST_ROUNDS),
                                          .between = between,
                                          .begin_turn = begin_turn,
                                          .end_turn = end_turn,
                                          .opaque = &group},
                           .draws = av_calloc(MAX_ENTRIES, sizeof *group.draws)};
    lab->comparisons++;
    const int status = group.comparison.candidates && group.draws ? run(&group, weight, error)
                                                                  : fail_memory(error);
    for (int i = 0; i < group.comparison.count; i++)
        route_close(&group.routes[i]);
    for (int i = 0; i < group.frame_loop_count; i++)
        frame_loop_free(&group.frame_loop[i]);
    comparison_free(&group.comparison);
    av_free(group.draws);
    lab->entry_count = 0;
    return status;
}
