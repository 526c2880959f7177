#pragma once

#include "pipeline/gpu/starter.h"
#include "pipeline/plan/workload.h"

/* Decides the steps that are still DEVICE_ANY, and describes the result as a JSON document. */
int planner_place(const Route *route, const Settings *settings, const Workload *workload,
                  GpuStarter *starter, Placement *placement, json_t **plan, FlnError *error);
