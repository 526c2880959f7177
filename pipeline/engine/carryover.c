#include "pipeline/engine/carryover.h"

#include <stdlib.h>

int carryover_save_state(Carryover *carryover, Device device, void *state)
{
    const Stage *stage = carryover->window.stage;
    if (!carryover->state && !(carryover->state = allocate_aligned(stage->state_size)))
        return AVERROR(ENOMEM);
    stage->class->convert_state(stage, device, state, carryover->state, true);
    return 0;
}

void carryover_load_state(const Carryover *carryover, Device device, void *state)
{
    const Stage *stage = carryover->window.stage;
    stage->class->convert_state(stage, device, state, carryover->state, false);
}

void carryover_drop_sides(Carryover *carryover)
{
    HeldFrame *held;
    for (int i = 0; (held = window_held(&carryover->window, i)); i++)
        held_frame_renew_side(held, NULL);
}

void carryover_close(Carryover *carryover)
{
    window_close(&carryover->window);
    free(carryover->state);
    carryover->state = NULL;
}
