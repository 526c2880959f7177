/* What bwdif's C files share. */
#pragma once

#include "filters/deinterlace/deinterlace.h"

void bwdif_use_avx2(Stage *stage);
void bwdif_use_avx512(Stage *stage);
