#include "study/results.h"

#include <string.h>

enum { MOST_ROWS = 2000 };

int results_check(const json_t *results, FlnError *error)
{
    const json_t *list = json_object_get(results, "experiments"), *experiment;
    size_t index;
    if (!json_is_array(list))
        return fail(error, AVERROR_INVALIDDATA, "the results have no list of \"experiments\".");
    json_array_foreach(list, index, experiment) {
        const json_t *rows = json_object_get(experiment, "rows");
        if (!json_is_array(rows) || json_array_size(rows) > MOST_ROWS)
            return fail(error, AVERROR_INVALIDDATA,
                        "each experiment needs a list of \"rows\", with at most %d.", MOST_ROWS);
    }
    return 0;
}

int results_load(json_t **results, const char *path, FlnError *error)
{
    TRY(json_load_kind(results, path, "study", error));
    const int status = results_check(*results, error);
    if (status < 0) {
        error_prefix(error, "%s", path);
        json_decref(*results);
        *results = NULL;
    }
    return status;
}

static const char *cpu_of(const json_t *results)
{
    return json_text_at(json_object_get(json_object_get(results, "machine"), "cpu"), "name");
}

static const char *gpu_of(const json_t *results)
{
    const char *name = json_text_at(json_object_get(results, "gpu"), "name");
    return *name ? name : "no GPU";
}

int results_inherit(json_t *results, const json_t *old, FlnError *error)
{
    if (strcmp(cpu_of(results), cpu_of(old)) != 0 || strcmp(gpu_of(results), gpu_of(old)) != 0)
        return fail(error, AVERROR(EEXIST),
                    "the folder has results from another machine (%s, %s). Choose another folder, "
                    "and give both to \"framelane report\"; or add -y to replace them.",
                    cpu_of(old), gpu_of(old));
    json_t *experiments = json_object_get(old, "experiments"), *experiment,
           *earlier = json_object_get(old, "earlier");
    /* The file describes its latest run, so the earlier ones now describe themselves. */
    static const char *const keys[] = {"version", "ffmpeg", "date", "command", "quick",
                                       "footage", "cores",  "isa",  "gpu"};
    size_t index;
    json_array_foreach(experiments, index, experiment)
        for (int i = 0; i < COUNT_OF(keys); i++)
            if (json_object_get(old, keys[i]) && !json_object_get(experiment, keys[i]) &&
                json_object_set(experiment, keys[i], json_object_get(old, keys[i])))
                return fail_memory(error);
    return json_object_set(results, "experiments", experiments) ||
                   (json_is_array(earlier) && json_object_set(results, "earlier", earlier))
               ? fail_memory(error)
               : 0;
}

int results_add(json_t *results, json_t *added, FlnError *error)
{
    json_t *experiments = json_object_get(results, "experiments"), *experiment;
    size_t index;
    json_array_foreach(experiments, index, experiment) {
        if (strcmp(json_text_at(experiment, "name"), json_text_at(added, "name")) != 0)
            continue;
        const int failed = json_array_append(json_object_get(results, "earlier"), experiment);
        return json_array_set_new(experiments, index, added) || failed ? fail_memory(error) : 0;
    }
    return json_array_append_new(experiments, added) ? fail_memory(error) : 0;
}
