/* Plans as text. */
#pragma once

#include <jansson.h>

void print_plan(const json_t *plan);
/* One line for each, from their rows. */
void print_plan_rows(const json_t *rows, int chains);
/* One plan for each chain. */
void print_graph_plan(const json_t *plans);
