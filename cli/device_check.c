#include "cli/device_check.h"

#include "cli/console.h"
#include "pipeline/plan/probe.h"
#include "pipeline/plan/vetting.h"

/* Returns as vet_step() does, for all of the class's typical settings. */
static int check_class(Prober *prober, const StageClass *class, bool deep, FlnError *error)
{
    int verdict = 1;
    for (const char *const *arguments = stage_typical(class); *arguments && verdict > 0;
         arguments++) {
        Probe probe;
        TRY(probe_open_stage(&probe, prober, class->name, *arguments, PROBE_SMALL, deep, error));
        verdict = vet_step(prober->gpu, probe.route, probe.route->count - 1, true, error);
        probe_close(&probe);
    }
    return verdict;
}

static int check_all(Prober *prober, json_t *rows, FlnError *error)
{
    for (const StageClass *const *class = stage_classes; *class; class ++) {
        for (int deep = 0; deep < 2; deep++) {
            console_status("checking %s", (*class)->name);
            const int verdict = check_class(prober, *class, deep, error);
            TRY(verdict);
            if (json_array_append_new(rows, json_pack("{s:s,s:i,s:b,s:s*}", "stage", (*class)->name,
                                                      "depth", deep ? 10 : 8, "usable", verdict,
                                                      "reason", verdict ? NULL : error->message)))
                return fail_memory(error);
        }
    }
    return 0;
}

int device_check(Gpu *gpu, const Settings *settings, json_t **rows, FlnError *error)
{
    if (!(*rows = json_array()))
        return fail_memory(error);
    Prober prober = {*settings, gpu};
    const int status = check_all(&prober, *rows, error);
    console_status("%s", "");
    prober_close(&prober);
    return status;
}
