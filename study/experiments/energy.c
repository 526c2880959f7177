/* What a frame costs in joules and in processor time. */
#include "study/experiment.h"

#include <libavutil/time.h>

/* NVML's counter moves about ten times a second, so a turn must be far longer than that. */
static const double TURN_WEIGHT = 25;

static int add_idle(Lab *lab, FlnError *error)
{
    const unsigned microseconds = lab->is_quick ? 300000 : 1500000;
    av_usleep(microseconds); /* for the draw of the last turn to fall off */
    const Counters start = meters_read(&lab->meters);
    av_usleep(microseconds);
    const Draw idle = meters_since(&lab->meters, &start);
    size_t index;
    json_t *row;
    json_array_foreach(lab->rows, index, row)
        if (json_object_update_new(row, json_pack("{s:o,s:o}", "gpu_idle_watts",
                                                  json_number(idle.gpu_watts), "cpu_idle_watts",
                                                  json_number(idle.cpu_watts))))
            return fail_memory(error);
    return 0;
}

static int run(Lab *lab, FlnError *error)
{
    LabEntry entry = lab_entry_at("chain", FORMAT_HD, REFERENCE_CHAIN);
    entry.reads_meters = true;
    lab_add(lab, &entry, usual_variants, FAST_VARIANTS);
    TRY(lab_run(lab, TURN_WEIGHT, error));
    return add_idle(lab, error);
}

static void write_rows(Page *page, const json_t *rows, const char *panel, const char *subject)
{
    static const char *const keys[] = {"ms", "processor_ms", "gpu_joules", "cpu_joules"};
    table_begin(page, (const char *const[]){subject, "Time, ms", "Processor time, ms",
                                            "GPU, joules", "CPU, joules", NULL});
    for (int i = 0; i < FAST_VARIANTS; i++) {
        page_markup(page, "<tr><td>%s</td>", usual_variants[i].series);
        for (int k = 0; k < COUNT_OF(keys); k++) {
            const Reading cost =
                find_reading(rows, panel, "1080i", usual_variants[i].series, keys[k]);
            page_element(page, "td", "%s", cost.row ? INTERVAL(cost.ms) : "not measured");
        }
    }
    table_end(page);
}

static void write_idle(Page *page, const json_t *rows, const char *key, const char *subject)
{
    const double watts = json_number_at(json_array_get(rows, 0), key);
    page_text(page, watts > 0 ? "Idle, %s draws %s W. " : "What %s draws idle was not measured. ",
              subject, FIGURE(watts));
}

static void describe(Page *page, const json_t *rows)
{
    page_element(
        page, "p",
        "For one frame at 1080i. Joules are the whole GPU board's, from NVML, and all the "
        "processor's, from RAPL, with idle power included: the quad-core's row has the GPU "
        "standing by. Processor time is this process's, on all its cores together.");
    write_rows(page, rows, "chain", "The chain alone");
    if (page_rows(page, "finding"))
        write_rows(page, page_rows(page, "finding"), "transcode", "The whole job");
    page_markup(page, "<p>");
    write_idle(page, rows, "gpu_idle_watts", "the GPU");
    write_idle(page, rows, "cpu_idle_watts", "the processor");
    page_markup(page, "</p>\n");
}

const Experiment energy_experiment = {"energy", "Energy", run, describe};
