/* What stats' C files share. */
#pragma once

#include "filters/stage.h"

typedef struct RowLevels {
    unsigned sum;
    int lowest, highest;
} RowLevels;

/* What a tier does to one row. */
typedef struct StatsRows {
    RowLevels (*levels)(const uint8_t *row, int width, bool deep);
    unsigned (*comb)(const uint8_t *above, const uint8_t *row, const uint8_t *below, int width,
                     bool deep);
} StatsRows;

void stats_strip(const Stage *stage, const Strip *strip, StatsRows rows);

void stats_use_avx2(Stage *stage);
void stats_use_avx512(Stage *stage);
