#include "study/experiment.h"

const Experiment *const experiments[EXPERIMENT_COUNT] = {
    &finding_experiment, &causes_experiment,   &when_experiment,    &motion_experiment,
    &energy_experiment,  &apis_experiment,     &ladder_experiment,  &launch_experiment,
    &traffic_experiment, &reach_experiment,    &startup_experiment, &blend_experiment,
    &blocks_experiment,  &reduction_experiment};
