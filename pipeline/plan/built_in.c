#include "pipeline/plan/built_in.h"

#include <string.h>

#include <libavutil/avstring.h>

#include "base/embed.h"

EMBED_FILE(char, h100_host, "samples/profiles/h100-host.json");

int profile_built_in(Profile *profile, const Settings *settings, FlnError *error)
{
    /* Roughly how much slower the stages are than with AVX-512. */
    static const double slowness[ISA_COUNT] = {[ISA_C] = 8, [ISA_AVX2] = 1.5, [ISA_AVX512] = 1};
    json_t *document;
    TRY(json_parse_kind(&document, h100_host, strlen(h100_host), "profile", error));
    const int status = profile_from_json(profile, document, error);
    json_decref(document);
    TRY(status);
    av_strlcpy(profile->name, "built in", sizeof profile->name);
    av_strlcpy(profile->derivation,
               "These are an H100 host's figures, with this machine's threads and instruction set.",
               sizeof profile->derivation);
    profile->stand_in = "unsharp";
    for (StageCost *cost = profile->stages; cost < profile->stages + profile->stage_count; cost++) {
        cost->cpu_small *= slowness[settings->isa];
        cost->cpu_cached *= slowness[settings->isa];
    }
    profile_set_threads(profile, FFMIN(host_threads(), MAX_THREADS));
    return 0;
}
