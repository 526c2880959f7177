/* The cost model. The workers, the engine's thread, the two directions of the link and the GPU all
 * work at once, so a frame takes as long as the busiest of them. Nothing in it is fitted. */
#pragma once

#include "pipeline/plan/price.h"
#include "pipeline/plan/workload.h"

typedef struct Model {
    const Profile *profile;
    const Route *route;
    Settings settings;
    Workload workload;
    double scale; /* of every picture's area, to ask what another size would do */
    StepCost steps[MAX_STEPS];
} Model;

typedef enum Resource {
    RESOURCE_WORKERS,
    RESOURCE_MEMORY,
    RESOURCE_ENGINE,
    RESOURCE_UPLOAD,
    RESOURCE_DOWNLOAD,
    RESOURCE_KERNELS,
    RESOURCE_CORES, /* the chain and the codecs together */
    RESOURCE_COUNT,
} Resource;

typedef struct Transit {
    int before_step;
    bool is_upload;
    double bytes, seconds;
} Transit;

/* Times are for one input frame. */
typedef struct Prediction {
    double load[RESOURCE_COUNT];
    Resource bottleneck;
    double chain_period, period;   /* without and with the codecs */
    double chain_work, codec_work; /* of one core */
    double startup;
    double seconds;                 /* the whole job, or one frame of an endless one */
    double step_seconds[MAX_STEPS]; /* with fusion, on the step's device */
    Transit transits[2 * MAX_STEPS + 2];
    int transit_count;
} Prediction;

int model_open(Model *model, const Profile *profile, const Route *route, const Settings *settings,
               const Workload *workload, double scale, FlnError *error);
void model_predict(const Model *model, const Placement *placement, Prediction *prediction);
