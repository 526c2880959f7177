/* A chain and its model on one of the fixed profiles in samples/profiles. */
#pragma once

#include "pipeline/plan/model.h"

enum { MACHINES = 3 }; /* the first is the measured one */

typedef struct Fixture {
    Profile profile;
    Route *route;
    Model model;
    Placement given;
} Fixture;

extern Fixture fixture;

/* Replaces the fixture. Close its route after the last. */
const Model *set_up(int machine, const char *chain, int width, int threads, Workload workload);
void assert_places(const Model *model, const char *expected);
void assert_near(double value, double expected, double tolerance);
