#pragma once

#include "encode/sound_graph.h"
#include "encode/track.h"

/* The format nearest to `offered` that -ar, -ac and the encoder allow. Reports what that loses. */
int sound_choose(const Track *track, const SoundFormat *offered, SoundFormat *chosen,
                 FlnError *error);
