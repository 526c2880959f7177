/* What the report opens with. */
#pragma once

#include "study/page.h"

void write_answer(Page *page);
/* The chart of where the naive program's time goes; for results without that, of the chain's times.
 */
void write_main_chart(Page *page, bool stands_alone);
