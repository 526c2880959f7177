#pragma once

/* Sorts the values, of which there is at least one. */
double median_sorting(double *values, int count);
