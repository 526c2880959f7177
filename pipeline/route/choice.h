/* When libavfilter runs a filter although we have a stage of its name. */
#pragma once

#include "pipeline/route/step.h"

/* Whether it is no reason to convert a picture: in a format that our stages do not take, it stays
 * libavfilter's. */
bool filter_takes_any_format(const FilterSpec *filter);

/* For such a filter after these steps, of which libavfilter's last need not have been negotiated:
 * whether it stays libavfilter's whatever they agree, since it has a say in that. `next_negotiates`
 * tells whether a filter of libavfilter's follows. */
bool filter_joins_negotiation(const FilterSpec *filter, const Step *steps, int count,
                              bool next_negotiates);

/* Under Defaults.filters_as_libavfilter: whether libavfilter could run it in our place, and whether
 * it must for this input, since ours would give another pixel format or dither. */
bool filter_may_follow_libavfilter(const FilterSpec *filter, const Defaults *defaults);
bool filter_follows_libavfilter(const FilterSpec *filter, const VideoFormat *in);

typedef enum Want { WANT_YUV, WANT_RGB, WANT_AS_CONSUMER } Want;

/* What these filters, of which there may be none, would have a scale before them make. */
Want filters_want(const FilterSpec *filters, int count);
