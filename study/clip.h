/* The input of the whole transcodes. */
#pragma once

#include <limits.h>

#include "study/lab.h"

/* Writes interlaced MPEG-2 with a noisy tone into the lab's scratch folder. */
int write_clip(const Lab *lab, Size size, int frames, char path[PATH_MAX], FlnError *error);
