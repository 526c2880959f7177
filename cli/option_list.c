#include "cli/option_list.h"

#include <string.h>
#include <unistd.h>

#include <libavutil/avstring.h>

int option_list_read(OptionList *list, const Job *job, const char *name, const char *separators,
                     FlnError *error)
{
    list->count = 0;
    list->items[0][0] = 0;
    for (const Flag *flag = job->own.items; flag < job->own.items + job->own.count; flag++) {
        if (strcmp(flag->name, name) != 0)
            continue;
        const char *ends = !strcmp(name, "machine") && !access(flag->value, F_OK) ? "" : separators;
        for (const char *text = flag->value; *(text += strspn(text, ends));) {
            const size_t length = strcspn(text, ends);
            if (list->count == MAX_LIST)
                return fail_usage(error, "--%s takes at most %d values.", name, MAX_LIST);
            av_strlcpy(list->items[list->count++], text, FFMIN(length + 1, sizeof list->items[0]));
            text += length;
        }
    }
    list->count += !list->count;
    return 0;
}
