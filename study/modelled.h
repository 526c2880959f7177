/* What the cost model predicts for the 2009 machine of samples/profiles. None of it is measured. */
#pragma once

#include "study/page.h"

int predict_2009(json_t **modelled, FlnError *error);
void write_modelled(Page *page);
