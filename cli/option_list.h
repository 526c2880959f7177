/* An option that may have several values. */
#pragma once

#include "pipeline/transcode/job.h"

enum { MAX_LIST = 16 };

typedef struct OptionList {
    char items[MAX_LIST][PATH_MAX];
    int count;
} OptionList;

/* Gathers every use of an option, split at `separators` unless it names a file. An unused one gives
 * one empty item. */
int option_list_read(OptionList *list, const Job *job, const char *name, const char *separators,
                     FlnError *error);
