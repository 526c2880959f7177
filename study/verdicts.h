/* A verdict on each of the seven causes that were offered in 2009. */
#pragma once

#include "study/page.h"

void write_verdicts(Page *page);
