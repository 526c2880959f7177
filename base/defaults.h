/* Everything that --like-ffmpeg changes. Each member is false by default, and true with it. Code
 * asks for the member that it depends on, so a search for its name finds all that it does. */
#pragma once

#include <stdbool.h>

typedef struct Defaults {
    /* The command line. */
    bool takes_protocol_names;    /* file:NAME, and concat:A|B of local files */
    bool ignores_unused_options;  /* with a warning; also those after the last output */
    bool replaces_cuvid_decoders; /* by -hwaccel cuda, which can fall back to software */

    /* Tracks. */
    bool picks_one_of_each; /* the largest video, the sound with most channels, one subtitle */
    bool encodes_every_track;
    bool leaves_fields_uncoded; /* unless -flags +ildct */
    bool copies_as_stamped;     /* from the keyframe after an output's -ss; a loop repeats sound's
                                   priming */
    bool keeps_muxers_tag;      /* hev1 for HEVC in MP4 */

    /* Pictures and sound. */
    bool fits_frame_rate;        /* drops and repeats frames at the encoder, for -r too, by times
                                  * as the container has rounded them */
    bool converts_with_swscale;  /* to and from RGB, and to a lower depth, with its own defaults */
    bool filters_as_libavfilter; /* scale ignores fields, RGB stays RGB, and eq has 8 bits */
    bool takes_nearest_format;   /* where the encoder lacks -pix_fmt, with a warning */
    bool keeps_filter_delay;     /* afftdn's */

    /* What programs read and write. */
    bool talks_as_ffmpeg; /* -version, the inputs' summary, the status line and -progress */
    bool reads_keys;      /* q */
} Defaults;

#define DEFAULTS_OF_FFMPEG                                                                         \
    ((Defaults){true, true, true, true, true, true, true, true, true, true, true, true, true,      \
                true, true})

_Static_assert(sizeof(Defaults) == 15, "DEFAULTS_OF_FFMPEG must set every member");
