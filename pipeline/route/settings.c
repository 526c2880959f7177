#include "pipeline/route/settings.h"

#include <string.h>

#include <libavutil/avstring.h>
#include <libavutil/common.h>

#include "base/text.h"

/* By bit. */
static const char *const optimisation_names[] = {"fuse",  "resident", "pinned", "streams",
                                                 "graph", "batch",    "shared", NULL};
const char *const gpu_api_names[] = {"auto", "cuda", "vulkan", NULL};

Settings settings_default(void)
{
    return (Settings){
        .place = "auto", .threads = FFMIN(host_threads(), MAX_THREADS), .isa = host_isa()};
}

bool settings_place_is_letters(const Settings *settings)
{
    return !settings->place[strspn(settings->place, "cg")];
}

static int set_place(Settings *settings, const char *value, FlnError *error)
{
    const bool fits = av_strlcpy(settings->place, value, sizeof settings->place) <= MAX_STAGES;
    if (fits && *value &&
        (settings_place_is_letters(settings) || av_match_name(value, "auto,cpu,gpu"))) {
        for (char *letter = settings->place; *letter; letter++)
            *letter = (char)av_tolower(*letter);
        return 0;
    }
    return fail_usage(error,
                      "--place takes auto, cpu, gpu, or one letter for each stage (c or g, as in "
                      "gccgg), not \"%s\".",
                      value);
}

static int set_without(Settings *settings, const char *list, FlnError *error)
{
    while (*(list += strspn(list, ", "))) {
        char word[32];
        const size_t length = strcspn(list, ", ");
        av_strlcpy(word, list, FFMIN(length + 1, sizeof word));
        list += length;
        if (!strcmp(word, "none"))
            continue;
        if (!strcmp(word, "all") || !strcmp(word, "overlap")) {
            settings->without |= *word == 'a' ? OPT_ALL : OPT_OVERLAP;
            continue;
        }
        const int bit = parse_choice("--without", word, optimisation_names, error);
        TRY(bit);
        settings->without |= 1U << bit;
    }
    return 0;
}

int settings_set(Settings *settings, const char *name, const char *value, FlnError *error)
{
    if (!strcmp(name, "place"))
        return set_place(settings, value, error);
    if (!strcmp(name, "without"))
        return set_without(settings, value, error);
    if (!strcmp(name, "gpu"))
        return parse_int("--gpu", value, 0, 255, &settings->gpu.index, error);
    if (!strcmp(name, "gpu-api")) {
        const int api = parse_choice("--gpu-api", value, gpu_api_names, error);
        TRY(api);
        settings->gpu.api = (GpuApi)api;
        return 0;
    }
    if (!strcmp(name, "threads"))
        return parse_int("--threads", value, 1, MAX_THREADS, &settings->threads, error);
    if (!strcmp(name, "isa")) {
        const int highest = parse_choice("--isa", value, isa_names, error);
        TRY(highest);
        settings->isa = FFMIN((Isa)highest, host_isa());
        return 0;
    }
    return fail(error, AVERROR_OPTION_NOT_FOUND, "there is no option \"%s\".", name);
}

void settings_describe_without(unsigned without, char *text, size_t size)
{
    text[0] = 0;
    const bool lacks_overlap = (without & OPT_OVERLAP) == OPT_OVERLAP;
    without &= ~(lacks_overlap ? OPT_BATCH : 0U) & ~(without & OPT_PINNED ? OPT_SHARED : 0U);
    for (int bit = 0; optimisation_names[bit]; bit++)
        if (without >> bit & 1)
            av_strlcatf(text, size, "%s%s", text[0] ? "," : "",
                        lacks_overlap && 1 << bit == OPT_STREAMS ? "overlap"
                                                                 : optimisation_names[bit]);
}
