/* Chains alone, from host memory to host memory. */
#pragma once

#include "study/lab.h"

/* Times the entries, for `weight` times the usual time each, and adds their rows. */
int lab_run(Lab *lab, double weight, FlnError *error);
