#pragma once

#include "study/page.h"

/* The whole of report.html. */
void report_draw(Page *page);
