#include <stdio.h>

#include "cli/commands.h"
#include "pipeline/bench/machine.h"
#include "pipeline/plan/cache.h"

static int save_profile(Job *job, const char *path, FlnError *error)
{
    Profile *profile = av_malloc(sizeof *profile);
    if (!profile)
        return fail_memory(error);
    flags_get(&job->given_settings, "gpu", NULL, NULL);
    flags_get(&job->given_settings, "isa", NULL, NULL);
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

static int run(Job *job, FlnError *error)
{
    TRY(job_check_names(job, 0, error));
    if (job_own(job, "save"))
        TRY(save_profile(job, job_own(job, "save"), error));
    json_t *machine = machine_describe();
    if (!machine || job_own(job, "json"))
        return print_json(json_merged(json_document(), machine), error);
    const json_t *cpu = json_object_get(machine, "cpu"), *gpu;
    printf("cpu     %s, %.0f threads, %s\n", json_text_at(cpu, "name"),
           json_number_at(cpu, "threads"), json_text_at(cpu, "isa"));
    size_t index;
    json_array_foreach(json_object_get(machine, "gpus"), index, gpu)
        printf("gpu %-3zu %s, %.0f multiprocessors, %.1f GiB, compute %s, CUDA driver %s\n", index,
               json_text_at(gpu, "name"), json_number_at(gpu, "multiprocessors"),
               json_number_at(gpu, "memory") / (1 << 30), json_text_at(gpu, "compute"),
               json_text_at(gpu, "driver"));
    if (!index)
        printf("gpu     none: %s\n", json_text_at(machine, "no_gpu_because"));
    json_decref(machine);
    return 0;
}

const Command devices_command = {
    "devices", "json,save=",
    "Usage: framelane devices [--json] [--save PROFILE.json]\n"
    "\n"
    "Lists this machine's processor and NVIDIA GPUs.\n"
    "  --save FILE   also measures every stage, and writes a profile for \"plan --machine\"\n",
    run};
