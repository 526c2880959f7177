#include "pipeline/transcode/options.h"

#include <string.h>

#define HEADING(text)                   {.help = (text)},
#define OPTION(name, value, side, help) {name, value, SIDE_##side, help},
#define IDLE(name, value)               {name, value, SIDE_IDLE},
#define ALIAS(name, means, specifier)
static const KnownOption options[] = {
#include "pipeline/transcode/options.def"
};
#undef HEADING
#undef OPTION
#undef IDLE
#undef ALIAS

#define HEADING(text)
#define OPTION(name, value, side, help)
#define IDLE(name, value)
#define ALIAS(name, means, specifier) {name, means, specifier},
static const struct {
    const char *name, *means, *specifier;
} aliases[] = {
#include "pipeline/transcode/options.def"
};

const KnownOption *option_find(const char *name, bool has_two_dashes, const char **specifier)
{
    for (int i = 0; !has_two_dashes && i < COUNT_OF(aliases); i++) {
        if (strcmp(aliases[i].name, name) != 0)
            continue;
        name = aliases[i].means;
        if (aliases[i].specifier)
            *specifier = aliases[i].specifier;
    }
    for (const KnownOption *option = options; option < options + COUNT_OF(options); option++)
        if (option->name && (option->side >= SIDE_SETTING) == has_two_dashes &&
            !strcmp(option->name, name))
            return option;
    return NULL;
}

void options_offer(Nearest *nearest, Side first, Side last)
{
    for (const KnownOption *option = options; option < options + COUNT_OF(options); option++)
        if (option->name && option->side >= first && option->side <= last)
            nearest_offer(nearest, option->name);
    for (int i = 0; first == SIDE_NEAREST && i < COUNT_OF(aliases); i++)
        nearest_offer(nearest, aliases[i].name);
}

void options_print(FILE *file)
{
    enum { HELP_COLUMN = 30 };
    for (const KnownOption *option = options; option < options + COUNT_OF(options); option++) {
        if (!option->name) {
            (void)fprintf(file, "\n%s:\n", option->help);
        } else if (option->help) {
            const int width = fprintf(file, "  %s%s %s", option->side >= SIDE_SETTING ? "--" : "-",
                                      option->name, option->value);
            (void)fprintf(file, "%*s %s\n", FFMAX(HELP_COLUMN - width, 0), "", option->help);
        }
    }
}
