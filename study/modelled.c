#include "study/modelled.h"

#include <string.h>

#include "base/embed.h"
#include "pipeline/plan/model.h"
#include "pipeline/route/placement.h"
#include "study/experiment.h"
#include "study/rungs.h"

EMBED_FILE(char, profile_2009, "samples/profiles/2009-quad-core-gtx260.json");

static int predict_ms(const Profile *profile, const Route *route, const Variant *variant,
                      double *ms, FlnError *error)
{
    const Settings settings = {.threads = (int)profile->cpu.threads, .without = variant->without};
    Placement placement = {0};
    Model model;
    Prediction prediction;
    placement_fill(route, &placement, variant->device);
    TRY(model_open(&model, profile, route, &settings, &(Workload){0}, 1, error));
    model_predict(&model, &placement, &prediction);
    *ms = 1e3 * prediction.chain_period;
    return 0;
}

static int add_row(json_t *rows, const Profile *profile, const Rung *rung, Size size,
                   FlnError *error)
{
    ChainSpec spec;
    Route *route = NULL;
    double ms[3] = {0};
    int status = spec_parse(&spec, rung->chain, error);
    if (status >= 0)
        status =
            route_open(&route,
                       &(RouteRequest){&spec, .in = frame_loop_format(size.width, size.height,
                                                                      AV_PIX_FMT_YUV420P, true)},
                       error);
    for (int i = 0; status >= 0 && i < 3; i++)
        status = predict_ms(profile, route, &usual_variants[i], &ms[i], error);
    route_close(&route);
    spec_free(&spec);
    TRY(status);
    return json_array_append_new(rows, json_pack("{s:s,s:s,s:f,s:f,s:f}", "label", rung->label,
                                                 "published", rung->published, "predicted_cpu_ms",
                                                 ms[0], "predicted_naive_ms", ms[1],
                                                 "predicted_tuned_ms", ms[2]))
               ? fail_memory(error)
               : 0;
}

static int predict(Profile *profile, const json_t *document, json_t **modelled, FlnError *error)
{
    TRY(profile_from_json(profile, document, error));
    if (!(*modelled = json_pack("{s:b,s:s,s:s,s:[]}", "modelled", true, "name", profile->name,
                                "derivation", profile->derivation, "rows")))
        return fail_memory(error);
    json_t *rows = json_object_get(*modelled, "rows");
    const char *outcome = "a little under 1, for the whole encode";
    TRY(add_row(rows, profile, &(Rung){"The 2009 chain, 480i", REFERENCE_CHAIN, outcome},
                (Size){720, 480}, error));
    TRY(add_row(rows, profile, &(Rung){"The 2009 chain, 1080i", REFERENCE_CHAIN, outcome},
                (Size){1920, 1080}, error));
    for (int i = 0; i < RUNG_COUNT; i++)
        TRY(add_row(rows, profile, &rungs[i], (Size){720, 480}, error));
    return 0;
}

int predict_2009(json_t **modelled, FlnError *error)
{
    json_t *document;
    TRY(json_parse_kind(&document, profile_2009, strlen(profile_2009), "profile", error));
    Profile *profile = av_malloc(sizeof *profile);
    const int status = profile ? predict(profile, document, modelled, error) : fail_memory(error);
    av_free(profile);
    json_decref(document);
    return status;
}

void write_modelled(Page *page)
{
    const json_t *modelled = json_object_get(page->results, "modelled"), *row;
    if (!modelled)
        return;
    page_element(page, "h2 id=\"modelled\"", "The 2009 machine: modelled, not measured");
    page_element(page, "p class=\"note\"", "%s. %s", json_text_at(modelled, "name"),
                 json_text_at(modelled, "derivation"));
    table_begin(page, (const char *const[]){"Chain", "Published GPU ÷ CPU", "Modelled CPU, ms",
                                            "Modelled naive ÷ CPU", "Modelled tuned ÷ CPU", NULL});
    size_t index;
    json_array_foreach(json_object_get(modelled, "rows"), index, row) {
        const double cpu = json_number_at(row, "predicted_cpu_ms");
        page_markup(page, "<tr>");
        page_element(page, "td", "%s", json_text_at(row, "label"));
        page_element(page, "td", "%s", json_text_at(row, "published"));
        table_number(page, row, "predicted_cpu_ms", 1);
        for (int i = 0; i < 2; i++) {
            const double gpu = json_number_at(row, i ? "predicted_tuned_ms" : "predicted_naive_ms");
            page_element(page, "td", "%s", cpu > 0 && gpu > 0 ? FIGURE(cpu / gpu) : "not modelled");
        }
    }
    table_end(page);
}
