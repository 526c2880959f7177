#include "pipeline/plan/planner.h"

#include "base/json.h"
#include "pipeline/placement.h"

int planner_place(const Route *route, const Settings *settings, const Workload *workload,
                  GpuStarter *starter, Placement *placement, json_t **plan, FlnError *error)
{
    (void)settings, (void)workload, (void)starter;
    char letters[MAX_STAGES + 1];
    placement_fill(route, placement, DEVICE_CPU);
    placement_letters(route, placement, letters);
    *plan = json_with(json_document(), "placement", json_string(letters));
    return *plan ? 0 : fail_memory(error);
}
