/* The table of options in options.def. */
#pragma once

#include <stdio.h>

#include "base/text.h"

typedef enum Side {
    SIDE_NEAREST, /* of the file that comes next */
    SIDE_INPUT,
    SIDE_OUTPUT,
    SIDE_GLOBAL,
    SIDE_IDLE,
    /* With two dashes: */
    SIDE_SETTING, /* of every command */
    SIDE_OWN,     /* of a transcode */
} Side;

typedef struct KnownOption {
    const char *name;  /* NULL in a heading */
    const char *value; /* as the help calls it; "" if it takes none */
    Side side;
    const char *help;
} KnownOption;

/* Follows an alias, and then sets any specifier that it implies. NULL if there is no such option.
 */
const KnownOption *option_find(const char *name, bool has_two_dashes, const char **specifier);
void options_offer(Nearest *nearest, Side first, Side last);
void options_print(FILE *file);
