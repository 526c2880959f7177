/* Measurements as the rows of results.json. */
#pragma once

#include "study/lab.h"

/* A row with the entry's description, and these times in seconds; with none, it is not measured. */
json_t *lab_row(const Lab *lab, const LabEntry *entry, const Samples *seconds);
/* Adds KEY, KEY_low, KEY_high and KEY_rounds, times `factor`, unless a value is not a number. */
json_t *row_with_rounds(json_t *row, const char *key, const Samples *values, double factor);
/* Adds what each frame cost, from the seconds that it took and the draw meanwhile. */
json_t *row_with_costs(json_t *row, const Samples *seconds, const Draw draws[MAX_SAMPLES]);
/* Takes the row. */
int lab_keep(Lab *lab, json_t *row, FlnError *error);
