#include "pipeline/bench/machine.h"

#include "base/host.h"

json_t *gpu_describe(const GpuInfo *gpu)
{
    return json_pack(
        "{s:i,s:o,s:s,s:i,s:I,s:o,s:o,s:b,s:b}", "index", gpu->index, "name", json_text(gpu->name),
        "api", gpu_api_names[gpu->api], "multiprocessors", gpu->multiprocessors, "memory",
        (json_int_t)gpu->memory, "compute", json_sprintf("%d.%d", gpu->major, gpu->minor), "driver",
        json_text(gpu->driver), "shares_memory", gpu->shares_memory, "software", gpu->is_software);
}

json_t *machine_describe(GpuApi api)
{
    char name[128];
    GpuInfo infos[MAX_GPUS];
    FlnError why;
    host_name(name, sizeof name);
    const int count = gpu_list(api, infos, &why);
    json_t *gpus = json_array();
    for (const GpuInfo *gpu = infos; gpu - infos < count; gpu++)
        gpus = json_plus(gpus, gpu_describe(gpu));
    return json_pack("{s:{s:o,s:i,s:s},s:o,s:s*}", "cpu", "name", json_text(name), "threads",
                     host_threads(), "isa", isa_names[host_isa()], "gpus", gpus, "no_gpu_because",
                     count < 0 ? why.message : NULL);
}
