/* The parts of a StageClass that apply curves. Each leaves alone the planes that have none. */
#pragma once

#include "filters/curve/curve.h"
#include "filters/stage.h"

/* On a scale of 0..1: t = max(0, gain (x - 1/2) + 1/2 + offset), then
 * (1 - gamma_weight) t + gamma_weight t^(1 / gamma). */
typedef struct CurveShape {
    double gain, offset; /* offset is from -1 to 1 */
    double gamma, gamma_weight;
} CurveShape;

/* Gives the first `count` planes their shapes, and takes the stage's tables for that. A plane that
 * its shape would not change is passed on. */
int curve_configure(Stage *stage, const CurveShape *shapes, int count, FlnError *error);
void curve_use_avx2(Stage *stage);
void curve_use_avx512(Stage *stage);
void curve_describe_launches(const Stage *stage, LaunchList *list);
double curve_operations(const Stage *stage, int plane);
