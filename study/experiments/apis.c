/* The same kernels on the same GPU, through CUDA and through Vulkan. */
#include "study/experiment.h"

#include <string.h>

#include "pipeline/engine/gpu/ceilings.h"
#include "study/row.h"

static const Variant apis[] = {{"CUDA", DEVICE_GPU, .api = GPU_API_CUDA},
                               {"Vulkan", DEVICE_GPU, .api = GPU_API_VULKAN}};

enum { API_COUNT = COUNT_OF(apis), COST_KINDS = 6, ROUNDS = 6 };

static const char *const costs[COST_KINDS] = {"a launch, queued",    "a launch, waited for",
                                              "a small pinned copy", "2 MB up, pinned",
                                              "2 MB down, pinned",   "2 MB up, pageable"};

static const struct {
    const char *label, *chain;
} loads[] = {{"bwdif", "bwdif=0"},
             {"hqdn3d", "hqdn3d"},
             {"unsharp", "unsharp"},
             {"scale", "scale=iw*2/3:-2"},
             {"the chain", REFERENCE_CHAIN},
             {"nlmeans", "nlmeans"},
             {"mcdeinterlace, fast", "mcdeinterlace=quality=fast"},
             {"mcdenoise, fast", "mcdenoise=quality=fast"}};

/* Leaves `other` NULL unless the other API has a GPU of the same name. */
static void open_other(Lab *lab)
{
    const GpuInfo *own = gpu_info(lab->gpu);
    const GpuApi api = own->api == GPU_API_CUDA ? GPU_API_VULKAN : GPU_API_CUDA;
    GpuInfo infos[MAX_GPUS];
    FlnError why;
    const int count = gpu_list(api, infos, &why);
    int index = own->index < count && !strcmp(infos[own->index].name, own->name) ? own->index : 0;
    while (index < count && strcmp(infos[index].name, own->name) != 0)
        index++;
    if (index == count)
        error_set(&why, "it does not offer %s.", own->name);
    if (index >= count || gpu_open(&lab->other, (GpuChoice){api, index}, &why) < 0)
        log_notice(lab->log, "%s is not measured: %s", gpu_api_names[api], why.message);
}

static double copy_time(LinkCost link)
{
    return link.latency + 2e6 / link.rate;
}

static int time_calls(Lab *lab, FlnError *error)
{
    Samples seconds[API_COUNT][COST_KINDS] = {0};
    for (int turn = 0; turn < API_COUNT * lab_rounds(lab, ROUNDS); turn++) {
        const int api = (turn + turn / API_COUNT) % API_COUNT;
        Gpu *gpu = lab_gpu(lab, &apis[api]);
        Ceilings best;
        if (!gpu)
            continue;
        TRY(gpu_measure_ceilings(gpu, &best, error));
        const double times[COST_KINDS] = {best.launch_queued,      best.launch_waited,
                                          best.up[1].latency,      copy_time(best.up[1]),
                                          copy_time(best.down[1]), copy_time(best.up[0])};
        for (int i = 0; i < COST_KINDS; i++)
            seconds[api][i].values[seconds[api][i].count++] = times[i];
    }
    lab->comparisons++;
    for (int i = 0; i < COST_KINDS * API_COUNT; i++) {
        LabEntry entry = {"calls", .variant = apis[i % API_COUNT]};
        const Samples *samples = &seconds[i % API_COUNT][i / API_COUNT];
        SET_TEXT(entry.label, "%s", costs[i / API_COUNT]);
        TRY(lab_keep(lab, lab_row(lab, &entry, samples->count ? samples : NULL), error));
    }
    return 0;
}

static int time_stages(Lab *lab, FlnError *error)
{
    for (int i = 0; i < COUNT_OF(loads); i++) {
        LabEntry entry =
            lab_entry_at("stages", lab->is_quick ? FORMAT_SD : FORMAT_HD, loads[i].chain);
        SET_TEXT(entry.label, "%s", loads[i].label);
        lab_add(lab, &entry, apis, API_COUNT);
    }
    return lab_run(lab, 4, error);
}

static int run(Lab *lab, FlnError *error)
{
    if (lab->gpu)
        open_other(lab);
    int status = time_calls(lab, error);
    if (status >= 0)
        status = time_stages(lab, error);
    gpu_release(&lab->other);
    return status;
}

static void write_table(Page *page, const json_t *rows, const char *panel, const char *key,
                        const char *heading)
{
    table_begin(page, (const char *const[]){heading, "CUDA, ms", "Vulkan, ms",
                                            "Vulkan's speed ÷ CUDA's", NULL});
    size_t index;
    const json_t *row;
    json_array_foreach(rows, index, row) {
        if (!row_matches(row, panel, NULL, "CUDA"))
            continue;
        const char *label = json_text_at(row, "label");
        const Reading cuda = reading_of(row, key),
                      vulkan = find_reading(rows, panel, label, "Vulkan", key);
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", label);
        table_time(page, cuda);
        table_time(page, vulkan);
        table_ratio(page, vulkan, cuda);
    }
    table_end(page);
}

static void describe(Page *page, const json_t *rows)
{
    page_element(
        page, "p",
        "A blog of the time found one GPU program tens of times as fast under one graphics "
        "API as under another. Here the same kernels give the same bytes through both APIs. "
        "Only CUDA's use the tensor cores, in the two restoration stages. Kernels are timed by "
        "events in a sample of the batches, so they can come out above the whole frame.");
    write_table(page, rows, "calls", "ms", "One call");
    write_table(page, rows, "stages", "kernels", "A frame's kernels");
    write_table(page, rows, "stages", "ms", "A frame, host to host");
    page_element(page, "p", "For the chain, host to host, Vulkan %s CUDA.",
                 RELATION(find_reading(rows, "stages", "the chain", "Vulkan", "ms"),
                          find_reading(rows, "stages", "the chain", "CUDA", "ms")));
}

const Experiment apis_experiment = {"apis", "CUDA and Vulkan", run, describe};
