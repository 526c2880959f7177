/* Where an output goes. A file is written under a temporary name and renamed when it is complete,
 * so that nothing incomplete ever has the final name. */
#pragma once

#include "base/file.h"
#include "base/flags.h"

typedef struct Destination {
    const char *name;
    char path[PATH_MAX];      /* with links followed */
    char temporary[PATH_MAX]; /* "" if it is written directly */
    bool may_replace;
    bool is_one_picture;
} Destination;

/* Checks the name, chooses the format, and allocates the container. Writes nothing yet. */
int destination_check(Destination *destination, AVFormatContext **container, const char *name,
                      const char *input, Flags *flags, FlnError *error);
int destination_open(Destination *destination, AVFormatContext *container, FlnError *error);
/* After the trailer. An interrupted file gets a name that says so, which is left in `path`. */
int destination_commit(Destination *destination, AVFormatContext *container, bool is_interrupted,
                       FlnError *error);
/* Removes whatever was not committed. */
void destination_close(Destination *destination, AVFormatContext *container);
