#include "study/ways.h"

const Way usual_ways[USUAL_WAYS] = {
    [WAY_QUAD_CORE] = {QUAD_CORE, DEVICE_CPU},
    [WAY_NAIVE_GPU] = {NAIVE_GPU, DEVICE_GPU, .without = OPT_ALL},
    [WAY_TUNED_GPU] = {TUNED_GPU, DEVICE_GPU},
    [WAY_PLAIN_C] = {PLAIN_C, DEVICE_CPU, .threads = 1, .is_plain_c = true},
};
