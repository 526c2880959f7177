/* How slow must calls or the link be for the quad-core to win? Both are emulated, on a real GPU. */
#include "study/experiment.h"

#include <math.h>

#include "pipeline/plan/cache.h"
#include "pipeline/plan/model.h"
#include "study/when_grid.h"

static void emulate_in(GpuProfile *gpu, const Emulation *emulation)
{
    Ceilings *ceilings = &gpu->ceilings;
    gpu->copy_overhead += emulation->delay;
    ceilings->launch_queued += emulation->delay;
    const double rate = emulation->link_rate;
    if (rate <= 0)
        return;
    for (int is_pinned = 0; is_pinned < 2; is_pinned++) {
        const double limit = rate * (is_pinned ? 1 + gpu->link_contention : 1);
        ceilings->up[is_pinned].rate = fmin(ceilings->up[is_pinned].rate, limit);
        ceilings->down[is_pinned].rate = fmin(ceilings->down[is_pinned].rate, limit);
    }
}

static int predict(Lab *lab, const LabEntry *entry, Profile *profile, json_t *row, FlnError *error)
{
    const VideoFormat format =
        frame_loop_format(entry->size.width, entry->size.height, AV_PIX_FMT_YUV420P, true);
    const Settings settings = lab_settings(lab, &entry->variant);
    const GpuProfile real = profile->gpu;
    Route *route = NULL;
    Placement placement;
    Model model;
    int status = lab_route(lab, entry, &format, &route, &placement, error);
    if (status >= 0 && !profile->scaling_count)
        status = profile_of_this_machine(profile, route, &settings, &lab->starter, lab->log, error);
    else
        emulate_in(&profile->gpu, &entry->variant.emulation);
    if (status >= 0)
        status = model_open(&model, profile, route, &settings, &(Workload){0}, 1, error);
    if (status >= 0 && profile->gpu.name[0]) {
        Prediction prediction;
        model_predict(&model, &placement, &prediction);
        if (json_object_set_new(row, "predicted_ms", json_number(1e3 * prediction.chain_period)))
            status = fail_memory(error);
    }
    if (real.name[0])
        profile->gpu = real;
    route_close(&route);
    return status;
}

/* The quad-core comes first, and with it this machine's profile. */
static int annotate(Lab *lab, FlnError *error)
{
    Profile *profile = av_mallocz(sizeof *profile);
    int status = profile ? 0 : fail_memory(error);
    for (size_t i = 0; status >= 0 && i < json_array_size(lab->rows); i++) {
        const LabEntry *entry = &lab->entries[i];
        const Emulation *emulation = &entry->variant.emulation;
        json_t *row = json_array_get(lab->rows, i);
        if (json_object_update_new(
                row, json_pack("{s:b,s:f,s:o}", "emulated", i > 0, "delay_us",
                               1e6 * emulation->delay, "link_rate",
                               json_number(emulation->link_rate > 0 ? emulation->link_rate : NAN))))
            status = fail_memory(error);
        else if (lab->gpu)
            status = predict(lab, entry, profile, row, error);
    }
    av_free(profile);
    return status;
}

static int run(Lab *lab, FlnError *error)
{
    LabEntry entry = lab_entry_at("grid", FORMAT_SD, lab->chain);
    lab_add(lab, &entry, &usual_variants[VARIANT_QUAD_CORE], 1);
    for (int i = 0; i < RATE_COUNT * DELAY_COUNT; i++) {
        Variant variants[] = {usual_variants[VARIANT_NAIVE_GPU], usual_variants[VARIANT_TUNED_GPU]};
        variants[0].emulation = variants[1].emulation =
            when_emulation(i / DELAY_COUNT, i % DELAY_COUNT);
        when_label(i / DELAY_COUNT, i % DELAY_COUNT, entry.label);
        lab_add(lab, &entry, variants, COUNT_OF(variants));
    }
    /* Every cell is judged against the one quad-core, which idles while they run, and a short turn
     * would time it as it wakes. */
    TRY(lab_run(lab, 5, error));
    return annotate(lab, error);
}

/* From the real machine along one edge of the grid: the first cell that the quad-core wins. */
static void write_edge(Page *page, const json_t *rows, const char *series, bool by_delay)
{
    for (int step = 1; step < (by_delay ? DELAY_COUNT : RATE_COUNT); step++) {
        const int row = RATE_COUNT - 1 - (by_delay ? 0 : step), column = by_delay ? step : 0;
        if (standing_of(when_rival(rows), when_cell(rows, series, row, column)) ==
            STANDING_FASTER) {
            page_text(page,
                      by_delay ? " An emulated delay of %s is enough for it."
                               : " An emulated link of %s is enough for it.",
                      by_delay ? DELAY_TEXT(column) : RATE_TEXT(row));
            return;
        }
    }
}

static void write_program(Page *page, const json_t *rows, const char *series)
{
    const Reading cpu = when_rival(rows);
    int cells = 0, wins = 0, modelled = 0, agreed = 0;
    for (int i = 0; i < RATE_COUNT * DELAY_COUNT; i++) {
        const Reading gpu = when_cell(rows, series, i / DELAY_COUNT, i % DELAY_COUNT);
        const Standing standing = standing_of(cpu, gpu);
        const double lead = when_modelled_lead(gpu, cpu);
        const bool is_decided = standing == STANDING_FASTER || standing == STANDING_SLOWER;
        cells += standing != STANDING_UNMEASURED;
        wins += standing == STANDING_FASTER;
        modelled += is_decided && !isnan(lead);
        agreed += is_decided && !isnan(lead) && (lead < 0) == (standing == STANDING_FASTER);
    }
    if (!cells)
        return;
    char title[96];
    SET_TEXT(title, "Who wins, and by how much: the quad-core or the %s (emulated)", series);
    chart_when(page, (Chart){rows, "grid", title}, series);
    page_markup(page, "<p>");
    page_text(page, "The quad-core beats the %s on %d of %d emulated machines.", series, wins,
              cells);
    if (standing_of(cpu, when_cell(rows, series, RATE_COUNT - 1, 0)) == STANDING_FASTER) {
        page_text(page, " It needs no delay and no limit to do so.");
    } else {
        write_edge(page, rows, series, true);
        write_edge(page, rows, series, false);
    }
    if (modelled)
        page_text(page, " The cost model names the winner in %d of the %d that have one.", agreed,
                  modelled);
    page_markup(page, "</p>\n");
}

static void describe(Page *page, const json_t *rows)
{
    page_element(
        page, "p",
        "On the real GPU, at 480i, a delay is added to every call, and the link is held to "
        "a rate each way. Both are emulated: the cores and the kernels stay this "
        "machine's. The cost model is the one that \"framelane plan\" uses.");
    write_program(page, rows, TUNED_GPU);
    write_program(page, rows, NAIVE_GPU);
    page_markup(page, "<p class=\"note\">Marked by their calls and links alone:");
    for (const Landmark *mark = landmarks; mark < landmarks + LANDMARK_COUNT; mark++)
        page_text(page, " %s, %s (%g µs; %g GB/s for the naive program and %g for the tuned).",
                  mark->letter, mark->name, mark->delay_us, mark->gigabytes[0], mark->gigabytes[1]);
    page_markup(page, "</p>\n");
}

const Experiment when_experiment = {"when", "When the quad-core wins (emulated)", run, describe,
                                    .takes_chain = true};
