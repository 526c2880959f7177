/* What yadif's C files share. */
#pragma once

#include "filters/deinterlace/deinterlace.h"

void yadif_use_avx2(Stage *stage);
void yadif_use_avx512(Stage *stage);
