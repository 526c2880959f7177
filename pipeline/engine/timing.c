#include "pipeline/engine/timing.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/json.h"

const char *const activity_keys[ACTIVITY_COUNT] = {
    "cpu_stages", "kernels", "launches", "upload", "download", "host_copies", "waiting"};

Account *timings_stage(Timings *timings, const char *name, int key, Device device, bool is_ours)
{
    StageAccount *stage = timings->stages;
    for (; stage < timings->stages + timings->stage_count; stage++)
        if (stage->key == key && stage->device == device && !strcmp(stage->name, name))
            return &stage->account;
    /* Only a stream that keeps changing its format runs out of accounts. Its later steps are all
     * charged to the last one. */
    if (timings->stage_count == MAX_STAGE_ACCOUNTS)
        return &stage[-1].account;
    timings->stage_count++;
    av_strlcpy(stage->name, name, sizeof stage->name);
    stage->key = key;
    stage->device = device;
    stage->is_ours = is_ours;
    return &stage->account;
}

double timings_seconds(const Timings *timings, Activity activity)
{
    int64_t ns = timings->activities[activity].ns;
    for (int i = 0; i < timings->stage_count; i++)
        if (activity ==
            (timings->stages[i].device == DEVICE_GPU ? ACTIVITY_KERNELS : ACTIVITY_CPU_STAGES))
            ns += timings->stages[i].account.ns;
    return seconds_of(ns);
}

void timings_add(Timings *sum, const Timings *more, int chain)
{
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        account_charge(&sum->activities[i], more->activities[i].ns, more->activities[i].count);
    for (int i = 0; i < more->stage_count; i++) {
        const StageAccount *stage = &more->stages[i];
        account_charge(timings_stage(sum, stage->name, chain * MAX_STAGE_ACCOUNTS + i,
                                     stage->device, stage->is_ours),
                       stage->account.ns, stage->account.count);
    }
}

void timings_reset(Timings *timings)
{
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        timings->activities[i].ns = timings->activities[i].count = 0;
    for (int i = 0; i < timings->stage_count; i++)
        timings->stages[i].account.ns = timings->stages[i].account.count = 0;
}

json_t *timings_json(const Timings *timings, double divisor)
{
    json_t *stages = json_array(), *split = json_object();
    for (int i = 0; i < timings->stage_count; i++) {
        const StageAccount *stage = &timings->stages[i];
        stages = json_plus(stages, json_pack("{s:s,s:s,s:f}", "name", stage->name, "device",
                                             device_name(stage->device), "seconds",
                                             seconds_of(stage->account.ns) / divisor));
    }
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        split = json_with(split, activity_keys[i],
                          json_number(timings_seconds(timings, (Activity)i) / divisor));
    const Account *activities = timings->activities;
    return json_pack("{s:o,s:o,s:{s:f,s:f,s:f,s:f}}", "stages", stages, "split", split, "counts",
                     "launches", (double)activities[ACTIVITY_LAUNCHES].count / divisor, "upload",
                     (double)activities[ACTIVITY_UPLOAD].count / divisor, "download",
                     (double)activities[ACTIVITY_DOWNLOAD].count / divisor, "host_copies",
                     (double)activities[ACTIVITY_HOST_COPIES].count / divisor);
}
