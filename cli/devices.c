#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/device_check.h"
#include "pipeline/bench/machine.h"
#include "pipeline/plan/cache.h"

static int save_profile(Job *job, const char *path, FlnError *error)
{
    Profile *profile = av_malloc(sizeof *profile);
    if (!profile)
        return fail_memory(error);
    GpuStarter starter = starter_for(job->settings.gpu);
    console_status("measuring this machine");
    int status =
        profile_of_this_machine(profile, NULL, &job->settings, &starter, &console_log, error);
    /* libavfilter's costs are for particular chains, which are the user's own business. */
    profile->lavfi_count = 0;
    if (status >= 0)
        status = profile_save(profile, path, error);
    console_status("%s", "");
    starter_close(&starter);
    av_free(profile);
    return status;
}

/* Those that another --gpu-api would give. */
static json_t *describe_others(const json_t *chosen)
{
    json_t *others = json_array();
    for (GpuApi api = GPU_API_CUDA; api < GPU_APIS; api++) {
        GpuInfo infos[MAX_GPUS];
        FlnError ignored;
        const int count = gpu_list(api, infos, &ignored);
        const bool is_chosen =
            !strcmp(json_text_at(json_array_get(chosen, 0), "api"), gpu_api_names[api]);
        for (int i = is_chosen ? (int)json_array_size(chosen) : 0; i < count; i++)
            others = json_plus(others, gpu_describe(&infos[i]));
    }
    return others;
}

static int add_checks(const Job *job, json_t *machine, FlnError *error)
{
    Gpu *gpu;
    json_t *rows = NULL;
    TRY(gpu_open(&gpu, job->settings.gpu, error));
    int status = device_check(gpu, &job->settings, &rows, error);
    if (status >= 0 &&
        json_object_set_new(machine, "check",
                            json_pack("{s:s,s:o,s:O}", "version", fln_version(), "gpu",
                                      gpu_describe(gpu_info(gpu)), "stages", rows)))
        status = fail_memory(error);
    json_decref(rows);
    gpu_release(&gpu);
    return status;
}

static void print_gpu(const char *label, const json_t *gpu)
{
    const bool is_cuda = !strcmp(json_text_at(gpu, "api"), "cuda");
    const double memory = json_number_at(gpu, "memory") / (1 << 30);
    printf("%-7s %s, ", label, json_text_at(gpu, "name"));
    if (is_cuda)
        printf("%.0f multiprocessors, %.1f GiB, compute %s, CUDA driver %s",
               json_number_at(gpu, "multiprocessors"), memory, json_text_at(gpu, "compute"),
               json_text_at(gpu, "driver"));
    else
        printf("%s%.1f GiB%s, Vulkan %s, driver %s",
               json_is_true(json_object_get(gpu, "software")) ? "software, " : "", memory,
               json_is_true(json_object_get(gpu, "shares_memory")) ? " shared with the host" : "",
               json_text_at(gpu, "compute"), json_text_at(gpu, "driver"));
}

static void print_machine(const json_t *machine)
{
    const json_t *cpu = json_object_get(machine, "cpu"), *gpu;
    printf("cpu     %s, %.0f threads, %s\n", json_text_at(cpu, "name"),
           json_number_at(cpu, "threads"), json_text_at(cpu, "isa"));
    size_t index;
    json_array_foreach(json_object_get(machine, "gpus"), index, gpu) {
        char label[32];
        (void)snprintf(label, sizeof label, "gpu %zu", index);
        print_gpu(label, gpu);
        putchar('\n');
    }
    if (!index)
        printf("gpu     none: %s\n", json_text_at(machine, "no_gpu_because"));
    json_array_foreach(json_object_get(machine, "other_gpus"), index, gpu) {
        print_gpu("also", gpu);
        printf(": --gpu-api %s --gpu %.0f\n", json_text_at(gpu, "api"),
               json_number_at(gpu, "index"));
    }
}

static void print_checks(const json_t *check)
{
    const json_t *row;
    size_t index;
    printf("\nframelane %s, FFmpeg %s\n", json_text_at(check, "version"), av_version_info());
    print_gpu("checked", json_object_get(check, "gpu"));
    putchar('\n');
    json_array_foreach(json_object_get(check, "stages"), index, row)
        printf("%-14s %2.0f bits  %s%s\n", json_text_at(row, "stage"), json_number_at(row, "depth"),
               json_is_true(json_object_get(row, "usable")) ? "the same bytes" : "not used: ",
               json_text_at(row, "reason"));
}

static int run(Job *job, FlnError *error)
{
    TRY(job_check_names(job, 0, error));
    flags_get(&job->given_settings, "gpu-api", NULL, NULL);
    if (job_own(job, "save") || job_own(job, "check")) {
        flags_get(&job->given_settings, "gpu", NULL, NULL);
        flags_get(&job->given_settings, "isa", NULL, NULL);
    }
    if (job_own(job, "save"))
        TRY(save_profile(job, job_own(job, "save"), error));
    json_t *machine = machine_describe(job->settings.gpu.api);
    if (!(machine =
              json_with(machine, "other_gpus", describe_others(json_object_get(machine, "gpus")))))
        return fail_memory(error);
    const int status = job_own(job, "check") ? add_checks(job, machine, error) : 0;
    if (status >= 0 && job_own(job, "json"))
        return print_json(json_merged(json_document(), machine), error);
    if (!job_own(job, "json"))
        print_machine(machine);
    if (json_object_get(machine, "check"))
        print_checks(json_object_get(machine, "check"));
    json_decref(machine);
    return status;
}

const Command devices_command = {
    "devices", "json,check,save=",
    "Usage: framelane devices [--json] [--gpu-api API] [--gpu N] [--check] [--save PROFILE.json]\n"
    "\n"
    "Lists this machine's processor and GPUs.\n"
    "  --check       also runs every stage on the GPU, and compares its bytes with the CPU's\n"
    "  --save FILE   also measures every stage, and writes a profile for \"plan --machine\"\n",
    run};
