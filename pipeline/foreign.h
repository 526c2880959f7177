/* Steps that libavfilter runs: its own filters, and conversions. They run on the engine's thread,
 * and on libavfilter's slice threads. */
#pragma once

#include "pipeline/segment.h"

/* Sets step->out to what the filter makes of step->in. */
int foreign_negotiate(Step *step, FlnError *error);
int foreign_open(Segment **segment, const Context *context, Stretch stretch, FlnError *error);
