/* The machine that results come from, and several side by side. */
#pragma once

#include "study/page.h"

void write_machine(Page *page);
/* For a page that has `others`. */
void write_side_by_side(Page *page);
/* Where the report on others[index] goes, within the folder. */
void machine_folder(size_t index, char name[32]);
