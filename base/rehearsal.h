/* libavfilter's filters are also opened just to ask their formats, to preview and to be timed. What
 * they write and say then is not what the user asked for. */
#pragma once

typedef enum Rehearsal {
    REHEARSAL_NONE,
    REHEARSAL_DRY,    /* they write no files */
    REHEARSAL_SILENT, /* and what they log is not for the user */
} Rehearsal;

/* For this thread. Returns the one before, for the caller to put back. */
Rehearsal rehearsal_set(Rehearsal rehearsal);
Rehearsal rehearsal_now(void);

/* The arguments to create a filter with now, for av_free. NULL means no memory. */
char *rehearsal_arguments(const char *filter, const char *arguments);
