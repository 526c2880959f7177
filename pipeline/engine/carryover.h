/* What a stage carries from frame to frame. It belongs to the engine, which lends it to the group
 * that runs the stage. Between two groups its frames are on the host, and have no side data. */
#pragma once

#include "pipeline/engine/window.h"

/* Start from {{stage}}. */
typedef struct Carryover {
    Window window;
    void *state; /* in plain C's layout, as a group last left it; or NULL */
} Carryover;

/* `state` is in host memory, in the device's layout. Saving fails only for want of memory. */
int carryover_save_state(Carryover *carryover, Device device, void *state);
void carryover_load_state(const Carryover *carryover, Device device, void *state);
void carryover_drop_sides(Carryover *carryover);
void carryover_close(Carryover *carryover);
